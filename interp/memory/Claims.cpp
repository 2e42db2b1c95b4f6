#include "interp/memory/Claims.h"

#include "interp/memory/SparseBits.h"

#include "llvm/Support/xxhash.h"

#include <thread>

namespace tilecheck {
namespace {

/// Its upper bits mix all those of `number`.
constexpr uint64_t spread(uint64_t number) { return number * 0x9e3779b97f4a7c15; }

uint64_t bitsOf(const auto &plane, uint64_t word) { return plane ? plane.get()[word] : 0; }

/// Gives those of the bits that were set before.
uint64_t setBits(const auto &plane, uint64_t word, uint64_t mask) {
  uint64_t &bits = plane.get()[word];
  uint64_t again = bits & mask;
  // A word that all threads come to is better not written.
  if (again != mask)
    bits |= mask;
  return again;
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
    auto planeIf = [words = memory.granuleCount(buffer) / 64 + 1](bool isSet) {
      void *zeros = isSet ? std::calloc(words, sizeof(uint64_t)) : nullptr;
      if (isSet && !zeros)
        throw std::bad_alloc();
      return Plane(static_cast<uint64_t *>(zeros));
    };
    planes = {planeIf(traits.isStored), planeIf(traits.isUpdated), planeIf(traits.isLoaded),
              planeIf(traits.isLoaded)};
  }
}

void Claims::startProgram() {
  loads.clear();
  own.clear();
}

/// Holds one lock at a time, so that a whole row of words costs one atomic instruction.
class Claims::Guard {
public:
  Guard(ClaimTable &table, uint32_t buffer) : table(table), buffer(buffer) {}
  Guard(const Guard &) = delete;
  ~Guard() { release(); }

  void cover(uint64_t word) {
    constexpr uint64_t wordsPerLock = 64;
    if (uint64_t wanted = word / wordsPerLock; wanted != stretch) [[unlikely]]
      acquire(wanted);
  }

private:
  void acquire(uint64_t wanted) {
    release();
    stretch = wanted;
    held = &table.locks[spread(uint64_t{buffer} << 40 | stretch) >> (64 - ClaimTable::lockBits)];
    constexpr unsigned spins = 1000;
    while (held->isHeld.exchange(true, std::memory_order_acquire))
      for (unsigned count = 0; held->isHeld.load(std::memory_order_relaxed); ++count)
        if (count > spins)
          std::this_thread::yield();
  }

  void release() {
    if (held)
      held->isHeld.store(false, std::memory_order_release);
  }

  ClaimTable &table;
  uint32_t buffer;
  uint64_t stretch = ~uint64_t{0};
  ClaimTable::Lock *held = nullptr;
};

template <typename Claim>
[[gnu::flatten]] bool Claims::claimWords(const Footprint &footprint, Claim claimGuarded) {
  int shift = memory.granuleShift(footprint.buffer);
  uint64_t conflicts = 0;
  Guard guard(table, footprint.buffer);
  auto claim = [&](uint64_t word, uint64_t mask) {
    guard.cover(word);
    return claimGuarded(word, mask);
  };
  footprint.forEachRange([&](uint64_t offset, size_t size) {
    forEachWord(offset >> shift, (offset + size) >> shift, [&](uint64_t word, auto mask) {
      if (!~mask) {
        conflicts |= claim(word, mask);
        return;
      }
      PendingWord &slot = pending[spread(word) >> (64 - pendingBits)];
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
  return !planes.updated || claimWords(footprint, [&](uint64_t word, uint64_t mask) {
    setBits(planes.updated, word, mask);
    return mask & (bitsOf(planes.read, word) | bitsOf(planes.written, word));
  });
}

} // namespace tilecheck
