// The arithmetic of Hopper's tensor cores, bit for bit.
#pragma once

#include "emulator/ptx/Operation.h"

#include <vector>

namespace tilecheck::emulator {

/// What is kept of a term once it is aligned.
inline constexpr int fractionBits = 25;
inline constexpr int fp8FractionBits = 13;

/// The bits of each element, row by row.
struct Matrix {
  Matrix(ptx::Type type, unsigned rows, unsigned columns)
      : type(type), rows(rows), columns(columns), bits(size_t{rows} * columns) {}

  uint64_t &at(unsigned row, unsigned column) { return bits[row * columns + column]; }

  /// F32 stands for tf32 in a factor.
  ptx::Type type;
  unsigned rows;
  unsigned columns;
  std::vector<uint64_t> bits;
};

/// Adds `a` times `b` to `sums`, as one instruction does. `saturates` is for integers.
void multiplyAndAdd(const Matrix &a, const Matrix &b, Matrix &sums, bool saturates);
/// Hopper has no `mma` of fp8. `ptxas` makes it two of f16, from zero, and an ordinary addition.
void multiplyAndAddAsF16(const Matrix &a, const Matrix &b, Matrix &sums);

} // namespace tilecheck::emulator
