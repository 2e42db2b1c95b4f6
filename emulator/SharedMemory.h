// A block's shared memory, with who has touched each byte, so that races show under any schedule.
#pragma once

#include "emulator/Clock.h"

#include <optional>
#include <span>
#include <vector>

namespace tilecheck::emulator {

struct Access {
  /// Atomics and strong stores are updates, and strong loads are polls. None of those race with
  /// each other.
  enum class Kind : uint8_t { Read, Poll, Write, Update };

  static bool reads(Kind kind) { return kind == Kind::Read || kind == Kind::Poll; }

  Kind kind = Kind::Read;
  bool isAsynchronous = false;
  uint16_t warp = 0;
  uint32_t instruction = 0;
  /// What a warp must have seen to know that the access is over.
  Moment end;
};

struct Conflict {
  Access earlier;
  uint32_t offset = 0;
};

class SharedMemory {
public:
  /// Forgets all accesses, and fills `size` bytes with garbage.
  void reset(size_t size);

  std::span<std::byte> bytes() { return contents; }

  /// The `touch`es that follow are parts of `access`, by a warp that has seen `clock`.
  void begin(const Access &access, const Clock &clock);

  /// Notes an access, before it is made. `written` has the new bytes of a write, if they are known.
  /// Writing the value that a byte already has races with nothing.
  std::optional<Conflict> touch(uint32_t offset, uint32_t size, const std::byte *written = nullptr);

private:
  /// The accesses that a later one could race with. All its writes wrote the same value. Bytes with
  /// the same past share one.
  struct History {
    llvm::SmallVector<Access, 4> accesses;
    /// What the access in hand has made of it: in general, and if it leaves the value as it is.
    std::array<uint32_t, 2> successors{};
    uint64_t successorsOf = 0;
  };

  const Access *findRival(const History &history) const;
  History extend(const History &history, bool repeatsValue) const;
  void collectGarbage();

  std::vector<std::byte> contents;
  /// For each byte, an index into `histories`. 0 is the empty history.
  std::vector<uint32_t> pasts;
  std::vector<History> histories;
  size_t collectAt = 0;
  uint64_t accessCount = 0;
  Access current;
  const Clock *seen = nullptr;
};

} // namespace tilecheck::emulator
