// A launch's buffers, at addresses so far apart that an address tells its buffer.
#pragma once

#include "case/Launch.h"
#include "interp/memory/Backup.h"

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

  struct Access {
    size_t size = 0;
    bool isWrite = false;
    bool isAtomic = false;
    bool isResultUsed = false;
  };

  /// Notes that the kernel has such an access, which may reach `buffer`.
  void expectAccess(uint32_t buffer, Access access);
  bool mayBePolled(uint32_t buffer) const { return traits[buffer].mayBePolled; }
  /// Whether only atomics whose results are dropped can reach it.
  bool isOnlyUpdated(uint32_t buffer) const { return traits[buffer].isOnlyUpdated; }
  bool mayBeWritten(uint32_t buffer) const { return traits[buffer].mayBeWritten; }
  bool mayBeRead(uint32_t buffer) const { return traits[buffer].mayBeRead; }
  /// The size of the smallest access to `buffer`: the unit in which it is tracked.
  size_t granule(uint32_t buffer) const { return traits[buffer].granule; }

  /// Call it before these bytes change.
  void noteStore(Place place, size_t size) {
    wasStored[place.buffer] = true;
    if (backup)
      backup->save(place.buffer, place.offset, size);
    if (WrittenBits written = buffers[place.buffer].written)
      written.set(place.offset, size, true);
  }
  bool isUnwritten(Place place, size_t size) const {
    return buffers[place.buffer].written.hasUnwritten(place.offset, size);
  }
  const std::vector<bool> &storedBuffers() const { return wasStored; }
  /// The same buffers and expected accesses. Another thread may be storing meanwhile.
  Memory withoutStores() const;

  /// Grows whenever memory may have changed, so that a waiting program knows when to look again.
  uint64_t version = 0;
  /// If set, it gets what stores overwrite.
  Backup *backup = nullptr;

private:
  static constexpr int windowBits = 44;

  struct Traits {
    size_t granule = 8;
    bool mayBeWritten = false;
    bool mayBeRead = false;
    bool mayBePolled = false;
    bool isOnlyUpdated = true;
  };

  std::vector<Buffer> &buffers;
  std::vector<Traits> traits;
  std::vector<bool> wasStored;
};

} // namespace tilecheck
