// The terms of the running totals in a buffer, by granule.
#pragma once

#include "interp/range/Sum.h"

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <memory>

namespace tilecheck {

class Totals {
public:
  bool empty() const { return blocks.empty(); }

  PackedFloat *find(uint64_t granule) const {
    Block *block = blockOf(granule);
    return block && block->used >> granule % blockSize & 1 ? &block->totals[granule % blockSize]
                                                           : nullptr;
  }

  void set(uint64_t granule, const PackedFloat &total) {
    Block *block = blockOf(granule);
    if (!block)
      block = lastBlock = (blocks[granule / blockSize] = std::make_unique<Block>()).get();
    block->used |= 1U << granule % blockSize;
    block->totals[granule % blockSize] = total;
  }

  void erase(uint64_t begin, uint64_t end) {
    for (uint64_t count = 0; !empty() && begin < end; begin += count) {
      count = std::min(end - begin, blockSize - begin % blockSize);
      if (Block *block = blockOf(begin))
        block->used &= ~(~0U >> (blockSize - count) << begin % blockSize);
    }
  }

private:
  static constexpr uint64_t blockSize = 32;
  struct Block {
    uint32_t used = 0;
    std::array<PackedFloat, blockSize> totals;
  };

  /// Neighbouring lanes look one block up.
  Block *blockOf(uint64_t granule) const {
    if (std::exchange(lastNumber, granule / blockSize) != granule / blockSize) {
      auto found = blocks.find(lastNumber);
      lastBlock = found == blocks.end() ? nullptr : found->second.get();
    }
    return lastBlock;
  }

  llvm::DenseMap<uint64_t, std::unique_ptr<Block>> blocks;
  mutable uint64_t lastNumber = 0;
  mutable Block *lastBlock = nullptr;
};

} // namespace tilecheck
