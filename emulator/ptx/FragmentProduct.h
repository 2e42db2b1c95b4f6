// The common products of tensor cores in the host's vectors, on matrices as a warp holds them.
#pragma once

#include "emulator/core/Row.h"
#include "emulator/ptx/TensorCore.h"

namespace tilecheck::emulator::ptx {

/// A row of a factor has 16 bytes along K for each of 8 lines, which are the rows of A or the
/// columns of B. A has 16 lines, and B 8 for each tile. An fp4 number has the upper half of a byte.
struct FragmentProduct {
  Type left;
  Type right;
  Type sum;
  /// By 16 bytes along K, and then by 8 lines.
  std::span<const Row> a;
  /// By tile, and then by 16 bytes along K.
  std::span<const Row> b;
  Summation summation;
  /// At most one for each line.
  Scales scales;
};

/// Gives a row for each addend, as `multiplyAndAdd` would. They are in the order of their
/// registers, four for each tile. Declines sums that do not have 32 bits, and floats that are not
/// finite or near the ends of the range of f32.
bool multiplyInVectors(const FragmentProduct &product, std::span<const Row *const> addends,
                       Row *results);
/// The same for sums that lie column by column, each 16 words at the same place of a `Row`. With no
/// `addends` they start from zero.
bool multiplyColumns(const FragmentProduct &product, const uint32_t *addends, uint32_t *results);

/// Each row is an 8 by 8 matrix of 16-bit values.
void transpose(std::span<Row> matrices);

} // namespace tilecheck::emulator::ptx
