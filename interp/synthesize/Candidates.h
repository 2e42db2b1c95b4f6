// The values that are worth trying for a parameter, given what the kernel does with it.
#pragma once

#include "interp/synthesize/Guess.h"

namespace tilecheck::inputs {

/// Parameters of one role have the same kinds of candidates, in the same order.
enum class Role : uint8_t { Given, Size, Stride, Integer, Float, FloatData, IntegerData, Signal };

struct Candidates {
  Role role = Role::Given;
  /// The likeliest first. There is at least one.
  std::vector<Value> values;
};

/// One entry for each parameter.
std::vector<Candidates> findCandidates(const Problem &problem);

/// Counts of programs to try if the usual few leave code unreached.
std::vector<uint32_t> programCandidates(const Problem &problem);

} // namespace tilecheck::inputs
