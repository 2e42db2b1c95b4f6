// The arithmetic of Hopper's and Blackwell's tensor cores, bit for bit.
#pragma once

#include "emulator/ptx/lanes/Operation.h"

#include <vector>

namespace tilecheck::emulator::ptx {

/// How one instruction adds its products up.
struct Summation {
  static constexpr int fractionBits = 25;

  /// For integers.
  bool saturates = false;
  /// Hopper's `wgmma` keeps fewer bits of fp8 products, and Blackwell does not.
  bool isCoarseForFp8 = true;

  /// What is kept of a term once it is aligned.
  int keptBits(Type factor) const {
    return isCoarseForFp8 && isFloat8(factor.scalar) ? 13 : fractionBits;
  }
};

/// The block scales of a product. The blocks divide K evenly.
struct Scales {
  enum class Format : uint8_t { Ue8m0, Ue4m3 };

  Format format = Format::Ue8m0;
  /// Along K. 0 if there are none.
  unsigned count = 0;
  /// For each row of A and each column of B, a word that has its scales from the lowest byte on.
  const uint32_t *left = nullptr;
  const uint32_t *right = nullptr;
};

/// The bits of each element, row by row.
struct Matrix {
  Matrix(Type type, unsigned rows, unsigned columns)
      : type(type), rows(rows), columns(columns), bits(size_t{rows} * columns) {}

  uint64_t &at(unsigned row, unsigned column) { return bits[row * columns + column]; }

  /// F32 stands for tf32 in a factor.
  Type type;
  unsigned rows;
  unsigned columns;
  std::vector<uint64_t> bits;
};

/// Adds `a` times `b` to `sums`, as one instruction does.
void multiplyAndAdd(const Matrix &a, const Matrix &b, Matrix &sums, Summation summation,
                    const Scales &scales = {});
/// Hopper and sm_100 have no `mma` of fp8. `ptxas` makes it two of f16, from zero, and an ordinary
/// addition.
void multiplyAndAddAsF16(const Matrix &a, const Matrix &b, Matrix &sums);

} // namespace tilecheck::emulator::ptx
