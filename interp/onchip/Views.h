// Views of on-chip memory. A view walks over an allocation's elements in the row-major order of its
// own shape, so a reshape changes nothing, and no layout is needed to tell which views alias.
#pragma once

#include "interp/tile/Rearrange.h"

#include "llvm/ADT/BitVector.h"

namespace tilecheck {

/// The buffer that a Reinterpret lays over the bytes of an allocation. The default is the
/// allocation's own.
struct Alias {
  Label reinterpret = 0;
  /// The address of its first element.
  uint32_t origin = 0;

  auto operator<=>(const Alias &) const = default;
};

struct OnChipView {
  /// The instruction that allocates.
  Label allocation = 0;
  /// With no stride below 1, and no more axes than it needs.
  View walk;
  /// The buffer whose elements it walks over.
  Alias alias;

  /// To and from a tile of `viewType()`.
  Tile toTile() const;
  static OnChipView fromTile(const Tile &tile);
};

/// The walk over the elements of an allocation of `count`.
View wholeWalk(size_t count);

/// One more than the last element of `walk`.
int64_t endOf(const View &walk);

/// The walk over `selection` at `offsets`, which lies in bounds. None if that takes more than
/// `maxViewAxes` axes, or cuts across the runs of `walk`.
std::optional<View> subWalk(const View &walk, const Selection &selection,
                            llvm::ArrayRef<int64_t> offsets);

/// Calls `visit(lane, element)` for each lane of `walk`, in order.
template <typename Visit>
void forEachElement(const View &walk, Visit visit) {
  size_t lane = 0;
  walk.forEachRun([&](int64_t first, size_t length, int64_t stride) {
    for (size_t index = 0; index < length; ++index)
      visit(lane++, first + static_cast<int64_t>(index) * stride);
  });
}

/// For each lane of `walk`, whether `other` has its element. Empty if it has none of them.
llvm::BitVector sharedLanes(const View &walk, const View &other);

} // namespace tilecheck
