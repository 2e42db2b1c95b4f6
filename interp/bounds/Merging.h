// How the compiler may merge a float op with the ops that made its operands: by fusing a product,
// by regrouping sums, by giving a dot an accumulator, or by folding away an op that does nothing.
#pragma once

#include "interp/bounds/Elementwise.h"

namespace tilecheck {

/// For which lanes the condition of a select may be true, and may be false.
struct Choices {
  /// Not 0 in those lanes, when they are read as floats.
  Storage mayBeTrue, mayBeFalse;

  explicit Choices(const Tile &condition);
};

/// Passes the expressions of the operands on to `result`, and widens its ranges by what merging
/// sums and dots can give.
void mergeExprs(const FloatOp &op, Tile &result);

} // namespace tilecheck
