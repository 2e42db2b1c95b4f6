// Finds the grid and the strides that go with the other values of a guess, by trials.
#pragma once

#include "interp/synthesize/Trial.h"

namespace tilecheck::inputs {

/// A launch of more steps than this makes `diff` slow, and is avoided where the kernel allows.
constexpr uint64_t comfortableSteps = 400'000;

/// Sets the grid, if it is missing, and every `FittedStride`. Gives what else the faults that ended
/// the grid depend on, since other values there may allow more programs.
Sources fit(Trials &trials, Guess &guess);

uint64_t programCount(const Grid &grid);

} // namespace tilecheck::inputs
