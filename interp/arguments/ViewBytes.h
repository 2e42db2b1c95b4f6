// The bytes of a buffer that an argument's view has.
#pragma once

#include "interp/memory/Footprint.h"

#include "llvm/ADT/SmallVector.h"

namespace tilecheck {

class ViewBytes {
public:
  /// Nothing if the view does not fit in the `bufferSize` bytes. A view whose rows overlap or
  /// interleave has everything between its ends.
  static std::optional<ViewBytes> of(const TensorView &view, int64_t offset, int64_t elementBytes,
                                     int64_t bufferSize);

  bool isDense() const { return axes.empty(); }
  int64_t span() const { return end - first; }
  bool holds(uint64_t offset, int64_t size) const {
    return roomAt(static_cast<int64_t>(offset)) >= size;
  }
  /// Whether it is quick to see that it holds every lane, each of `size` bytes.
  bool plainlyHolds(const Stretch &stretch, int64_t size) const;

private:
  struct Axis {
    int64_t stride, size;
  };

  /// How many bytes its row has from `offset` on.
  int64_t roomAt(int64_t offset) const;

  int64_t first = 0, end = 0, rowBytes = 0;
  /// Those along which rows lie apart, the widest first. Strides are in bytes.
  llvm::SmallVector<Axis, 3> axes;
};

} // namespace tilecheck
