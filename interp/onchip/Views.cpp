#include "interp/onchip/Views.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Axes = decltype(View::axes);

void append(Axes &axes, View::Axis inner) {
  if (inner.size == 1)
    return;
  if (!axes.empty() && axes.back().stride == inner.stride * inner.size)
    axes.back() = {axes.back().size * inner.size, inner.stride};
  else
    axes.push_back(inner);
}

/// Takes from the end of `axes` those that walk over `size` lanes, and splits one if it has to.
std::optional<Axes> takeInner(Axes &axes, int64_t size) {
  Axes inner;
  while (size > 1) {
    View::Axis last = axes.pop_back_val();
    if (last.size % size != 0 && size % last.size != 0)
      return std::nullopt;
    if (last.size > size) {
      axes.push_back({last.size / size, last.stride * size});
      last.size = size;
    }
    inner.insert(inner.begin(), last);
    size /= last.size;
  }
  return inner;
}

/// The `size` lanes from `first` on, of the one dimension that `axes` walk over.
std::optional<View> narrow(Axes axes, int64_t first, int64_t size) {
  if (axes.size() == 1)
    return View{first * axes[0].stride, {{size, axes[0].stride}}};
  std::optional<Axes> inner = takeInner(axes, size);
  if (!inner || first % size != 0)
    return std::nullopt;
  View part{0, *inner};
  int64_t index = first / size;
  for (View::Axis axis : llvm::reverse(axes)) {
    part.offset += index % axis.size * axis.stride;
    index /= axis.size;
  }
  return part;
}

template <typename Visit>
void forEachPosition(const View &walk, Visit visit) {
  walk.forEachRun([&](int64_t position, size_t size, int64_t stride) {
    for (; size > 0; --size, position += stride)
      visit(position);
  });
}

} // namespace

Tile OnChipView::toTile() const {
  Tile tile = Tile::uninitialized(Scalar::I64, viewType().shape);
  auto *lane = tile.lanes<int64_t>();
  std::fill_n(lane, tile.count, 0);
  *lane++ = allocation;
  *lane++ = alias.reinterpret;
  *lane++ = alias.origin;
  *lane++ = walk.offset;
  *lane++ = static_cast<int64_t>(walk.axes.size());
  for (View::Axis axis : walk.axes) {
    *lane++ = axis.size;
    *lane++ = axis.stride;
  }
  return tile;
}

OnChipView OnChipView::fromTile(const Tile &tile) {
  const auto *lane = tile.lanes<int64_t>();
  OnChipView view{static_cast<Label>(lane[0]),
                  {lane[3], {}},
                  {static_cast<Label>(lane[1]), static_cast<uint32_t>(lane[2])}};
  for (int64_t axis = 0; axis < lane[4]; ++axis)
    view.walk.axes.push_back({lane[5 + 2 * axis], lane[6 + 2 * axis]});
  return view;
}

View wholeWalk(size_t count) {
  View walk;
  append(walk.axes, {static_cast<int64_t>(count), 1});
  return walk;
}

int64_t endOf(const View &walk) {
  int64_t last = walk.offset;
  for (View::Axis axis : walk.axes)
    last += (axis.size - 1) * axis.stride;
  return last + 1;
}

std::optional<View> subWalk(const View &walk, const Selection &selection,
                            llvm::ArrayRef<int64_t> offsets) {
  View result{walk.offset, {}};
  // Most views are cut from evenly spaced elements, where each dimension is one axis.
  if (walk.axes.size() == 1 && selection.shape.size() <= maxViewAxes) {
    std::array<int64_t, maxViewAxes> strides{};
    int64_t stride = walk.axes[0].stride;
    for (size_t d = selection.shape.size(); d-- > 0; stride *= selection.shape[d]) {
      strides[d] = stride;
      result.offset += offsets[d] * stride;
    }
    for (unsigned d : selection.order)
      append(result.axes, {selection.sizes[d], strides[d]});
    return result;
  }
  llvm::SmallVector<Axes, 4> dimensions(selection.shape.size());
  Axes rest = walk.axes;
  for (size_t d = dimensions.size(); d-- > 0;) {
    std::optional<Axes> whole = takeInner(rest, selection.shape[d]);
    std::optional<View> part =
        whole ? narrow(*whole, offsets[d], selection.sizes[d]) : std::nullopt;
    if (!part)
      return std::nullopt;
    result.offset += part->offset;
    dimensions[d] = part->axes;
  }
  for (unsigned d : selection.order)
    for (View::Axis axis : dimensions[d])
      append(result.axes, axis);
  return result.axes.size() <= maxViewAxes ? std::optional(result) : std::nullopt;
}

llvm::BitVector sharedLanes(const View &walk, const View &other) {
  if (walk == other)
    return llvm::BitVector(walk.count(), true);
  if (endOf(walk) <= other.offset || endOf(other) <= walk.offset)
    return {};
  llvm::BitVector isInOther(std::max(endOf(walk), endOf(other)));
  forEachPosition(other, [&](int64_t position) { isInOther.set(position); });
  llvm::BitVector lanes;
  forEachPosition(walk, [&](int64_t position) { lanes.push_back(isInOther[position]); });
  return lanes.any() ? lanes : llvm::BitVector();
}

} // namespace tilecheck
