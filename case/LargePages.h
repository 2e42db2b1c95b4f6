// Memory for large buffers. A small page costs the system more than a kernel spends on its bytes.
#pragma once

#include "case/Launch.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <future>

namespace tilecheck {

constexpr size_t largePageBytes = size_t{2} << 20;

/// Zeros, in large pages where the system has them. Null if there is no room.
std::shared_ptr<void> mapLargePages(size_t size);

/// The same with any contents, which spares the system the clearing while there are `SparePages`.
std::shared_ptr<void> reuseLargePages(size_t size);
/// For a caller that reads only what it has written.
Bytes uninitializedBytes(size_t size);

/// While one lasts, what `reuseLargePages` gave is kept for the next call. Each new mapping takes
/// the place of the largest that is kept.
class SparePages {
public:
  SparePages();
  SparePages(const SparePages &) = delete;
  ~SparePages();
};

/// Calls `visit(offset, bytes)` for each large page of `size` bytes, on up to so many threads.
void forEachLargePage(size_t size, unsigned threads,
                      llvm::function_ref<void(size_t, size_t)> visit);

/// Gives `bytes`, which no other holder may share, such pages. To store to them takes less than
/// half as long as to have the system copy each page of a mapped file.
void moveToLargePages(Bytes &bytes, unsigned threads);

/// While it lasts, another thread has the system map the pages of large buffers. That is work for a
/// core which would wait while the kernel is read.
class PagesAhead {
public:
  explicit PagesAhead(const std::vector<Buffer> &buffers);
  ~PagesAhead() { isWanted = false; }

private:
  std::atomic<bool> isWanted = true;
  std::future<void> helper;
};

/// Gives up the bytes on another thread, if they are large. The result waits for that as it ends.
[[nodiscard]] std::future<void> releaseAside(std::vector<Bytes> unwanted);

} // namespace tilecheck
