#include "interp/tile/Rearrange.h"

#include "interp/range/IntRules.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace tilecheck {
namespace {

/// A plane of a tile, and the bytes that it has for each lane.
struct Column {
  Storage *plane;
  size_t size;
};
using Columns = llvm::SmallVector<Column, 24>;

/// Every plane that `tile` has or could have beside those, in a fixed order.
Columns columnsOf(Tile &tile) {
  Columns columns{{&tile.values, laneBytes(tile.type)}, {&tile.taints, sizeof(Taints)}};
  if (tile.ranges) {
    Ranges &ranges = tile.ranges.edit();
    size_t size = ranges.areWide ? sizeof(double) : sizeof(float);
    columns.append({{&ranges.lows, size},
                    {&ranges.highs, size},
                    {&ranges.nans, sizeof(float)},
                    {&ranges.integers, sizeof(IntRange)}});
  }
  if (tile.exprs) {
    Exprs &exprs = tile.exprs.edit();
    columns.push_back({&exprs.kinds, sizeof(float)});
    for (Storage &plane : exprs.factors)
      columns.push_back({&plane, laneBytes(tile.type)});
    for (Storage &plane : exprs.fields)
      columns.push_back({&plane, sizeof(double)});
  }
  return columns;
}

/// Calls `body.operator()<Lane>()` with a type of `size` bytes.
template <typename Body>
void withLane(size_t size, Body body) {
  switch (size) {
  case 2: return body.template operator()<uint16_t>();
  case 4: return body.template operator()<uint32_t>();
  case 8: return body.template operator()<uint64_t>();
  default: return body.template operator()<IntRange>();
  }
}

/// A row of `count` lanes whose planes `copy(from, to)` fills from those of `tile`.
template <typename Copy>
Tile mapPlanes(const Tile &tile, size_t count, Copy copy) {
  Tile result = tile;
  result.varying = count > 1;
  result.count = static_cast<uint32_t>(count);
  result.affine = {};
  result.shuffle = 0;
  // Planes that are one stay one.
  llvm::SmallVector<std::pair<const void *, const Storage *>, 8> done;
  for (Column column : columnsOf(result)) {
    Storage &plane = *column.plane;
    if (!plane)
      continue;
    const void *from = plane.as<void>();
    if (auto *same = llvm::find_if(done, [&](auto each) { return each.first == from; });
        same != done.end()) {
      plane = *same->second;
      continue;
    }
    plane = Storage(count * column.size);
    withLane(column.size,
             [&]<typename Lane>() { copy(static_cast<const Lane *>(from), plane.as<Lane>()); });
    done.emplace_back(from, &plane);
  }
  return result;
}

Storage widened(const Storage &floats, size_t count) {
  Storage doubles(count * sizeof(double));
  std::copy_n(floats.as<float>(), count, doubles.as<double>());
  return doubles;
}

/// Gives `tile` records of the form that `other` has, with the same meaning as before.
void matchRecords(Tile &tile, const Tile &other) {
  if (other.ranges && !tile.ranges) {
    Ranges &ranges = tile.ranges.edit();
    if (isFloat(tile.type)) {
      ranges = {tile.values, tile.values, {}, tile.type == Scalar::F64};
    } else {
      ranges.integers = Storage(tile.count * sizeof(IntRange));
      for (size_t lane = 0; lane < tile.count; ++lane)
        ranges.integers.as<IntRange>()[lane] = IntRange::point(tile.integer(lane));
    }
  }
  if (other.ranges && other.ranges->areWide && !tile.ranges->areWide) {
    Ranges &ranges = tile.ranges.edit();
    ranges = {widened(ranges.lows, tile.count), widened(ranges.highs, tile.count), ranges.nans,
              true};
  }
  ExprKinds theirs = other.exprs ? other.exprs->present : 0;
  if (!tile.exprs && !other.exprs)
    return;
  Exprs &exprs = tile.exprs.edit();
  if (!exprs.kinds && (exprs.present != theirs || (other.exprs && other.exprs->kinds)))
    std::fill_n((exprs.kinds = Storage(tile.count * sizeof(float))).as<float>(), tile.count,
                exprs.present);
  exprs.present |= theirs;
}

/// Calls `visit(column, others)` for each plane that either tile has, after giving it to both.
template <typename Visit>
void forEachPair(Tile &tile, Tile &other, Visit visit) {
  matchRecords(tile, other);
  matchRecords(other, tile);
  for (auto [own, theirs] : llvm::zip_equal(columnsOf(tile), columnsOf(other))) {
    if (!*own.plane && !*theirs.plane)
      continue;
    for (auto [plane, count] : {std::pair(own.plane, tile.count), {theirs.plane, other.count}})
      if (!*plane)
        std::fill_n((*plane = Storage(count * own.size)).template as<char>(), count * own.size, 0);
    visit(own, *theirs.plane);
  }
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
        else if (stride == 2)
          for (size_t i = 0; i < size; ++i)
            to[i] = from[first + 2 * i];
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
  Tile source = row;
  forEachPair(tile, source, [&](Column column, const Storage &lanes) {
    Storage &plane = *column.plane;
    if (plane.isShared()) {
      Storage own(tile.count * column.size);
      std::copy_n(plane.as<char>(), tile.count * column.size, own.as<char>());
      plane = std::move(own);
    }
    withLane(column.size, [&]<typename Lane>() {
      const Lane *from = lanes.as<Lane>();
      Lane *to = plane.as<Lane>();
      view.forEachRun([&](int64_t first, size_t size, int64_t stride) {
        if (stride == 1)
          std::copy_n(from, size, to + first);
        else
          for (size_t i = 0; i < size; ++i)
            to[first + static_cast<int64_t>(i) * stride] = from[i];
        from += size;
      });
    });
  });
}

Tile expand(const Tile &tile, const Shape &shape, Dimensions varying) {
  if (tile.varying == varying)
    return tile;
  if (tile.count == 1) {
    Tile result = repeat(tile, storedCount(shape, varying));
    result.varying = varying;
    return result;
  }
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
  return mapPlanes(tile, count, [&](const auto *from, auto *to) {
    forLanes<Vectors::Avx512>(count, [to, lane = *from](size_t i) { to[i] = lane; });
  });
}

Tile concatenate(llvm::ArrayRef<Tile> parts) {
  Tile result{.type = parts[0].type, .count = 0, .origin = parts[0].origin};
  for (const Tile &part : parts) {
    result.count += part.count;
    result.origin = part.origin == result.origin ? part.origin : Tile::anyBuffer;
    result.inheritPoisonSite(part);
  }
  result.varying = result.count > 1;
  result.values = Storage(result.count * laneBytes(result.type));
  std::fill_n(result.values.as<char>(), result.count * laneBytes(result.type), 0);
  int64_t first = 0;
  for (const Tile &part : parts) {
    place(result, {first, {{part.count, 1}}}, part);
    first += part.count;
  }
  return result;
}

} // namespace tilecheck
