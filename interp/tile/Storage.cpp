#include "interp/tile/Storage.h"

#include "llvm/Support/Compiler.h"

#include <array>
#include <bit>
#include <new>

namespace tilecheck {

struct Storage::Pool {
  /// List n holds blocks of 2^n bytes.
  std::array<Block *, 64> freeLists{};
  size_t reserved = 0;

  /// Gives the blocks back when the thread ends. The pool itself has no destructor, so that each
  /// use of it need not ask whether it has been constructed.
  struct Owner {
    ~Owner() {
      for (Block *&first : pool().freeLists)
        while (first)
          ::operator delete(std::exchange(first, first->nextFree),
                            std::align_val_t{alignof(Block)});
    }
  };
};

Storage::Pool &Storage::pool() {
  constinit thread_local Pool instance;
  return instance;
}

Storage::Storage(size_t bytes) {
  auto sizeClass = static_cast<uint32_t>(std::bit_width((bytes - 1) | 63));
  size_t capacity = size_t{1} << sizeClass;
  Pool &blocks = pool();
  if (Block *&first = blocks.freeLists[sizeClass]) {
    block = std::exchange(first, first->nextFree);
  } else {
    thread_local Pool::Owner owner;
    block = static_cast<Block *>(
        ::operator new(sizeof(Block) + capacity, std::align_val_t{alignof(Block)}));
    blocks.reserved += capacity;
  }
  *block = {1, sizeClass, nullptr};
  __asan_poison_memory_region(block + 1, capacity);
  __asan_unpoison_memory_region(block + 1, bytes);
}

void Storage::recycle(Block *block) {
  __asan_poison_memory_region(block + 1, size_t{1} << block->sizeClass);
  block->nextFree = std::exchange(pool().freeLists[block->sizeClass], block);
}

size_t Storage::bytesReserved() { return pool().reserved; }

} // namespace tilecheck
