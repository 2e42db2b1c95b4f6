// The ranges and the expressions of the results of elementwise ops on floats.
#pragma once

#include "interp/tile/Tile.h"

#include <span>

namespace tilecheck {

/// An instruction, with what else decides its legal results.
struct FloatOp {
  const Instruction &instruction;
  /// All stored alike, and as the result is.
  std::span<const Tile> operands;
  /// It lies in a combiner, one order of which stands for others.
  bool isLoose = false;
  /// An addition may fuse its result, if that is a product.
  bool mayFuse = false;
  /// A conversion to fp8 may go through f16 and round ties away from zero.
  bool mayConvertCoarsely = false;

  /// Whether the first two operands are one value, and so are equal whatever their range.
  bool areSame() const { return instruction.operands[0] == instruction.operands[1]; }
};

/// For float arithmetic, a comparison or a conversion of floats, or a select. `result` has its
/// values and taints. Of a select of integers this sets only the expressions.
void boundElementwise(const FloatOp &op, Tile &result);

} // namespace tilecheck
