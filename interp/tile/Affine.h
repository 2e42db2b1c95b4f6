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

// These are inline because a copy of a form through memory takes longer than its arithmetic.

inline std::optional<Affine> Affine::of(const Tile &tile) {
  if (!tile.isCertain() || isFloat(tile.type))
    return std::nullopt;
  if (tile.affine)
    return *tile.affine.as<Affine>();
  if (tile.count == 1)
    return Affine{tile.integer(0)};
  return std::nullopt;
}

inline std::optional<Affine> Affine::plus(const Affine &other, int64_t factor) const {
  bool overflows = false;
  auto combine = [&](int64_t mine, int64_t theirs) {
    overflows |= __builtin_mul_overflow(theirs, factor, &theirs);
    overflows |= __builtin_add_overflow(mine, theirs, &mine);
    return mine;
  };
  Affine sum{combine(base, other.base)};
  for (size_t d = 0; d < maxRank; ++d)
    sum.strides[d] = combine(strides[d], other.strides[d]);
  return overflows ? std::nullopt : std::optional(sum);
}

inline std::pair<Int128, Int128> Affine::extremes(const Shape &shape) const {
  Int128 lo = base;
  Int128 hi = base;
  for (size_t d = 0; d < std::min(shape.size(), maxRank); ++d)
    (strides[d] < 0 ? lo : hi) += Int128{strides[d]} * (shape[d] - 1);
  return {lo, hi};
}

inline std::optional<Tile> Affine::toTile(Scalar type, const Shape &shape) const {
  auto [lo, hi] = extremes(shape);
  if (!fitsIn(lo, bitWidth(type)) || !fitsIn(hi, bitWidth(type)))
    return std::nullopt;
  if (lo == hi)
    return Tile::scalar(type, base);
  Tile tile{.type = type, .affine = Storage(sizeof(Affine))};
  Affine &form = *new (tile.affine.as<Affine>()) Affine{base};
  for (size_t d = 0; d < std::min(shape.size(), maxRank); ++d) {
    form.strides[d] = shape[d] > 1 ? strides[d] : 0;
    tile.varying |= Dimensions{form.strides[d] != 0} << d;
  }
  tile.count = storedCount(shape, tile.varying);
  return tile;
}

/// Computes the values of a tile that so far has only its affine form.
void fillValues(Tile &tile, const Shape &shape);

} // namespace tilecheck
