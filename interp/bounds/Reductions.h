// The ranges of reductions and scans that have a bound for every order.
#pragma once

#include "interp/range/FloatRules.h"
#include "interp/tile/Tile.h"

namespace tilecheck {

/// The lanes of an operand: `outer` sequences of `length` elements of `inner` lanes.
struct Sequences {
  size_t outer = 1, length = 1, inner = 1;
  /// A scan goes through them from the end.
  bool isReverse = false;
};

// In each, `result` has its values, and `terms` stores every lane. No term passes through more than
// `depth` additions.
void boundTotals(const Tile &terms, const Sequences &layout, uint32_t depth, Tile &result);
void boundPrefixSums(const Tile &terms, const Sequences &layout, uint32_t depth, Tile &result);

/// False if an expression may survive, which the order of the combiner decides.
bool boundExtremes(const Tile &terms, const Sequences &layout, floating::ExtremeKind kind,
                   Tile &result);

} // namespace tilecheck
