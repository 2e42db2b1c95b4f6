// Integer and pointer tiles of the form base + stride0 * i0 + stride1 * i1 + ..., which is how
// almost every address starts out.
#pragma once

#include "interp/range/IntRules.h"
#include "interp/tile/Tile.h"

#include <array>
#include <optional>

namespace tilecheck {

struct Affine {
  static constexpr size_t maxRank = 5;

  int64_t base = 0;
  /// Zero along a dimension of length 1.
  std::array<int64_t, maxRank> strides{};

  /// The form of a tile that has one and is certain. A splat has one.
  static std::optional<Affine> of(const Tile &tile);

  /// `this + other * factor`, unless a coefficient overflows.
  std::optional<Affine> plus(const Affine &other, int64_t factor) const;

  bool isConstant() const { return strides == decltype(strides){}; }
  /// The smallest and the largest value over `shape`.
  std::pair<Int128, Int128> extremes(const Shape &shape) const;

  /// The tile of this form, unless some value would wrap in `type`.
  std::optional<Tile> toTile(Scalar type, const Shape &shape) const;
};

/// Computes the values of a tile that so far has only its affine form.
void fillValues(Tile &tile, const Shape &shape);

} // namespace tilecheck
