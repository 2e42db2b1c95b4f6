// Moving lanes around, with everything that is known about them.
#pragma once

#include "interp/tile/Tile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace tilecheck {

/// A walk over positions: `offset` plus a multiple of each axis's stride, the last axis fastest.
struct View {
  struct Axis {
    int64_t size = 1;
    int64_t stride = 0;

    bool operator==(const Axis &) const = default;
  };

  int64_t offset = 0;
  llvm::SmallVector<Axis, 6> axes;

  bool operator==(const View &) const = default;
  size_t count() const;
  /// Calls `visit` with the first position, the length and the stride of each of the fewest evenly
  /// spaced runs that make up the walk.
  template <typename Visit>
  void forEachRun(Visit visit) const {
    auto [start, outer] = merged();
    Axis run = outer.pop_back_val(), rows = outer.pop_back_val();
    llvm::SmallVector<int64_t, 6> index(outer.size(), 0);
    for (;;) {
      for (int64_t row = 0; row < rows.size; ++row)
        visit(start + row * rows.stride, static_cast<size_t>(run.size), run.stride);
      size_t d = outer.size();
      for (; d > 0 && ++index[d - 1] == outer[d - 1].size; --d) {
        start -= (outer[d - 1].size - 1) * outer[d - 1].stride;
        index[d - 1] = 0;
      }
      if (d == 0)
        return;
      start += outer[d - 1].stride;
    }
  }
  /// The same walk with as few axes as possible, but two at least.
  View merged() const;
};

/// The walk over every lane of `shape`, in the storage of a tile that varies along `varying`.
View viewOf(const Shape &shape, Dimensions varying);

/// The stored lanes at the positions of `view`, as a row.
Tile pick(const Tile &tile, const View &view);
Tile pick(const Tile &tile, llvm::ArrayRef<uint32_t> positions);

/// The opposite of `pick`: sets the stored lanes at the positions of `view` to those of `row`.
void place(Tile &tile, const View &view, const Tile &row);

/// The same tile, stored along all of `varying`, which includes what it is stored along now.
Tile expand(const Tile &tile, const Shape &shape, Dimensions varying);
inline Tile expand(const Tile &tile, const Shape &shape) {
  return expand(tile, shape, allDimensions(shape));
}
/// A row of `count` lanes, from such a row or from a splat.
Tile repeat(const Tile &tile, size_t count);

/// The stored lanes of `parts`, one after the other, as a row.
Tile concatenate(llvm::ArrayRef<Tile> parts);

/// A row's lanes as the lanes of `shape`.
inline Tile shaped(Tile row, const Shape &shape) {
  row.varying = allDimensions(shape);
  return row;
}

} // namespace tilecheck
