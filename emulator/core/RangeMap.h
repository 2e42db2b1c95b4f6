// A number for each byte of an address space, kept as coarsely as the ranges that it was set in.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

namespace tilecheck::emulator {

class RangeMap {
public:
  /// Neighbouring bytes. It is valid until the map is used again.
  struct Piece {
    std::span<uint32_t> granules;
    /// Each number is for `1 << shift` bytes.
    unsigned shift = 0;

    uint32_t bytes() const { return granules.size() << shift; }
    uint32_t number() const { return granules.front(); }
    void set(uint32_t number) const { std::ranges::fill(granules, number); }
    /// As far as it has its first number.
    Piece uniform() const {
      size_t count = 1;
      while (count < granules.size() && granules[count] == number())
        ++count;
      return {granules.first(count), shift};
    }
  };

  /// Gives each byte 0.
  void clear() {
    directory.clear();
    used = granuleCount = 0;
  }

  /// The granules of one page, for many accesses. It is valid until the map is used otherwise. An
  /// empty one has only addresses that no memory has.
  struct PageView {
    uint32_t *granules = nullptr;
    uint64_t start = 0;
    unsigned shift = 0;

    bool has(uint64_t address) const { return address - start < pageBytes; }
    /// Those that make up `size` bytes at an address that it has. None if no granules of it do.
    std::span<uint32_t> granulesAt(uint64_t address, uint32_t size) const {
      auto offset = static_cast<uint32_t>(address - start);
      if (((offset | size) & ((1U << shift) - 1)) != 0 || size > pageBytes - offset)
        return {};
      return {granules + (offset >> shift), size >> shift};
    }
  };
  PageView viewOf(uint64_t address) {
    Page &page = pageOf(address);
    return {page.granules.data(), address - address % pageBytes, page.shift};
  }

  /// The first piece of the `size` bytes at `address`, which are at least one.
  Piece pieceAt(uint64_t address, uint64_t size) {
    Page &page = pageOf(address);
    uint32_t start = address % pageBytes;
    uint32_t bytes = std::min<uint64_t>(size, pageBytes - start);
    if (unsigned shift = std::countr_zero(start | bytes); shift < page.shift)
      refine(page, shift);
    return {{&page.granules[start >> page.shift], bytes >> page.shift}, page.shift};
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

  struct Page {
    /// One number for each `1 << shift` bytes.
    llvm::SmallVector<uint32_t, 4> granules;
    unsigned shift = 0;
    uint64_t number = 0;
  };

  Page &pageOf(uint64_t address) {
    uint64_t number = address >> pageBits;
    uint32_t &index = recent[number % recent.size()];
    if (index >= used || pages[index].number != number)
      index = findPage(number);
    return pages[index];
  }
  uint32_t findPage(uint64_t number);
  void refine(Page &page, unsigned shift);

  /// The pages from `used` on only keep their memory.
  std::vector<Page> pages;
  uint32_t used = 0;
  size_t granuleCount = 0;
  llvm::DenseMap<uint64_t, uint32_t> directory;
  /// By the low bits of its number, the index of a page that may be the one wanted.
  std::array<uint32_t, 256> recent{};
};

} // namespace tilecheck::emulator
