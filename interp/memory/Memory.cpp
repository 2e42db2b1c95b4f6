#include "interp/memory/Memory.h"

#include <algorithm>

namespace tilecheck {

uint64_t Memory::readBits(Place place, size_t size) const {
  return buffers[place.buffer].bitsAt(place.offset, size);
}

void Memory::expectAccess(uint32_t buffer, size_t size, bool isWrite) {
  traits[buffer].granule = std::min(traits[buffer].granule, size);
  traits[buffer].mayBeWritten |= isWrite;
  traits[buffer].mayBeRead |= !isWrite;
}

Memory Memory::withoutStores() const {
  Memory memory(buffers);
  memory.traits = traits;
  return memory;
}

} // namespace tilecheck
