// The places in one buffer that the active lanes of an access go to, all of them in bounds.
#pragma once

#include "interp/memory/Memory.h"
#include "interp/plan/Opcode.h"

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

/// In each function, `packed` holds every lane of the tile as memory would.
struct Footprint {
  uint32_t buffer = 0;
  /// The type in memory, where an i1 is an i8.
  Scalar type = Scalar::I8;
  /// In the order of the lanes.
  llvm::ArrayRef<Stretch> stretches;

  void load(const Memory &memory, std::byte *packed) const;
  void store(Memory &memory, const std::byte *packed) const;
  /// An atomic read-modify-write whose result is dropped.
  void update(Memory &memory, AtomicKind kind, const std::byte *packed) const;

  /// Calls `visit(offset, lane, length)` for lanes whose places touch, until it gives false.
  template <typename Visit>
  bool allRuns(Visit visit) const {
    for (const Stretch &stretch : stretches) {
      size_t length = stretch.stride == int64_t{byteWidth(type)} ? stretch.length : 1;
      for (size_t index = 0; index < stretch.length; index += length)
        if (!visit(stretch.offsetOf(index), stretch.lane + index, length))
          return false;
    }
    return true;
  }
};

} // namespace tilecheck
