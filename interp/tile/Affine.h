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

  /// Whether the tile has a form and is certain. A splat has one.
  static bool describes(const Tile &tile) {
    return tile.isCertain() && !isFloat(tile.type) && (tile.affine || tile.count == 1);
  }
  /// Only for such a tile.
  static Affine formOf(const Tile &tile) {
    return tile.affine ? *tile.affine.as<Affine>() : Affine{tile.integer(0)};
  }
  static std::optional<Affine> of(const Tile &tile) {
    return describes(tile) ? std::optional(formOf(tile)) : std::nullopt;
  }

  /// Adds `other * factor`. False if a coefficient overflows.
  [[nodiscard]] bool add(const Affine &other, int64_t factor);

  bool isConstant() const { return strides == decltype(strides){}; }
  /// The smallest and the largest value over `shape`.
  std::pair<Int128, Int128> extremes(const Shape &shape) const;

  /// Makes `tile` that of this form. False, with no change, if some value would wrap in `type`.
  [[nodiscard]] bool assignTo(Tile &tile, Scalar type, const Shape &shape) const;
};

// These are inline and work in place, since a copy of a form takes longer than its arithmetic.

inline bool Affine::add(const Affine &other, int64_t factor) {
  bool overflows = false;
  auto addTo = [&](int64_t &mine, int64_t theirs) {
    overflows |= __builtin_mul_overflow(theirs, factor, &theirs);
    overflows |= __builtin_add_overflow(mine, theirs, &mine);
  };
  addTo(base, other.base);
  for (size_t d = 0; d < maxRank; ++d)
    addTo(strides[d], other.strides[d]);
  return !overflows;
}

inline std::pair<Int128, Int128> Affine::extremes(const Shape &shape) const {
  Int128 lo = base;
  Int128 hi = base;
  for (size_t d = 0; d < std::min(shape.size(), maxRank); ++d)
    (strides[d] < 0 ? lo : hi) += Int128{strides[d]} * (shape[d] - 1);
  return {lo, hi};
}

inline bool Affine::assignTo(Tile &tile, Scalar type, const Shape &shape) const {
  auto [lo, hi] = extremes(shape);
  if (!fitsIn(lo, bitWidth(type)) || !fitsIn(hi, bitWidth(type)))
    return false;
  std::destroy_at(&tile);
  std::construct_at(&tile)->type = type;
  if (lo == hi) {
    tile.values = Storage(laneBytes(type));
    withIntLanes(type, [&]<typename T>() { *tile.lanes<T>() = static_cast<T>(base); });
    return true;
  }
  tile.affine = Storage(sizeof(Affine));
  Affine &form = *new (tile.affine.as<Affine>()) Affine{base};
  for (size_t d = 0; d < std::min(shape.size(), maxRank); ++d)
    if (shape[d] > 1 && strides[d] != 0) {
      form.strides[d] = strides[d];
      tile.varying |= Dimensions{1} << d;
      tile.count *= shape[d];
    }
  return true;
}

/// Computes the values of a tile that so far has only its affine form.
void fillValues(Tile &tile, const Shape &shape);

} // namespace tilecheck
