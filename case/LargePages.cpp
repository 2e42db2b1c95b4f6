#include "case/LargePages.h"

#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <future>
#include <sys/mman.h>
#include <unistd.h>

namespace tilecheck {

std::shared_ptr<void> mapLargePages(size_t size) {
  // Only whole and aligned stretches become large pages.
  size_t wanted = llvm::alignTo(size, largePageBytes), length = wanted + largePageBytes;
  void *start = length < size ? MAP_FAILED
                              : ::mmap(nullptr, length, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return nullptr;
  std::shared_ptr<void> mapping(start, [length](void *each) { ::munmap(each, length); });
  size_t room = length;
  std::align(largePageBytes, wanted, start, room);
#ifdef MADV_HUGEPAGE
  ::madvise(start, wanted, MADV_HUGEPAGE);
#endif
  return {mapping, start};
}

void moveToLargePages(Bytes &bytes, unsigned threads) {
  if (bytes.size() < largePageBytes)
    return;
  static const size_t page = ::sysconf(_SC_PAGESIZE);
  Bytes moved(bytes.size());
  std::atomic<size_t> next = 0;
  auto copy = [&] {
    for (size_t offset = 0; (offset = next.fetch_add(largePageBytes)) < bytes.size();) {
      size_t size = std::min(largePageBytes, bytes.size() - offset);
      std::copy_n(bytes.data() + offset, size, moved.data() + offset);
      // The buffer is never held twice.
      void *copied = bytes.data() + offset;
      if (std::align(page, page, copied, size))
        ::madvise(copied, llvm::alignDown(size, page), MADV_DONTNEED);
    }
  };
  // Where no thread can be started, a helper is deferred, and finds nothing left to do.
  std::vector<std::future<void>> helpers(std::min<size_t>(threads, bytes.size() / largePageBytes) -
                                         1);
  for (std::future<void> &helper : helpers)
    helper = std::async(std::launch::async | std::launch::deferred, copy);
  copy();
  helpers.clear();
  bytes = std::move(moved);
}

} // namespace tilecheck
