// The active lanes of an access whose places are certain, as stretches.
#pragma once

#include "interp/engine/Frame.h"
#include "interp/tile/Affine.h"

namespace tilecheck {

class Lanes {
public:
  /// Nothing unless every active lane has one certain place, in the bounds of one buffer.
  static std::optional<Lanes> of(Frame &frame, const Instruction &instruction);

  Footprint footprint() const { return {buffer, type, {space.as<Stretch>(), stretchCount}}; }
  /// The taints of the active lanes of a dense tile.
  Taints activeTaints(const Tile &tile) const;
  /// Whether the places plainly ascend, so that no two lanes share one.
  bool areAscending() const;

  const Shape &shape;
  /// The lanes that are walked over. A load leaves out dimensions along which nothing changes.
  Dimensions varying;
  size_t count;
  /// Dense. Missing if every lane is active.
  Storage mask;

private:
  Lanes(Frame &frame, const Instruction &instruction, uint32_t buffer);

  /// Calls `visit(first, length)` for each run of active lanes from `begin` to `end`.
  template <typename Visit>
  void forEachActive(size_t begin, size_t end, Visit visit) const;
  bool takeMask(const Tile &tile);
  bool holds(uint64_t address) const {
    return memory.holds(buffer, static_cast<int64_t>(address), size);
  }
  void add(uint64_t address, uint64_t stride, size_t lane, size_t length);
  bool follow(const Affine &form);
  bool follow(const Tile &pointer);

  const Memory &memory;
  uint32_t buffer;
  Scalar type;
  uint64_t size = byteWidth(type);
  bool mayLeaveOut;
  Storage space;
  size_t stretchCount = 0;
};

} // namespace tilecheck
