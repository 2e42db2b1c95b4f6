// Faults and warnings that the caller of a run knows of, and that the run goes on after.
#pragma once

#include "support/SourceLoc.h"

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

namespace tilecheck {

/// What can be waived. No other fault leaves a way to go on.
enum class Check : uint8_t {
  /// The lane is left out: a load gives poison, and a store or an atomic does nothing.
  OutOfBounds,
  /// The lane has the value that the op which made the poison happened to give.
  Poison,
  /// Accesses take effect in the order in which the programs run.
  Race,
  /// `tt.assert`, or an assumption.
  Assertion,
  Hint,
  /// The lane counts as one that came with the inputs.
  NonFinite,
  // These give only warnings.
  MaskedOff,
  Order,
  Barrier,
  Synchronization,
  TmaSpill,
  View,
  Unwritten,
  /// Only Python sees an autotuner.
  Autotune,
};

/// By `Check`.
inline constexpr std::array<std::string_view, 14> checkNames{
    "out-of-bounds", "poison",     "race",      "assertion", "hint",
    "nan",           "masked-off", "order",     "barrier",   "synchronization",
    "tma-spill",     "view",       "unwritten", "autotune"};

/// Serves one launch, on the thread that started it.
class Waivers {
public:
  /// `isWaived` is asked once for each check and line, when that check first finds something there.
  explicit Waivers(std::function<bool(Check, const SourceLoc &)> isWaived)
      : isWaived(std::move(isWaived)) {}

  bool cover(Check check, const SourceLoc &place) {
    auto [answer, isNew] = answers.try_emplace({check, SourceLoc(place.file, place.line)});
    if (isNew)
      answer->second = isWaived(check, place);
    return answer->second;
  }

  /// Remembers what would waive a failure or a warning.
  template <typename Finding>
  void attribute(const Finding &finding, Check check) {
    checks[{finding.place, finding.message}] = check;
  }
  /// The name of that check, or nothing if the failure or warning cannot be waived.
  template <typename Finding>
  std::string_view checkOf(const Finding &finding) const {
    auto found = checks.find({finding.place, finding.message});
    return found == checks.end() ? "" : checkNames[static_cast<size_t>(found->second)];
  }

private:
  std::function<bool(Check, const SourceLoc &)> isWaived;
  std::map<std::pair<Check, SourceLoc>, bool> answers;
  std::map<std::pair<SourceLoc, std::string>, Check> checks;
};

} // namespace tilecheck
