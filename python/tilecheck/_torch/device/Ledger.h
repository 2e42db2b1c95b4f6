// Which bytes of the device's allocations nothing has written yet.
#pragma once

#include "WrittenBits.h"

#include <cstdlib>
#include <memory>

namespace tilecheck::device {

/// It lives as long as its allocation does, and launches mark what they store in it.
struct Ledger {
  /// Nothing is written.
  Ledger(uint64_t size, const char *site)
      : written{static_cast<uint8_t *>(std::calloc(WrittenBits::sizeFor(size), 1))}, size(size),
        firstUnwritten(written ? 0 : size), site(site) {}
  ~Ledger() { std::free(written.bits); }
  Ledger(const Ledger &) = delete;
  Ledger &operator=(const Ledger &) = delete;

  /// Over the life of an allocation, this looks at each bit once.
  bool isComplete() {
    return (firstUnwritten = written.findUnwritten(firstUnwritten, size)) == size;
  }

  void markWritten(uint64_t offset, uint64_t count) {
    if (count == size)
      firstUnwritten = size;
    else
      written.set(offset, count, true);
  }
  void markUnwritten(uint64_t offset, uint64_t count) {
    if (!written)
      return;
    if (firstUnwritten == size)
      written.set(0, size, true);
    written.set(offset, count, false);
    firstUnwritten = std::min(firstUnwritten, offset);
  }

  /// Once `firstUnwritten` is at the end, the bits are no longer kept.
  WrittenBits written;
  uint64_t size, firstUnwritten;
  /// Where the unwritten bytes were allocated.
  const char *site;
};

} // namespace tilecheck::device
