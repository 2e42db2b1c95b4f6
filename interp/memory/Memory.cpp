#include "interp/memory/Memory.h"

#include <algorithm>
#include <array>

namespace tilecheck {

uint64_t Memory::readBits(Place place, size_t size) const {
  return buffers[place.buffer].bitsAt(place.offset, size);
}

void Memory::expectAccess(uint32_t buffer, const Traits &access) {
  Traits &known = traits[buffer];
  known.granule = std::min(known.granule, access.granule);
  known.widest = std::max(known.widest, access.widest);
  known.isLoaded |= access.isLoaded;
  known.isStored |= access.isStored;
  known.isUpdated |= access.isUpdated;
  known.isPolled |= access.isPolled;
  known.updateKinds |= access.updateKinds;
}

AtomicKind Memory::Traits::commutingKind(AtomicKind kind, int64_t least, int64_t most) const {
  using enum AtomicKind;
  // Real atomics on floats treat NaNs otherwise.
  if (isPolled || !hasOneWidth() || isUpdatedWith(FMax) || isUpdatedWith(FMin))
    return kind;
  for (auto [plain, negative, both] : {std::array{Max, UMin, FMax}, std::array{Min, UMax, FMin}})
    if (isUpdatedWith(plain) && isUpdatedWith(negative) &&
        ((kind == plain && least >= 0) || (kind == negative && most < 0)))
      return both;
  return kind;
}

void Memory::copyWritten() {
  for (uint32_t buffer = 0; buffer < bufferCount(); ++buffer)
    if (mayBeWritten(buffer))
      buffers[buffer].bytes = Bytes(buffers[buffer].bytes);
}

Memory Memory::forAnotherThread() const {
  Memory memory(buffers);
  memory.traits = traits;
  memory.backup = backup;
  memory.isFrozen = isFrozen;
  return memory;
}

void Memory::noteStoresOf(const Memory &other) {
  for (size_t buffer = 0; buffer < wasStored.size(); ++buffer)
    wasStored[buffer] = wasStored[buffer] || other.wasStored[buffer];
}

} // namespace tilecheck
