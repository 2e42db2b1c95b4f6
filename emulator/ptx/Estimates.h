// The approximate instructions, with the errors and the special ranges that they have on Hopper.
#pragma once

#include "emulator/core/Row.h"
#include "emulator/ptx/lanes/Execute.h"

namespace tilecheck::emulator::ptx {

/// Whether it has `.approx` or `.full`, and `ptxas` does not refine it.
inline bool isEstimate(const Operation &operation) {
  return operation.has(Approximate | FullRange) &&
         (operation.type.scalar != Scalar::F64 || operation.has(FlushToZero));
}

/// An estimate on the bits of f32. `b` is for a divisor.
void estimateSingles(const Operation &operation, const Row &a, const Row &b, Row &results);
/// As `compute`, for an estimate of another type.
WarpRegister estimate(const Operation &operation, const WarpRegister &a);

} // namespace tilecheck::emulator::ptx
