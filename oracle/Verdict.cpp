#include "oracle/Verdict.h"

#include "support/Text.h"

#include <array>

namespace tilecheck {
namespace {

Verdict::Kind kindOf(Failure::Kind kind) {
  switch (kind) {
  case Failure::Kind::Undefined: return Verdict::Kind::Undefined;
  case Failure::Kind::Inconclusive: return Verdict::Kind::Inconclusive;
  case Failure::Kind::Crash: return Verdict::Kind::Crash;
  default: return Verdict::Kind::Error;
  }
}

} // namespace

Verdict Verdict::of(const Failure &failure) {
  Verdict verdict{kindOf(failure.kind), failure.summary(), failure.detail};
  if (!verdict.detail.empty() && !verdict.detail.ends_with('\n'))
    verdict.detail += '\n';
  if (!failure.place.empty())
    verdict.fields["place"] = jsonString(failure.place);
  if (!failure.pass.empty())
    verdict.fields["pass"] = jsonString(failure.pass);
  if (!failure.signature.empty())
    verdict.fields["signature"] = jsonString(failure.signature);
  return verdict;
}

Verdict Verdict::of(Result<Verdict> result) {
  return result ? std::move(*result) : of(result.failure());
}

std::string_view Verdict::name() const {
  constexpr std::array<std::string_view, 6> names{"agree", "mismatch",  "crash",
                                                  "error", "undefined", "inconclusive"};
  return names[static_cast<size_t>(kind)];
}

int Verdict::exitCode() const {
  constexpr std::array codes{0, 1, 1, 2, 3, 4};
  return codes[static_cast<size_t>(kind)];
}

json::Object Verdict::toJson() const {
  json::Object object = fields;
  object["verdict"] = jsonString(name());
  object["message"] = printable(message);
  if (!detail.empty())
    object["detail"] = jsonString(detail);
  json::Array list;
  for (const Warning &warning : warnings)
    list.push_back(json::Object{{"place", jsonString(warning.place)},
                                {"message", jsonString(warning.message)}});
  object["warnings"] = std::move(list);
  json::Array lines;
  for (const std::string &note : notes)
    lines.push_back(jsonString(note));
  object["notes"] = std::move(lines);
  return object;
}

Verdict strictVerdict(const Warning &warning) {
  return Verdict::of({Failure::Kind::Undefined, warning.message, warning.place,
                      "without --strict this is a warning"});
}

} // namespace tilecheck
