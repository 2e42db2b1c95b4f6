#include "interp/debug/Array.h"

#include "interp/memory/Memory.h"
#include "interp/tile/Affine.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::debug {
namespace {

using llvm::StringRef;

View rowMajor(const Shape &shape) { return viewOf(shape, allDimensions(shape)); }

/// None where the text is empty.
Result<std::optional<int64_t>> readIndex(StringRef text) {
  text = text.trim();
  int64_t index = 0;
  if (text.empty())
    return std::optional<int64_t>();
  if (text.getAsInteger(10, index) || index == INT64_MIN)
    return badInput("", concat("`", text.str(), "` is not an index; write a whole number"));
  return std::optional(index);
}

/// Narrows `axis` to `start:stop:step`, and gives the index of its first element.
Result<int64_t> narrow(View::Axis &axis, StringRef text) {
  auto [startText, rest] = text.split(':');
  auto [stopText, stepText] = rest.split(':');
  std::optional<int64_t> start = TILECHECK_GET(readIndex(startText));
  std::optional<int64_t> stop = TILECHECK_GET(readIndex(stopText));
  std::optional<int64_t> given = TILECHECK_GET(readIndex(stepText));
  int64_t size = axis.size;
  int64_t step = std::clamp(given.value_or(1), -size - 1, size + 1);
  if (step == 0)
    return badInput("", "the step of a slice cannot be 0");
  int64_t lowest = step > 0 ? 0 : -1;
  auto bound = [&](std::optional<int64_t> index, bool isLow) {
    if (!index)
      return isLow ? lowest : lowest + size;
    return std::clamp(*index < 0 ? *index + size : *index, lowest, lowest + size);
  };
  int64_t first = bound(start, step > 0);
  int64_t span = bound(stop, step < 0) - first;
  axis = {std::max<int64_t>((span + step - (step > 0 ? 1 : -1)) / step, 0), axis.stride * step};
  return first;
}

} // namespace

Array Array::ofTile(Tile tile, const Shape &shape, std::span<const Buffer> buffers) {
  if (!tile.values)
    fillValues(tile, shape);
  return {.type = tile.type,
          .view = viewOf(shape, tile.varying),
          .cell = [tile](int64_t lane) { return Cell{tile.bits(lane), tile.taintsAt(lane)}; },
          .buffers = buffers};
}

Array Array::ofBuffer(const Buffer &buffer, Scalar type, uint64_t offset) {
  size_t size = byteWidth(type);
  auto count = static_cast<int64_t>((buffer.bytes.size() - offset) / size);
  bool isWhole = offset == 0 && laneCount(buffer.shape) == static_cast<size_t>(count) &&
                 !buffer.shape.empty() && buffer.shape.size() <= maxRank;
  return {.type = type,
          .isUnsigned = buffer.isUnsigned,
          .view = rowMajor(isWhole ? buffer.shape : Shape{count}),
          .cell = [&buffer, offset, size](int64_t index) {
            return Cell{buffer.bitsAt(offset + index * size, size)};
          }};
}

Shape Array::shape() const {
  Shape sizes;
  for (const View::Axis &axis : view.axes)
    sizes.push_back(axis.size);
  return sizes;
}

std::string Array::typeName() const {
  std::string name = pointee ? concat("*", nameOf(*pointee)) : std::string(nameOf(type));
  if (isUnsigned && !isFloat(type) && type != Scalar::I1)
    name[0] = 'u';
  for (auto [index, axis] : llvm::enumerate(view.axes))
    name += concat(index ? ", " : "[", axis.size);
  return view.axes.empty() ? name : name + "]";
}

void Array::forEach(llvm::function_ref<void(const Cell &)> visit) const {
  if (view.count() > 0)
    view.forEachRun([&](int64_t first, size_t size, int64_t stride) {
      for (size_t i = 0; i < size; ++i)
        visit(cell(first + static_cast<int64_t>(i) * stride));
    });
}

std::pair<const Buffer *, int64_t> Array::locate(const Cell &pointer) const {
  auto address = static_cast<int64_t>(pointer.bits);
  auto index = static_cast<uint64_t>(Memory::windowOf(address));
  if (index >= buffers.size())
    return {nullptr, address};
  return {&buffers[index], address - Memory::baseOf(index)};
}

Array Array::pointees() const {
  Scalar element = pointee.value_or(type);
  return {.type = element, .view = view, .cell = [pointers = *this, element](int64_t position) {
            Cell pointer = pointers.cell(position);
            auto [buffer, offset] = pointers.locate(pointer);
            size_t size = byteWidth(element);
            if (!buffer || offset < 0 || offset + size > buffer->bytes.size())
              return Cell{.taints = pointer.taints, .isOutside = true};
            return Cell{buffer->bitsAt(offset, size), pointer.taints};
          }};
}

Status Array::slice(std::string_view subscripts) {
  llvm::SmallVector<StringRef> parts;
  StringRef list = StringRef(subscripts).trim();
  list.consume_back(",");
  list.split(parts, ',');
  auto isEllipsis = [](StringRef part) { return part.trim() == "..."; };
  size_t ellipses = llvm::count_if(parts, isEllipsis);
  if (ellipses > 1 || parts.size() - ellipses > view.axes.size())
    return badInput("", concat("too many indices for ", typeName()));

  View sliced{view.offset, {}};
  size_t d = 0;
  auto keepUpTo = [&](size_t end) {
    for (; d < end; ++d)
      sliced.axes.push_back(view.axes[d]);
  };
  for (StringRef part : parts) {
    if (isEllipsis(part)) {
      keepUpTo(d + view.axes.size() - (parts.size() - 1));
      continue;
    }
    View::Axis axis = view.axes[d++];
    int64_t stride = axis.stride;
    if (part.contains(':')) {
      sliced.offset += TILECHECK_GET(narrow(axis, part)) * stride;
      sliced.axes.push_back(axis);
      continue;
    }
    std::optional<int64_t> index = TILECHECK_GET(readIndex(part));
    if (!index)
      return badInput("", "an index is missing");
    if (*index < -axis.size || *index >= axis.size)
      return badInput("", concat("index ", *index, " is out of range for dimension ", d - 1, " of ",
                                 typeName()));
    sliced.offset += (*index < 0 ? *index + axis.size : *index) * stride;
  }
  keepUpTo(view.axes.size());
  view = std::move(sliced);
  return {};
}

} // namespace tilecheck::debug
