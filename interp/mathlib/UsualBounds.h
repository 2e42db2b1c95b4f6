// `approximationsOf` at the ends of many f32 intervals at once, for the common functions and for
// the operands at which their rules come down to that.
#pragma once

#include "interp/mathlib/Call.h"

namespace tilecheck {

/// The lowest and the highest numbers of each lane.
template <typename T>
struct EndArrays {
  T *lows, *highs;
};

/// Sets the ends of the legal results, for a function that may be `ulps` off. The low end is NaN in
/// the lanes that take more care: near a zero, a tie, a turning point or the ends of the format.
using UsualBounds = void (*)(EndArrays<const float> operand, EndArrays<float> result, size_t lanes,
                             int ulps);

/// For a row of RealTable.cpp, by the last of its names. Null for most.
UsualBounds findUsualBounds(llvm::StringRef name, Vendor vendor);

} // namespace tilecheck
