#include "interp/memory/Memory.h"

#include <algorithm>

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
  if (std::optional<AtomicKind> kind = access.updateKind)
    known.updateKind = known.updateKind.value_or(*kind) == *kind ? *kind : AtomicKind::Swap;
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
