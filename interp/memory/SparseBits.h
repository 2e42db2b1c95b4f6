// Sets of numbers that come in ranges, as words of 64 bits.
#pragma once

#include "llvm/ADT/DenseMap.h"

#include <bit>

namespace tilecheck {

/// Calls `visit(word, mask)` with the bits from `begin` up to `end`.
template <typename Visit>
void forEachWord(uint64_t begin, uint64_t end, Visit visit) {
  for (uint64_t count = 0; begin < end; begin += count) {
    count = std::min(end - begin, 64 - begin % 64);
    visit(begin / 64, ~uint64_t{0} >> (64 - count) << begin % 64);
  }
}

class SparseBits {
public:
  size_t size() const { return count; }
  bool contains(uint64_t number) const { return words.lookup(number / 64) >> number % 64 & 1; }

  /// By the number of the word. None is 0.
  const llvm::DenseMap<uint64_t, uint64_t> &allWords() const { return words; }

  /// Gives whether any was new.
  bool insert(uint64_t begin, uint64_t end) {
    size_t before = count;
    forEachWord(begin, end, [&](uint64_t word, uint64_t mask) { insertBits(word, mask); });
    return count != before;
  }
  void insert(const SparseBits &other) {
    for (auto [word, bits] : other.words)
      insertBits(word, bits);
  }

  /// Calls `visit(first, last)` for ranges that make up its members from `begin` up to `end`.
  template <typename Visit>
  void forEachRange(uint64_t begin, uint64_t end, Visit visit) const {
    uint64_t first = 0, last = 0;
    forEachWord(begin, count ? end : begin, [&](uint64_t word, uint64_t mask) {
      for (uint64_t bits = words.lookup(word) & mask; bits; bits &= bits + (bits & -bits)) {
        int skipped = std::countr_zero(bits);
        if (word * 64 + skipped != last) {
          if (first < last)
            visit(first, last);
          first = last = word * 64 + skipped;
        }
        last += std::countr_one(bits >> skipped);
      }
    });
    if (first < last)
      visit(first, last);
  }

private:
  void insertBits(uint64_t word, uint64_t mask) {
    uint64_t &bits = words[word];
    count += mask & ~bits ? std::popcount(mask & ~bits) : 0;
    bits |= mask;
  }

  llvm::DenseMap<uint64_t, uint64_t> words;
  size_t count = 0;
};

} // namespace tilecheck
