// The distance between what two runs have stored in one output.
#pragma once

#include "interp/accuracy/Accuracy.h"
#include "interp/accuracy/WideMemory.h"

#include <unordered_map>

namespace tilecheck::accuracy {

/// A number for each of some groups of programs.
using ByGroup = std::unordered_map<uint32_t, double>;

/// Chooses the measure, and fills in all but the name and the contributions. `squares` gets each
/// group's part of the squared error.
OutputError measure(const Output &which, const WideBuffer &found, const WideBuffer &exact,
                    ByGroup &squares);

/// Squared errors, in the measure of `output` but not yet divided by anything.
struct Squares {
  double all = 0;
  /// Without the elements that are the exact value, correctly rounded.
  double avoidable = 0;
  /// Of the exact values, correctly rounded.
  double unavoidable = 0;
};

/// An element counts with the weight of its group, or once if that has none.
Squares squaresOf(const WideBuffer &found, const WideBuffer &exact, const OutputError &output,
                  const ByGroup &weights);

/// The relative error that rounding to `type` gives on average.
double usualError(Scalar type);

} // namespace tilecheck::accuracy
