#include "interp/tile/Affine.h"

namespace tilecheck {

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
