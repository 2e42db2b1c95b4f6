// The legal results of a matrix product of floats.
#pragma once

#include "interp/ops/dot/DotMethod.h"
#include "interp/tile/Tile.h"

namespace tilecheck {

/// What is wanted of a dot's bounds.
enum class DotDetail : uint8_t { Ranges, RangesAndExprs };

/// Sets the ranges of `result`, which is `a * b + c`, and its expressions where `c` is zero. All
/// four store every lane, of one or more matrices of `size`.
void boundDot(const Tile &a, const Tile &b, const Tile &c, ProductSize size, DotMethod method,
              Tile &result, DotDetail detail = DotDetail::RangesAndExprs);

} // namespace tilecheck
