// Shared, pooled memory for the lanes of tiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace tilecheck {

/// A counted reference to a block of uninitialised bytes. A freed block is the next to be handed
/// out, so a chain of ops keeps working in the same few cache lines. A block stays on its thread.
class Storage {
public:
  Storage() = default;
  explicit Storage(size_t bytes);
  Storage(const Storage &other) : block(other.block) {
    if (block)
      ++block->references;
  }
  Storage(Storage &&other) noexcept : block(std::exchange(other.block, nullptr)) {}
  Storage &operator=(Storage other) noexcept {
    std::swap(block, other.block);
    return *this;
  }
  ~Storage() {
    if (block && --block->references == 0)
      recycle(block);
  }

  explicit operator bool() const { return block != nullptr; }
  bool isShared() const { return block->references > 1; }

  template <typename T>
  T *as() const {
    return reinterpret_cast<T *>(block + 1);
  }

  /// The bytes that this thread has taken from the system.
  static size_t bytesReserved();

private:
  struct alignas(64) Block {
    uint32_t references;
    uint32_t sizeClass;
    Block *nextFree;
  };
  struct Pool;

  static Pool &pool();
  static void recycle(Block *block);

  Block *block = nullptr;
};

} // namespace tilecheck
