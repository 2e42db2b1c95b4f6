// The text and the JSON that are made of a verdict.
#pragma once

#include "oracle/verdict/Verdict.h"

namespace tilecheck {

/// One line.
std::string messageOf(const Verdict &verdict);
/// The same without a line of generated code, for where that file is not kept.
std::string reasonOf(const Verdict &verdict);
/// Further lines, each with its end.
std::string detailOf(const Verdict &verdict);
/// One line on the stages of the compiler that an `agree` speaks for.
std::string coverOf(const Verdict &verdict);
/// For a verdict that stops a job.
Failure errorOf(const Verdict &verdict);

/// What a command prints.
struct Answer {
  Verdict::Kind kind = Verdict::Kind::Agree;
  std::string message;
  std::string detail;
  std::vector<Warning> warnings;
  /// What was repaired, assumed or synthesized on the way.
  std::vector<std::string> notes;
  /// The other keys of the JSON form.
  json::Object json;
  /// In place of that of `kind`.
  std::optional<int> exitCode;
};

Answer render(const Verdict &verdict);
json::Object toJson(const Answer &answer);
json::Object toJson(const CheckedStages &checked);
json::Object toJson(const IllegalElement &element);

} // namespace tilecheck
