// The answer of a command, for people and for scripts.
#pragma once

#include "interp/Interpreter.h"
#include "support/Json.h"

#include <memory>

namespace tilecheck {

/// What the emulator ran, and what came of it.
struct Emulated {
  std::string ptx;
  /// What the verdict calls the PTX.
  std::string path;
  /// Whether `path` can be opened.
  bool isSaved = false;
  /// As for a case: no output may replace these.
  std::vector<std::string> sourceFiles;
  /// The buffers that the launch changed. None if it did not end.
  std::optional<std::vector<Buffer>> outputs;
};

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
  /// Null unless PTX was emulated. It is no part of the JSON form.
  std::shared_ptr<const Emulated> emulated;

  static Verdict of(const Failure &failure);
  static Verdict of(Result<Verdict> result);

  /// `agree`, `mismatch` and so on.
  std::string_view name() const;
  /// The text in one of `fields`, or nothing.
  std::string field(llvm::StringRef key) const { return fields.getString(key).value_or("").str(); }
  int exitCode() const;
  bool isBug() const { return kind == Kind::Mismatch || kind == Kind::Crash; }
  json::Object toJson() const;
};

/// What `--strict` makes of a warning.
Verdict strictVerdict(const Warning &warning);

} // namespace tilecheck
