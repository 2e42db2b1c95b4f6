#include "interp/tile/Affine.h"

namespace tilecheck {

std::optional<Affine> Affine::of(const Tile &tile) {
  if (!tile.isCertain() || isFloat(tile.type))
    return std::nullopt;
  if (tile.affine)
    return *tile.affine.as<Affine>();
  if (tile.count == 1)
    return Affine{tile.integer(0)};
  return std::nullopt;
}

std::optional<Affine> Affine::plus(const Affine &other, int64_t factor) const {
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

std::pair<Int128, Int128> Affine::extremes(const Shape &shape) const {
  Int128 lo = base;
  Int128 hi = base;
  for (size_t d = 0; d < std::min(shape.size(), maxRank); ++d)
    (strides[d] < 0 ? lo : hi) += Int128{strides[d]} * (shape[d] - 1);
  return {lo, hi};
}

std::optional<Tile> Affine::toTile(Scalar type, const Shape &shape) const {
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

void fillValues(Tile &tile, const Shape &shape) {
  const Affine &form = *tile.affine.as<Affine>();
  tile.values = Storage(tile.count * laneBytes(tile.type));
  withIntLanes(tile.type, [&]<typename T>() {
    using Unsigned = std::make_unsigned_t<T>;
    auto *lanes = tile.lanes<Unsigned>();
    lanes[0] = form.base;
    // Each dimension, innermost first, repeats what is filled so far with its stride added.
    size_t filled = 1;
    for (size_t d = std::min(shape.size(), Affine::maxRank); d-- > 0;) {
      if (!(tile.varying >> d & 1))
        continue;
      auto stride = static_cast<Unsigned>(form.strides[d]);
      for (size_t end = filled * shape[d], step = 1; filled < end; step *= 2) {
        size_t more = std::min(filled, end - filled);
        for (size_t lane = 0; lane < more; ++lane)
          lanes[filled + lane] = lanes[lane] + stride * static_cast<Unsigned>(step);
        filled += more;
      }
    }
  });
}

} // namespace tilecheck
