#include "case/Bytes.h"

#include "case/LargePages.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace tilecheck {

Bytes::Bytes(size_t size) {
  if (!size)
    return;
  // Unlike a vector, both leave the pages of a large block untouched until they are used.
  if (size >= largePageBytes)
    keeper = mapLargePages(size);
  else if (void *block = std::calloc(size, 1))
    keeper = std::shared_ptr<void>(block, std::free);
  if (!keeper)
    throw std::bad_alloc();
  memory = {static_cast<std::byte *>(keeper.get()), size};
}

Bytes::Bytes(std::span<const std::byte> contents) : Bytes(uninitializedBytes(contents.size())) {
  // GCC 12 makes a loop over single bytes of `std::ranges::copy`.
  std::copy_n(contents.data(), contents.size(), data());
}

Bytes Bytes::borrow(std::span<std::byte> memory, std::shared_ptr<void> keeper) {
  Bytes bytes;
  bytes.memory = memory;
  bytes.keeper = std::move(keeper);
  return bytes;
}

void Bytes::resize(size_t size) {
  if (size > memory.size() + spare) {
    Bytes larger(std::max(size, 2 * memory.size()));
    std::copy_n(memory.data(), memory.size(), larger.data());
    swap(larger);
  } else if (size < memory.size()) {
    memory = memory.first(size);
    spare = 0;
  }
  spare = memory.size() + spare - size;
  memory = {memory.data(), size};
}

bool Bytes::operator==(const Bytes &other) const {
  return size() == other.size() && (empty() || !std::memcmp(data(), other.data(), size()));
}

} // namespace tilecheck
