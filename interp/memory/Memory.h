// A launch's buffers, at addresses so far apart that an address tells its buffer.
#pragma once

#include "case/Launch.h"
#include "interp/memory/Backup.h"
#include "interp/plan/Attributes.h"

#include <bit>
#include <optional>

namespace tilecheck {

struct Place {
  uint32_t buffer = 0;
  /// In bytes. An access has been checked before it gets a place.
  uint64_t offset = 0;
};

class Memory {
public:
  explicit Memory(std::vector<Buffer> &buffers)
      : buffers(buffers), traits(buffers.size()), wasStored(buffers.size()) {}

  /// Each buffer lies in the middle of its own window. The first window holds the null pointer.
  static constexpr int64_t baseOf(uint32_t buffer) {
    return (int64_t{buffer} * 2 + 3) << (windowBits - 1);
  }
  static constexpr int64_t windowOf(int64_t address) { return (address >> windowBits) - 1; }
  static constexpr int64_t addressOf(Place place) { return baseOf(place.buffer) + place.offset; }
  /// The place of an address that lies in a buffer.
  static constexpr Place placeOf(int64_t address) {
    auto buffer = static_cast<uint32_t>(windowOf(address));
    return {buffer, static_cast<uint64_t>(address - baseOf(buffer))};
  }

  size_t bufferCount() const { return buffers.size(); }
  const Buffer &buffer(uint32_t index) const { return buffers[index]; }
  std::byte *at(Place place) const { return buffers[place.buffer].bytes.data() + place.offset; }
  uint64_t readBits(Place place, size_t size) const;

  /// Whether the `size` bytes at `address` are aligned and lie in `buffer`.
  bool holds(uint32_t buffer, int64_t address, size_t size) const {
    uint64_t offset = static_cast<uint64_t>(address) - baseOf(buffer);
    size_t length = buffers[buffer].bytes.size();
    return offset < length && size <= length - offset && !(offset & (size - 1));
  }

  /// The accesses of the kernel that may reach a buffer.
  struct Traits {
    /// The sizes of the smallest and of the largest.
    size_t granule = 8, widest = 0;
    bool isLoaded = false;
    bool isStored = false;
    /// By an atomic whose result is dropped.
    bool isUpdated = false;
    /// By an atomic or a volatile load whose result is used.
    bool isPolled = false;
    /// A bit for each `AtomicKind` among the updates.
    uint16_t updateKinds = 0;

    bool isUpdatedWith(AtomicKind kind) const { return updateKinds >> static_cast<int>(kind) & 1; }
    bool updatesCommute() const {
      return std::popcount(updateKinds) <= 1 && !isUpdatedWith(AtomicKind::Swap);
    }
    /// Atomics commute if this gives the same for them, other than Swap. Triton takes the maximum
    /// of floats as `max` of the bits of those without a sign and `umin` of the others, so such
    /// atomics count as FMax, and those of the minimum as FMin. `least` and `most` bound the
    /// operand.
    AtomicKind commutingKind(AtomicKind kind, int64_t least, int64_t most) const;
    bool mayBeWritten() const { return isStored || isUpdated; }
    bool isOnlyUpdated() const { return !isLoaded && !isStored; }
    bool hasOneWidth() const { return granule >= widest; }
  };

  /// Notes that the kernel has an access with these traits, which may reach `buffer`.
  void expectAccess(uint32_t buffer, const Traits &access);
  const Traits &traitsOf(uint32_t buffer) const { return traits[buffer]; }
  bool mayBeWritten(uint32_t buffer) const { return traits[buffer].mayBeWritten(); }

  /// The size of the smallest access to `buffer`: the unit in which it is tracked.
  size_t granule(uint32_t buffer) const { return traits[buffer].granule; }
  int granuleShift(uint32_t buffer) const { return std::countr_zero(granule(buffer)); }
  uint64_t granuleAt(Place place) const { return place.offset >> granuleShift(place.buffer); }
  size_t granuleCount(uint32_t buffer) const {
    return granuleAt({buffer, buffers[buffer].bytes.size()});
  }

  /// Call it before these bytes change.
  void noteChange(Place place, size_t size) {
    wasStored[place.buffer] = true;
    if (backup)
      backup->save(place.buffer, place.offset, size);
  }
  /// The same for bytes that may not have been written before.
  void noteStore(Place place, size_t size) {
    noteChange(place, size);
    if (WrittenBits written = buffers[place.buffer].written)
      written.set(place.offset, size, true);
  }
  bool isUnwritten(Place place, size_t size) const {
    return buffers[place.buffer].written.hasUnwritten(place.offset, size);
  }
  const std::vector<bool> &storedBuffers() const { return wasStored; }
  /// Gives the buffers that may be written memory of their own, where they shared another's.
  void copyWritten();
  /// The same memory for another thread. This one may be storing meanwhile.
  Memory forAnotherThread() const;
  /// Notes which buffers that one has stored to.
  void noteStoresOf(const Memory &other);

  /// Grows whenever memory may have changed, so that a waiting program knows when to look again.
  uint64_t version = 0;
  /// If set, it gets what stores overwrite.
  Backup *backup = nullptr;
  /// Whether stores are dropped, for a run in which nothing loads what was stored.
  bool isFrozen = false;

private:
  static constexpr int windowBits = 44;

  std::vector<Buffer> &buffers;
  std::vector<Traits> traits;
  std::vector<bool> wasStored;
};

} // namespace tilecheck
