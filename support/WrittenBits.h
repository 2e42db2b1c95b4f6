// Which bytes of an allocation something has written. PyTorch's device compiles this file too, so
// it includes only the standard library.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace tilecheck {

/// One bit for each byte, in memory that it does not own. Fresh pages stand for unwritten bytes.
struct WrittenBits {
  /// Null if every byte counts as written.
  uint8_t *bits = nullptr;

  static constexpr uint64_t sizeFor(uint64_t bytes) { return (bytes + 7) / 8; }

  explicit operator bool() const { return bits != nullptr; }

  /// The bits of the eight bytes that `offset` is one of.
  uint8_t bitsAround(uint64_t offset) const {
    return __atomic_load_n(bits + offset / 8, __ATOMIC_RELAXED);
  }

  void set(uint64_t offset, uint64_t size, bool isWritten) const {
    for (uint64_t end = offset + size; offset < end;) {
      if (uint64_t whole = offset % 8 ? 0 : (end - offset) / 8) {
        std::memset(bits + offset / 8, isWritten ? 0xff : 0, whole);
        offset += 8 * whole;
        continue;
      }
      uint64_t count = std::min(end - offset, 8 - offset % 8);
      unsigned mask = ((1U << count) - 1) << offset % 8;
      // Another thread may have the other bytes of these eight.
      if (isWritten && (mask & ~bitsAround(offset)))
        __atomic_fetch_or(bits + offset / 8, mask, __ATOMIC_RELAXED);
      else if (!isWritten)
        __atomic_fetch_and(bits + offset / 8, ~mask, __ATOMIC_RELAXED);
      offset += count;
    }
  }

  /// The first byte from `offset` on that is unwritten, or `end`.
  uint64_t findUnwritten(uint64_t offset, uint64_t end) const {
    for (uint64_t word = 0; offset < end;) {
      if (offset % 8 == 0 && end - offset >= 64 &&
          (std::memcpy(&word, bits + offset / 8, 8), !~word))
        offset += 64;
      else if (unsigned missing = static_cast<uint8_t>(~bitsAround(offset)) >> offset % 8)
        return std::min(end, offset + __builtin_ctz(missing));
      else
        offset += 8 - offset % 8;
    }
    return end;
  }
  bool hasUnwritten(uint64_t offset, uint64_t size) const {
    return bits && findUnwritten(offset, offset + size) < offset + size;
  }
};

} // namespace tilecheck
