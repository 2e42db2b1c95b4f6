// The answer of a command, for people and for scripts.
#pragma once

#include "interp/Interpreter.h"
#include "support/Json.h"

namespace tilecheck {

struct Verdict {
  enum class Kind : uint8_t { Agree, Mismatch, Crash, Error, Undefined, Inconclusive };

  Kind kind = Kind::Agree;
  /// One line.
  std::string message;
  /// Further lines, each with its line end.
  std::string detail;
  std::vector<Warning> warnings;
  /// What was repaired, assumed or made up on the way.
  std::vector<std::string> notes;
  /// What the JSON form has beside the members above.
  json::Object fields;

  static Verdict of(const Failure &failure);

  /// `agree`, `mismatch` and so on.
  std::string_view name() const;
  /// The text in one of `fields`, or nothing.
  std::string field(llvm::StringRef key) const { return fields.getString(key).value_or("").str(); }
  int exitCode() const;
  json::Object toJson() const;
};

/// What `--strict` makes of a warning.
Verdict strictVerdict(const Warning &warning);

} // namespace tilecheck
