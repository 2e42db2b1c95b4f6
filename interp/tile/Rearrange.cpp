#include "interp/tile/Rearrange.h"

#include "interp/range/IntRules.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace tilecheck {
namespace {

/// Calls `body.operator()<Lane>(plane)` for each member of Tile that holds one entry for each lane.
template <typename Body>
void forEachPlane(Scalar type, Body body) {
  if (isFloat(type)) {
    withFloatLanes(type, [&]<typename T>() { body.template operator()<T>(&Tile::values); });
    body.template operator()<Interval>(&Tile::ranges);
  } else {
    withIntLanes(type, [&]<typename T>() { body.template operator()<T>(&Tile::values); });
    body.template operator()<IntRange>(&Tile::ranges);
  }
  body.template operator()<Expr>(&Tile::exprs);
  body.template operator()<Taints>(&Tile::taints);
}

/// A row of `count` lanes whose planes `copy(from, to)` fills from those of `tile`.
template <typename Copy>
Tile mapPlanes(const Tile &tile, size_t count, Copy copy) {
  Tile result{.type = tile.type,
              .varying = count > 1,
              .count = static_cast<uint32_t>(count),
              .origin = tile.origin,
              .poisonSite = tile.poisonSite,
              .awaitedDot = tile.awaitedDot};
  forEachPlane(tile.type, [&]<typename Lane>(Storage Tile::*plane) {
    if (!(tile.*plane))
      return;
    result.*plane = Storage(count * sizeof(Lane));
    copy((tile.*plane).template as<const Lane>(), (result.*plane).template as<Lane>());
  });
  return result;
}

/// What a missing plane stands for.
template <typename Lane>
Lane impliedEntry(const Tile &tile, size_t lane) {
  if constexpr (std::is_same_v<Lane, Interval>)
    return tile.interval(lane);
  else if constexpr (std::is_same_v<Lane, IntRange>)
    return tile.intRange(lane);
  else
    return Lane{};
}

/// A plane of `tile` that it shares with no other.
template <typename Lane>
Storage ownPlane(const Tile &tile, Storage Tile::*plane) {
  Storage own(tile.count * sizeof(Lane));
  if (tile.*plane)
    std::copy_n((tile.*plane).template as<Lane>(), tile.count, own.as<Lane>());
  else
    for (size_t lane = 0; lane < tile.count; ++lane)
      own.as<Lane>()[lane] = impliedEntry<Lane>(tile, lane);
  return own;
}

/// `rows` rows of the result, each from a column of the source, four by four lanes at a time.
template <typename Lane>
void transpose(const Lane *from, Lane *to, int64_t rows, View::Axis column) {
  using Four [[gnu::vector_size(16)]] = uint32_t;
  auto low = [](Four a, Four b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  auto high = [](Four a, Four b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  for (int64_t row = 0; row < rows; row += 4)
    for (int64_t lane = 0; lane < column.size; lane += 4) {
      Four in[4];
      for (int64_t i = 0; i < 4; ++i)
        std::memcpy(&in[i], from + (lane + i) * column.stride + row, sizeof(Four));
      Four a = low(in[0], in[2]), b = low(in[1], in[3]), c = high(in[0], in[2]),
           d = high(in[1], in[3]);
      Four out[4] = {low(a, b), high(a, b), low(c, d), high(c, d)};
      for (int64_t i = 0; i < 4; ++i)
        std::memcpy(to + (row + i) * column.size + lane, &out[i], sizeof(Four));
    }
}

} // namespace

size_t View::count() const {
  size_t count = 1;
  for (const Axis &axis : axes)
    count *= axis.size;
  return count;
}

View View::merged() const {
  View view{offset, {}};
  for (const Axis &axis : axes) {
    if (axis.size == 1)
      continue;
    if (!view.axes.empty() && view.axes.back().stride == Int128{axis.stride} * axis.size)
      view.axes.back() = {view.axes.back().size * axis.size, axis.stride};
    else
      view.axes.push_back(axis);
  }
  while (view.axes.size() < 2)
    view.axes.insert(view.axes.begin(), {1, 1});
  return view;
}

View viewOf(const Shape &shape, Dimensions varying) {
  View view;
  view.axes.resize(shape.size());
  int64_t stride = 1;
  for (size_t d = shape.size(); d-- > 0;) {
    bool isStored = varying >> d & 1;
    view.axes[d] = {shape[d], isStored ? stride : 0};
    stride *= isStored ? shape[d] : 1;
  }
  return view;
}

Tile pick(const Tile &tile, const View &view) {
  return mapPlanes(tile, view.count(), [&](const auto *from, auto *to) {
    if constexpr (sizeof *to == 4)
      if (auto [start, axes] = view.merged(); axes.size() == 2 && axes[0].stride == 1 &&
                                              axes[0].size % 4 == 0 && axes[1].size % 4 == 0 &&
                                              axes[1].stride > 1)
        return transpose(from + start, to, axes[0].size, axes[1]);
    vectorised([from, to, &view]() mutable {
      view.forEachRun([&](int64_t first, size_t size, int64_t stride) {
        if (stride == 1)
          std::copy_n(from + first, size, to);
        else if (stride == 0)
          std::fill_n(to, size, from[first]);
        else
          for (size_t i = 0; i < size; ++i)
            to[i] = from[first + static_cast<int64_t>(i) * stride];
        to += size;
      });
    });
  });
}

Tile pick(const Tile &tile, llvm::ArrayRef<uint32_t> positions) {
  return mapPlanes(tile, positions.size(), [&](const auto *from, auto *to) {
    for (uint32_t position : positions)
      *to++ = from[position];
  });
}

void place(Tile &tile, const View &view, const Tile &row) {
  forEachPlane(tile.type, [&]<typename Lane>(Storage Tile::*plane) {
    if (!(tile.*plane) && !(row.*plane))
      return;
    if (!(tile.*plane) || (tile.*plane).isShared())
      tile.*plane = ownPlane<Lane>(tile, plane);
    Storage source = row.*plane ? row.*plane : ownPlane<Lane>(row, plane);
    const Lane *from = source.as<Lane>();
    Lane *to = (tile.*plane).template as<Lane>();
    view.forEachRun([&](int64_t first, size_t size, int64_t stride) {
      if (stride == 1)
        std::copy_n(from, size, to + first);
      else
        for (size_t i = 0; i < size; ++i)
          to[first + static_cast<int64_t>(i) * stride] = from[i];
      from += size;
    });
  });
}

Tile expand(const Tile &tile, const Shape &shape, Dimensions varying) {
  if (tile.varying == varying)
    return tile;
  View view = viewOf(shape, tile.varying);
  for (size_t d = 0; d < shape.size(); ++d)
    if (!(varying >> d & 1))
      view.axes[d].size = 1;
  Tile result = pick(tile, view);
  result.varying = varying;
  return result;
}

Tile repeat(const Tile &tile, size_t count) {
  if (tile.count == count)
    return tile;
  return mapPlanes(tile, count, [&](const auto *from, auto *to) { std::fill_n(to, count, *from); });
}

Tile concatenate(llvm::ArrayRef<Tile> parts) {
  Tile result{.type = parts[0].type, .count = 0, .origin = parts[0].origin};
  for (const Tile &part : parts) {
    result.count += part.count;
    result.origin = part.origin == result.origin ? part.origin : Tile::anyBuffer;
    result.inheritPoisonSite(part);
  }
  result.varying = result.count > 1;
  forEachPlane(result.type, [&]<typename Lane>(Storage Tile::*plane) {
    if (llvm::none_of(parts, [&](const Tile &part) { return bool(part.*plane); }))
      return;
    result.*plane = Storage(result.count * sizeof(Lane));
    Lane *to = (result.*plane).template as<Lane>();
    for (const Tile &part : parts) {
      if (part.*plane)
        std::copy_n((part.*plane).template as<Lane>(), part.count, to);
      else
        for (size_t lane = 0; lane < part.count; ++lane)
          to[lane] = impliedEntry<Lane>(part, lane);
      to += part.count;
    }
  });
  return result;
}

} // namespace tilecheck
