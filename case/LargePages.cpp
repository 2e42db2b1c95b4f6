#include "case/LargePages.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace tilecheck {
namespace {

/// Where no thread can be started, the work is never done. So none of it may be needed.
constexpr std::launch ifPossible = std::launch::async | std::launch::deferred;

constexpr size_t mostHeldTwice = size_t{32} << 20;

bool isLarge(const Bytes &bytes) { return bytes.size() >= largePageBytes; }

/// For the small pages that lie wholly in `bytes`.
void advise(std::span<std::byte> bytes, int advice) {
  static const size_t page = ::sysconf(_SC_PAGESIZE);
  void *start = bytes.data();
  if (size_t size = bytes.size(); std::align(page, page, start, size))
    ::madvise(start, llvm::alignDown(size, page), advice);
}

/// One call takes less time than a fault for every few pages.
void mapPages([[maybe_unused]] std::span<std::byte> bytes) {
#ifdef MADV_POPULATE_READ
  advise(bytes, MADV_POPULATE_READ);
#endif
}

std::span<std::byte> pieceAt(Bytes &bytes, size_t offset) {
  return {bytes.data() + offset, std::min(largePageBytes, bytes.size() - offset)};
}

} // namespace

namespace {

struct Spares {
  std::mutex mutex;
  unsigned keepers = 0;
  std::multimap<size_t, std::shared_ptr<void>> bySize;
};

/// It outlives any buffer that is released as the process ends.
Spares &spares() {
  static auto *instance = new Spares;
  return *instance;
}

} // namespace

SparePages::SparePages() {
  std::scoped_lock lock(spares().mutex);
  ++spares().keepers;
}

SparePages::~SparePages() {
  std::scoped_lock lock(spares().mutex);
  if (--spares().keepers == 0)
    spares().bySize.clear();
}

std::shared_ptr<void> reuseLargePages(size_t size) {
  std::unique_lock lock(spares().mutex);
  auto spare = spares().bySize.extract(size);
  lock.unlock();
  std::shared_ptr<void> pages = spare ? std::move(spare.mapped()) : mapLargePages(size);
  if (!pages)
    return nullptr;
  return {pages.get(), [pages, size](void *) {
            std::scoped_lock held(spares().mutex);
            if (spares().keepers)
              spares().bySize.emplace(size, pages);
          }};
}

Bytes uninitializedBytes(size_t size) {
  std::shared_ptr<void> pages = size >= largePageBytes ? reuseLargePages(size) : nullptr;
  return pages ? Bytes::borrow({static_cast<std::byte *>(pages.get()), size}, pages) : Bytes(size);
}

std::shared_ptr<void> mapLargePages(size_t size) {
  if (std::scoped_lock lock(spares().mutex); !spares().bySize.empty())
    spares().bySize.erase(std::prev(spares().bySize.end()));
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

void forEachLargePage(size_t size, unsigned threads,
                      llvm::function_ref<void(size_t, size_t)> visit) {
  std::atomic<size_t> next = 0;
  auto work = [&] {
    for (size_t offset = 0; (offset = next.fetch_add(largePageBytes)) < size;)
      visit(offset, std::min(largePageBytes, size - offset));
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(threads, size / largePageBytes))
    helpers.push_back(std::async(ifPossible, work));
  work();
}

void moveToLargePages(Bytes &bytes, unsigned threads) {
  if (!isLarge(bytes))
    return;
  Bytes moved(bytes.size());
  forEachLargePage(bytes.size(), threads, [&](size_t offset, size_t size) {
    mapPages({bytes.data() + offset, size});
    std::copy_n(bytes.data() + offset, size, moved.data() + offset);
    // To drop pages interrupts the other threads, which only a huge buffer is worth.
    if (bytes.size() > mostHeldTwice)
      advise({bytes.data() + offset, size}, MADV_DONTNEED);
  });
  bytes = std::move(moved);
}

PagesAhead::PagesAhead(const std::vector<Buffer> &buffers) {
  if (std::ranges::any_of(buffers, isLarge, &Buffer::bytes))
    helper = std::async(ifPossible, [this, shared = share(buffers)]() mutable {
      for (Buffer &buffer : shared)
        for (size_t offset = 0; isWanted && offset < buffer.bytes.size(); offset += largePageBytes)
          mapPages(pieceAt(buffer.bytes, offset));
    });
}

std::future<void> releaseAside(std::vector<Bytes> unwanted) {
  if (llvm::none_of(unwanted, isLarge))
    return {};
  return std::async(ifPossible, [all = std::move(unwanted)]() mutable { all.clear(); });
}

} // namespace tilecheck
