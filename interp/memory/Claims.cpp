#include "interp/memory/Claims.h"

#include "interp/memory/SparseBits.h"

#include "llvm/Support/xxhash.h"

#include <atomic>

namespace tilecheck {
namespace {

// A thread sets its own plane before it looks at the others, all in one total order. So two claims
// of one granule cannot both miss the other.

std::atomic_ref<uint64_t> wordOf(Bytes &plane, uint64_t word) {
  return std::atomic_ref(reinterpret_cast<uint64_t *>(plane.data())[word]);
}

uint64_t bitsOf(Bytes &plane, uint64_t word) {
  return plane.empty() ? 0 : wordOf(plane, word).load();
}

/// Gives those of the bits that were set before.
uint64_t setBits(Bytes &plane, uint64_t word, uint64_t mask) {
  std::atomic_ref bits = wordOf(plane, word);
  // A word that all threads come to is better not written.
  uint64_t old = bits.load();
  while (mask & ~old && !bits.compare_exchange_weak(old, old | mask))
    ;
  return old & mask;
}

uint64_t hashOf(const Footprint &footprint) {
  llvm::ArrayRef bytes(reinterpret_cast<const uint8_t *>(footprint.stretches.data()),
                       footprint.stretches.size() * sizeof(Stretch));
  // The set reserves the largest numbers.
  return (llvm::xxh3_64bits(bytes) >> 1) ^ (footprint.buffer << 4 | byteWidth(footprint.type));
}

} // namespace

ClaimTable::ClaimTable(const Memory &memory) : buffers(memory.bufferCount()) {
  for (auto [buffer, planes] : llvm::enumerate(buffers)) {
    const Memory::Traits &traits = memory.traitsOf(buffer);
    if (!traits.mayBeWritten() || traits.isOnlyUpdated())
      continue;
    size_t size = (memory.granuleCount(buffer) / 64 + 1) * sizeof(uint64_t);
    planes = {Bytes(traits.isStored ? size : 0), Bytes(traits.isUpdated ? size : 0),
              Bytes(traits.isLoaded ? size : 0), Bytes(traits.isLoaded ? size : 0)};
  }
}

void Claims::startProgram() {
  loads.clear();
  own.clear();
}

template <typename Claim>
bool Claims::claimWords(const Footprint &footprint, Claim claim) {
  int shift = memory.granuleShift(footprint.buffer);
  uint64_t conflicts = 0;
  footprint.forEachRange([&](uint64_t offset, size_t size) {
    forEachWord(offset >> shift, (offset + size) >> shift, [&](uint64_t word, auto mask) {
      if (!~mask) {
        conflicts |= claim(word, mask);
        return;
      }
      PendingWord &slot = pending[word * 0x9e3779b97f4a7c15 >> (64 - pendingBits)];
      if (!slot.mask)
        pendingInUse.push_back(&slot);
      else if (slot.word != word || slot.mask & mask)
        conflicts |= claim(slot.word, std::exchange(slot.mask, 0));
      slot = {word, slot.mask | mask};
    });
  });
  for (PendingWord *slot : pendingInUse)
    conflicts |= claim(slot->word, std::exchange(slot->mask, 0));
  pendingInUse.clear();
  isVoid |= conflicts != 0;
  return !isVoid;
}

bool Claims::load(const Footprint &footprint, Readers readers) {
  ClaimTable::Planes &planes = table.buffers[footprint.buffer];
  bool isSpread = revisits == Revisits::SameLane && readers == Readers::Several;
  bool isRepeat =
      revisits == Revisits::SameLane && !isSpread && !loads.insert(hashOf(footprint)).second;
  return claimWords(footprint, [&](uint64_t word, uint64_t mask) {
    Own before{.read = isRepeat ? mask : 0};
    if (revisits == Revisits::Any) {
      Own &now = ownAt(footprint.buffer, word);
      before = now;
      now.read |= mask;
    }
    uint64_t again = setBits(planes.read, word, mask & ~before.read);
    if (again || isSpread)
      setBits(planes.readByMany, word, isSpread ? mask : again);
    return mask & ((bitsOf(planes.written, word) & ~before.written) | bitsOf(planes.updated, word));
  });
}

bool Claims::store(const Footprint &footprint) {
  ClaimTable::Planes &planes = table.buffers[footprint.buffer];
  bool wasLoaded = !loads.empty() && loads.contains(hashOf(footprint));
  return claimWords(footprint, [&](uint64_t word, uint64_t mask) {
    Own before{.read = wasLoaded ? mask : 0};
    if (revisits == Revisits::Any) {
      Own &now = ownAt(footprint.buffer, word);
      before = now;
      now.written |= mask;
    }
    uint64_t again = setBits(planes.written, word, mask & ~before.written);
    return again | (mask & ((bitsOf(planes.read, word) & ~before.read) |
                            bitsOf(planes.readByMany, word) | bitsOf(planes.updated, word)));
  });
}

bool Claims::update(const Footprint &footprint) {
  ClaimTable::Planes &planes = table.buffers[footprint.buffer];
  return planes.updated.empty() || claimWords(footprint, [&](uint64_t word, uint64_t mask) {
           setBits(planes.updated, word, mask);
           return mask & (bitsOf(planes.read, word) | bitsOf(planes.written, word));
         });
}

} // namespace tilecheck
