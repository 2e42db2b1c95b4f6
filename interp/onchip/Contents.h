// What a buffer in shared or tensor memory holds.
#pragma once

#include "interp/tile/Rearrange.h"

#include <map>

namespace tilecheck {

/// The elements lie in ranges, each the tile that was written there. So a slot of a pipeline that
/// is written and read as a whole is never copied.
class Contents {
public:
  /// `count` elements that are all the one lane of `value`.
  void fill(Tile value, size_t count);
  size_t size() const { return pieces.empty() ? 0 : pieces.rbegin()->second.end; }

  /// The elements of `walk`, as a row.
  Tile read(const View &walk);
  void write(const View &walk, Tile row);
  void addTaints(Taints taints);

private:
  struct Piece {
    int64_t end = 0;
    /// A lane for each element, or one for all.
    Tile row;
  };
  /// By their first element.
  using Pieces = std::map<int64_t, Piece>;

  /// The piece that holds `position`. If it has one lane for all, it is cut to begin there.
  Pieces::iterator cutAt(int64_t position);
  /// Makes one piece of those that `walk` goes through.
  Pieces::iterator join(const View &walk);

  Pieces pieces;
};

} // namespace tilecheck
