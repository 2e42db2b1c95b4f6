// The legal results of a matrix product of floats.
#pragma once

#include "interp/Freedoms.h"
#include "interp/ops/dot/MatrixProduct.h"
#include "interp/tile/Tile.h"

namespace tilecheck {

/// How a product may be computed.
struct DotMethod {
  DotUnit unit = DotUnit::Scalar;
  /// Anything but IEEE only for f32 operands.
  DotPrecision precision = DotPrecision::IEEE;
  /// The length of a LimitedFloat8Core's runs.
  size_t run = ~size_t{0};
};

/// From the shapes of the left operand and the result.
ProductSize sizeOf(const Shape &a, const Shape &c);
/// `types` are those of the three operands.
DotMethod methodOf(std::array<Scalar, 3> types, ProductSize size, Accuracy accuracy,
                   const Freedoms &freedoms);

/// An f32 without the 13 low bits that a tensor core does not read.
inline float truncateToTF32(float value) {
  return std::isnan(value) ? value
                           : std::bit_cast<float>(std::bit_cast<uint32_t>(value) & ~0x1fffU);
}

/// Sets the ranges of `result`, which is `a * b + c`, and its Exprs if `c` is zero. All four store
/// every lane, of one or more matrices of `size`.
void boundDot(const Tile &a, const Tile &b, const Tile &c, ProductSize size, DotMethod method,
              Tile &result);

} // namespace tilecheck
