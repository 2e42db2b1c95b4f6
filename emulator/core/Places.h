// Where the lanes of a warp touch memory, and the moving of their bytes.
#pragma once

#include "emulator/core/Row.h"

#include <cstddef>

namespace tilecheck::emulator {

class AccessHistory;

/// A state space. Those that are not named here have generic addresses. Shared is the block's own
/// part of Cluster, with the same addresses. Tensor memory has only places.
enum class Space : uint8_t { Generic, Global, Shared, Cluster, Local, Tensor };

constexpr bool isShared(Space space) { return space == Space::Shared || space == Space::Cluster; }

/// Where the generic address space shows the other spaces. Global allocations lie below.
namespace window {
inline constexpr uint64_t size = uint64_t{1} << 32;
inline constexpr uint64_t shared = uint64_t{0x7f} << 56;
inline constexpr uint64_t local = shared + size;
/// The kernel's parameters, and then the module's variables.
inline constexpr uint64_t statics = local + size;
/// No generic address reaches tensor memory, but its places have such addresses too.
inline constexpr uint64_t tensor = statics + size;

/// From this bit on, an address in shared memory has the rank of its block. Compilers rely on that.
inline constexpr unsigned rankShift = 24;
constexpr uint32_t rankOf(uint32_t address) { return address >> rankShift; }
constexpr uint32_t inBlock(uint32_t address, uint32_t rank) {
  return address % (1U << rankShift) | rank << rankShift;
}
} // namespace window

/// One for each lane.
struct Addresses {
  Space space;
  Row low;
  Row high;

  uint64_t operator[](unsigned lane) const { return uint64_t{high[lane]} << 32 | low[lane]; }
};

/// Bytes that were found to lie within their allocation or variable.
struct Place {
  std::byte *bytes = nullptr;
  /// The generic one.
  uint64_t address = 0;
  /// Null where no race is looked for.
  AccessHistory *history = nullptr;
  /// Never Generic or Cluster.
  Space space = Space::Global;
  bool isReadOnly = false;

  Place operator+(int64_t offset) const {
    return {bytes + offset, address + offset, history, space, isReadOnly};
  }
};

/// The bytes of each lane of an access, one lane after the other.
struct LaneBytes {
  static constexpr unsigned maxPerLane = 64;

  std::array<Row, maxPerLane / sizeof(uint32_t)> rows;

  std::byte *data() { return reinterpret_cast<std::byte *>(rows.data()); }
  const std::byte *data() const { return reinterpret_cast<const std::byte *>(rows.data()); }
};

/// The places of some lanes, in one allocation or variable.
struct Places {
  /// From `origin`. Those of other lanes mean nothing.
  Row offsets;
  Place origin;
  /// The bytes of a lane.
  uint32_t size;
  uint32_t lanes;
  /// The lanes that start where the one before them ends, and some that start where it does.
  uint32_t followers;
  uint32_t repeaters;
  /// Whether all have the same place.
  bool isUniform;

  /// Takes the candidates that are aligned, and start at most `before` bytes before the first of
  /// them and `after` bytes after it. `origin` is to be the lowest such place.
  void findLanes(const Addresses &addresses, uint32_t candidates, uint32_t before, uint32_t after,
                 uint32_t alignment);

  Place operator[](unsigned lane) const { return origin + offsets[lane]; }
  /// The rows of `LaneBytes` that the lanes' bytes fill.
  uint32_t rowCount() const { return (size + 3) / 4; }
  /// Leaves out the other lanes.
  void keep(uint32_t kept) {
    lanes &= kept;
    followers &= lanes & lanes << 1;
    repeaters &= lanes & lanes << 1;
  }

  /// The first lanes of the stretches in which lanes follow each other, and the bytes of one.
  Lanes stretches() const { return Lanes(lanes & ~followers); }
  uint32_t bytesFrom(unsigned lane) const {
    return size * (1 + std::countr_one(followers >> lane >> 1));
  }
  /// Of the lanes at each place, the one for which `lane ^ flipped` is highest.
  uint32_t lastAtEachPlace(unsigned flipped) const;

  /// These leave the bytes of other lanes as they are. `stride` is the room for a lane in `bytes`.
  void load(std::byte *bytes, uint32_t stride) const;
  void store(const std::byte *bytes) const;
  /// The bytes of the lanes: memory itself if they lie so there, and else a copy in `spare`.
  const std::byte *view(LaneBytes &spare) const {
    if (followers == allLanes - 1)
      return (*this)[0].bytes;
    load(spare.data(), size);
    return spare.data();
  }
};

/// From `size` bytes for each lane to a row for each word of them, and back. `size` is a power
/// of 2.
void splitIntoWords(const std::byte *bytes, uint32_t size, Row *words);
void joinWords(const Row *words, uint32_t size, LaneBytes &bytes);

} // namespace tilecheck::emulator
