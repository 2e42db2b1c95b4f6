#include "interp/arguments/ViewBytes.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {

std::optional<ViewBytes> ViewBytes::of(const TensorView &view, int64_t offset, int64_t elementBytes,
                                       int64_t bufferSize) {
  ViewBytes bytes;
  bytes.first = offset;
  bytes.end = offset + elementBytes;
  llvm::SmallVector<Axis> all;
  for (auto [size, stride] : llvm::zip_equal(view.sizes, view.strides)) {
    if (size == 1 || stride == 0)
      continue;
    if (size == 0 || stride < -bufferSize || stride > bufferSize ||
        size - 1 > bufferSize / (std::abs(stride) * elementBytes))
      return std::nullopt;
    (stride < 0 ? bytes.first : bytes.end) += (size - 1) * stride * elementBytes;
    all.push_back({std::abs(stride) * elementBytes, size});
  }
  if (bytes.first < 0 || bytes.end > bufferSize)
    return std::nullopt;

  llvm::sort(all, [](Axis a, Axis b) { return a.stride < b.stride; });
  int64_t span = bytes.rowBytes = elementBytes;
  for (Axis axis : all) {
    if (bytes.axes.empty() && axis.stride <= span) {
      bytes.rowBytes += (axis.size - 1) * axis.stride;
    } else if (axis.stride < span) {
      bytes.axes.clear();
      bytes.rowBytes = bytes.span();
      break;
    } else if (!bytes.axes.empty() && axis.stride == bytes.axes[0].stride * bytes.axes[0].size) {
      bytes.axes[0].size *= axis.size;
    } else {
      bytes.axes.insert(bytes.axes.begin(), axis);
    }
    span += (axis.size - 1) * axis.stride;
  }
  return bytes;
}

int64_t ViewBytes::roomAt(int64_t offset) const {
  if (offset < first || offset >= end)
    return 0;
  offset -= first;
  for (Axis axis : axes) {
    if (offset / axis.stride >= axis.size)
      return 0;
    offset %= axis.stride;
  }
  return rowBytes - offset;
}

bool ViewBytes::plainlyHolds(const Stretch &stretch, int64_t size) const {
  auto low = static_cast<int64_t>(stretch.offsetOf(stretch.stride < 0 ? stretch.length - 1 : 0));
  int64_t stride = std::abs(stretch.stride), reach = stride * (stretch.length - 1);
  int64_t room = roomAt(low);
  if (room < size || room >= reach + size)
    return room >= size;
  // The lanes may lie one above the other, along one axis.
  int64_t rest = low - first;
  for (Axis axis : axes) {
    if (stride % axis.stride == 0)
      return (rest + reach) / axis.stride < axis.size;
    rest %= axis.stride;
  }
  return false;
}

} // namespace tilecheck
