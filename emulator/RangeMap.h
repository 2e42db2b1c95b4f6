// A number for each byte of an address space, kept as coarsely as the ranges that it was set in.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

namespace tilecheck::emulator {

class RangeMap {
public:
  /// Neighbouring bytes with one number. It is valid until the map is used again.
  struct Piece {
    std::span<uint32_t> granules;
    uint32_t bytes = 0;

    uint32_t number() const { return granules.front(); }
    void set(uint32_t number) const {
      if (granules.size() == 1)
        granules.front() = number;
      else
        std::ranges::fill(granules, number);
    }
  };

  /// Gives each byte 0.
  void clear() {
    if (used != 0)
      directory.clear();
    used = granuleCount = 0;
    currentNumber = noPage;
  }

  /// The first piece of the `size` bytes at `address`, which are at least one.
  Piece pieceAt(uint64_t address, uint64_t size) {
    if (address >> pageBits != currentNumber)
      turnTo(address >> pageBits);
    Page &page = pages[current];
    uint32_t start = address % pageBytes;
    uint32_t bytes = std::min<uint64_t>(size, pageBytes - start);
    if (unsigned shift = std::countr_zero(start | bytes); shift < page.shift)
      refine(page, shift);
    uint32_t *first = &page.granules[start >> page.shift];
    uint32_t count = 1;
    while (count < bytes >> page.shift && first[count] == *first)
      ++count;
    return {{first, count}, count << page.shift};
  }

  /// How many numbers it holds.
  size_t size() const { return granuleCount; }
  template <typename Visit>
  void forEachNumber(Visit visit) {
    for (Page &page : std::span(pages).first(used))
      for (uint32_t &number : page.granules)
        visit(number);
  }

private:
  static constexpr unsigned pageBits = 10;
  static constexpr uint32_t pageBytes = 1 << pageBits;
  static constexpr uint64_t noPage = ~uint64_t{0};

  struct Page {
    /// One number for each `1 << shift` bytes.
    llvm::SmallVector<uint32_t, 4> granules;
    unsigned shift = 0;
  };

  void turnTo(uint64_t number);
  void refine(Page &page, unsigned shift);

  /// The pages from `used` on only keep their memory.
  std::vector<Page> pages;
  uint32_t used = 0;
  size_t granuleCount = 0;
  llvm::DenseMap<uint64_t, uint32_t> directory;
  /// The page that was used last, and its index.
  uint64_t currentNumber = noPage;
  uint32_t current = 0;
};

} // namespace tilecheck::emulator
