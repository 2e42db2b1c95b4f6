// The places in one buffer that the active lanes of an access go to, all of them in bounds.
#pragma once

#include "interp/memory/Memory.h"
#include "interp/plan/Attributes.h"

#include "llvm/ADT/ArrayRef.h"

namespace tilecheck {

/// Neighbouring lanes at evenly spaced places.
struct Stretch {
  /// In bytes, as the stride is.
  uint64_t offset;
  int64_t stride;
  uint32_t lane;
  uint32_t length;

  uint64_t offsetOf(size_t index) const { return offset + index * stride; }
  bool operator==(const Stretch &) const = default;
};

/// In each function, `packed` holds lanes as memory would.
struct Footprint {
  uint32_t buffer = 0;
  /// The type in memory, where an i1 is an i8.
  Scalar type = Scalar::I8;
  /// In the order of the lanes.
  llvm::ArrayRef<Stretch> stretches;
  /// Whether `packed` has only the active lanes, and not all those of the tile.
  bool isCompact = false;

  // These three take memory that is laid out as the buffer is.
  void gather(const std::byte *base, std::byte *packed) const;
  void scatter(std::byte *base, const std::byte *packed) const;
  /// Gives whether that memory has changed.
  bool combine(std::byte *base, AtomicKind kind, const std::byte *packed) const;

  void load(const Memory &memory, std::byte *packed) const {
    gather(memory.at({buffer, 0}), packed);
  }
  /// For a format that has infinities.
  bool holdsFiniteFloats(const Memory &memory) const;
  void store(Memory &memory, const std::byte *packed) const;
  /// An atomic read-modify-write whose result is dropped, of places that have been written.
  void update(Memory &memory, AtomicKind kind, const std::byte *packed) const;

  /// Calls `visit(stretch, position)` with the position in `packed` of each stretch's first lane.
  template <typename Visit>
  void forEachStretch(Visit visit) const {
    size_t active = 0;
    for (const Stretch &stretch : stretches) {
      visit(stretch, isCompact ? active : stretch.lane);
      active += stretch.length;
    }
  }

  /// Calls `visit(first, position, width)` for each *panel*: `width` stretches of which each lies
  /// one element past the one before, as the rows of a transposed tile do. They have no place in
  /// common, and their lanes follow each other in `packed`.
  template <typename Visit>
  void forEachPanel(Visit visit) const {
    int64_t size = byteWidth(type);
    for (size_t index = 0, active = 0; index < stretches.size();) {
      Stretch first = stretches[index];
      uint32_t width = 1;
      while (first.stride > width * size && index + width < stretches.size() &&
             stretches[index + width] == Stretch{first.offset + width * size, first.stride,
                                                 first.lane + width * first.length, first.length})
        ++width;
      visit(first, isCompact ? active : first.lane, width);
      index += width;
      active += size_t{width} * first.length;
    }
  }

  /// Calls `visit(offset, bytes)` for the places, in few ranges and in any order.
  template <typename Visit>
  void forEachRange(Visit visit) const {
    size_t size = byteWidth(type);
    forEachPanel([&](const Stretch &first, size_t, size_t width) {
      if (first.stride == static_cast<int64_t>(size))
        return visit(first.offset, first.length * size);
      for (size_t index = 0; index < first.length; ++index)
        visit(first.offsetOf(index), width * size);
    });
  }

  /// Calls `visit(offset, position, length)` for lanes whose places touch.
  template <typename Visit>
  void forEachRun(Visit visit) const {
    forEachStretch([&](const Stretch &stretch, size_t position) {
      size_t length = stretch.stride == int64_t{byteWidth(type)} ? stretch.length : 1;
      for (size_t index = 0; index < stretch.length; index += length)
        visit(stretch.offsetOf(index), position + index, length);
    });
  }
};

} // namespace tilecheck
