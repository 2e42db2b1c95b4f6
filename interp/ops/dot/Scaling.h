// The operands of `tt.dot_scaled` as plain numbers.
#pragma once

#include "interp/tile/Tile.h"

namespace tilecheck {

struct ScaledFactor {
  /// Every lane of the operand, as the IR has it.
  Tile data;
  Shape shape;
  ScaledOperand layout;
  /// Every lane of the scales, if the operand has any: one row for each of its rows or columns.
  std::optional<Tile> scales;
  bool isLeft = true;
};

/// The operand unpacked and scaled, as f32, and its shape. If `emulatedIn` is given, the ranges
/// also hold what scaling in that type gives, as targets without scaled instructions do.
std::pair<Tile, Shape> applyScales(const ScaledFactor &factor, bool fastMath,
                                   std::optional<Scalar> emulatedIn);

} // namespace tilecheck
