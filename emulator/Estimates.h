// The approximate instructions, with the errors and the special ranges that they have on Hopper.
#pragma once

#include "emulator/rows/Row.h"

namespace tilecheck::emulator {

/// Whether it has `.approx` or `.full`, and `ptxas` does not refine it.
inline bool isEstimate(const ptx::Operation &operation) {
  return operation.has(ptx::Approximate | ptx::FullRange) &&
         (operation.type.scalar != Scalar::F64 || operation.has(ptx::FlushToZero));
}

/// An estimate on the bits of f32. `b` is for a divisor.
void estimateSingles(const ptx::Operation &operation, const Row &a, const Row &b, Row &results);
/// As `ptx::compute`, for an estimate of another type.
WarpRegister estimate(const ptx::Operation &operation, const WarpRegister &a);

} // namespace tilecheck::emulator
