// The common products of tensor cores in the host's vectors, on matrices as a warp holds them.
#pragma once

#include "emulator/rows/Row.h"

namespace tilecheck::emulator {

/// A row of a factor has 16 bytes along K for each of 8 lines, which are the rows of A or the
/// columns of B. A has 16 lines, and B 8 for each tile.
struct FragmentProduct {
  ptx::Type left;
  ptx::Type right;
  ptx::Type sum;
  /// By 16 bytes along K, and then by 8 lines.
  std::span<const Row> a;
  /// By tile, and then by 16 bytes along K.
  std::span<const Row> b;
  /// In the order of their registers, four for each tile.
  std::span<const Row *const> addends;
  bool saturates = false;
};

/// Gives a row for each addend, as `multiplyAndAdd` would. Declines sums that do not have 32 bits,
/// and floats that are not finite or near the ends of the range of f32.
bool multiplyInVectors(const FragmentProduct &product, Row *results);

/// Each row is an 8 by 8 matrix of 16-bit values.
void transpose(std::span<Row> matrices);

} // namespace tilecheck::emulator
