#include "Memory.h"

#include "CallSite.h"
#include "Unwritten.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

namespace tilecheck::device {
namespace {

/// As PyTorch's allocator aligns and counts a GPU's memory.
constexpr size_t granule = 512;
/// From this size on, an allocation costs only the pages that are touched.
constexpr size_t largeSize = size_t{32} << 20;
/// Up to this size, all pages are likely to be touched, and huge ones are quicker to get.
constexpr size_t largestDenseSize = size_t{1} << 30;
/// A larger range is filled with copy-on-write mappings of one file, of which a process can have
/// only so many.
constexpr size_t largestEagerFill = size_t{256} << 20, fillerFileSize = size_t{64} << 20;
constexpr size_t largestFill = 1024 * fillerFileSize;
/// Triton takes a number below this for an i32, and no GPU has such an address. The heap of a
/// Python that is not position-independent, such as Debian's, lies down there.
constexpr uintptr_t lowestAddress = uintptr_t{1} << 32;

enum class Use : uint8_t { Result, Device, Pinned };

struct Block {
  size_t size;
  Use use;
  bool isMapped;
  bool holdsWords = false;
  std::shared_ptr<Ledger> ledger;
};

size_t roundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

struct Heap {
  std::mutex mutex;
  std::map<uintptr_t, Block> blocks;
  int64_t allocated = 0, peak = 0;

  void count(const Block &block, int sign) {
    if (block.use == Use::Device)
      peak = std::max(peak, allocated += sign * static_cast<int64_t>(roundUp(block.size, granule)));
  }

  /// The first block that ends after `address`.
  auto from(uintptr_t address) {
    auto next = blocks.upper_bound(address);
    if (next == blocks.begin())
      return next;
    auto last = std::prev(next);
    return address < last->first + last->second.size ? last : next;
  }

  Block *at(const void *start) {
    auto found = blocks.find(reinterpret_cast<uintptr_t>(start));
    return found == blocks.end() ? nullptr : &found->second;
  }

  Block *around(const void *pointer) {
    auto address = reinterpret_cast<uintptr_t>(pointer);
    auto found = from(address);
    return found != blocks.end() && found->first <= address ? &found->second : nullptr;
  }
};

// Tensors are still freed after static objects have been destroyed.
Heap &heap = *new Heap;
c10::Allocator *cpuAllocator = nullptr;
thread_local unsigned resultScopes = 0;

/// Also frees what the CPU's own allocator has given.
void release(void *pointer) {
  std::unique_lock lock(heap.mutex);
  auto entry = heap.blocks.extract(reinterpret_cast<uintptr_t>(pointer));
  if (entry)
    heap.count(entry.mapped(), -1);
  lock.unlock();
  if (!entry)
    cpuAllocator->raw_deallocate(pointer);
  else if (entry.mapped().isMapped)
    munmap(pointer, entry.mapped().size);
  else
    std::free(pointer);
}

c10::DataPtr acquire(size_t size, Use use, c10::Device device) {
  if (size == 0)
    return {nullptr, nullptr, &release, device};
  void *pointer = size < largeSize ? std::aligned_alloc(granule, roundUp(size, granule)) : nullptr;
  Block block{size, use, reinterpret_cast<uintptr_t>(pointer) < lowestAddress};
  if (block.isMapped) {
    std::free(pointer);
    pointer = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    TORCH_CHECK_WITH(OutOfMemoryError, pointer != MAP_FAILED,
                     "CUDA out of memory: this process cannot address ", size, " more bytes");
    if (size >= largeSize && size <= largestDenseSize)
      madvise(pointer, size, MADV_HUGEPAGE);
  }
  std::scoped_lock lock(heap.mutex);
  heap.blocks.emplace(reinterpret_cast<uintptr_t>(pointer), block);
  heap.count(block, 1);
  return {pointer, pointer, &release, device};
}

class Allocator final : public c10::Allocator {
public:
  explicit Allocator(Use use) : use(use) {}

  c10::DataPtr allocate(size_t size) override {
    if (use == Use::Device)
      return acquire(size, use, c10::impl::getDeviceGuardImpl(c10::kCUDA)->getDevice());
    if (use == Use::Result && resultScopes == 0)
      return cpuAllocator->allocate(size);
    requireMemory(size);
    return acquire(size, use, c10::kCPU);
  }
  c10::DeleterFnPtr raw_deleter() const override { return &release; }
  void copy_data(void *to, const void *from, size_t size) const override {
    default_copy_data(to, from, size);
  }

private:
  Use use;
};

/// Calls `map` with the whole pages of a range, after filling the rest.
bool fillAroundPages(char *start, size_t size, uint8_t filler, const auto &map) {
  size_t page = getpagesize(), head = -reinterpret_cast<uintptr_t>(start) % page;
  size_t whole = (size - head) / page * page;
  std::memset(start, filler, head);
  std::memset(start + head + whole, filler, size - head - whole);
  return map(start + head, whole);
}

bool mapOver(char *start, size_t size, int file) {
  int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
  return mmap(start, size, PROT_READ | PROT_WRITE, flags, file, 0) != MAP_FAILED;
}

/// A file in memory that repeats one byte, or -1.
int fileFilledWith(uint8_t filler) {
  static auto &files = *new std::map<uint8_t, int>;
  std::scoped_lock lock(heap.mutex);
  auto [entry, isNew] = files.try_emplace(filler, -1);
  if (isNew) {
    int file = memfd_create("tilecheck-garbage", MFD_CLOEXEC);
    std::vector<uint8_t> bytes(fillerFileSize, filler);
    if (write(file, bytes.data(), bytes.size()) == std::ssize(bytes))
      entry->second = file;
  }
  return entry->second;
}

bool claimResult(const void *start) {
  std::scoped_lock lock(heap.mutex);
  Block *block = heap.at(start);
  if (!block || block->use != Use::Result)
    return false;
  block->use = Use::Device;
  heap.count(*block, 1);
  return true;
}

} // namespace

c10::Allocator &deviceAllocator() {
  static auto *allocator = new Allocator(Use::Device);
  return *allocator;
}

c10::Allocator &pinnedAllocator() {
  static auto *allocator = new Allocator(Use::Pinned);
  return *allocator;
}

bool isPinned(const void *address) {
  std::scoped_lock lock(heap.mutex);
  const Block *block = heap.around(address);
  return block && block->use == Use::Pinned;
}

ResultScope::ResultScope() { ++resultScopes; }
ResultScope::~ResultScope() { --resultScopes; }

c10::DataPtr borrow(c10::Storage owner, c10::Device device) {
  auto *kept = new c10::Storage(std::move(owner));
  return {kept->mutable_data(), kept, [](void *kept) { delete static_cast<c10::Storage *>(kept); },
          device};
}

void handOver(const c10::Storage &host, const c10::Storage &device, c10::Device owner) {
  size_t size = host.data() ? host.nbytes() : 0;
  c10::DataPtr data;
  if (claimResult(host.data())) {
    data = host.set_data_ptr({nullptr, c10::kCPU});
    data.unsafe_set_device(owner);
  } else {
    data = acquire(size, Use::Device, owner);
    std::copy_n(static_cast<const char *>(host.data()), size, static_cast<char *>(data.get()));
  }
  device.set_nbytes(host.nbytes());
  device.set_data_ptr_noswap(std::move(data));
}

void noteType(const c10::Storage &storage, c10::ScalarType type) {
  if (type != c10::kLong && type != c10::kUInt64)
    return;
  std::scoped_lock lock(heap.mutex);
  if (Block *block = heap.around(storage.data()))
    block->holdsWords = true;
}

std::shared_ptr<Ledger> openLedger(const void *start) {
  std::scoped_lock lock(heap.mutex);
  const Block *block = heap.around(start);
  if (!block || !block->ledger)
    return nullptr;
  // What is written through a storage of its own, as DLPack makes one, cannot be followed.
  if (block != heap.at(start))
    block->ledger->markWritten(0, block->size);
  return block->ledger->isComplete() ? nullptr : block->ledger;
}

std::shared_ptr<Ledger> ledgerFor(const void *start, const char *site) {
  std::scoped_lock lock(heap.mutex);
  Block *block = heap.at(start);
  if (!block || block->use == Use::Pinned)
    return nullptr;
  if (!block->ledger) {
    block->ledger = std::make_shared<Ledger>(block->size, site);
    block->ledger->markWritten(0, block->size);
  }
  Ledger &ledger = *block->ledger;
  ledger.site = site && ledger.isComplete() ? site : eitherSite(ledger.site, site);
  return block->ledger;
}

void keepLedger(const void *start, std::shared_ptr<Ledger> ledger) {
  std::scoped_lock lock(heap.mutex);
  if (Block *block = heap.at(start))
    block->ledger = std::move(ledger);
}

void fillLazily(char *start, size_t size, uint8_t filler) {
  if (size <= largestEagerFill)
    std::memset(start, filler, size);
  else if (int file = fileFilledWith(filler); file >= 0)
    fillAroundPages(start, std::min(size, largestFill), filler, [&](char *pages, size_t whole) {
      for (size_t done = 0; done < whole; done += fillerFileSize)
        TORCH_CHECK_WITH(OutOfMemoryError,
                         mapOver(pages + done, std::min(fillerFileSize, whole - done), file),
                         "CUDA out of memory: this process cannot map ", size, " more bytes");
      return true;
    });
}

bool zeroUntouched(void *start, size_t size) {
  if (size < largeSize)
    return false;
  if (std::scoped_lock lock(heap.mutex); !heap.around(start))
    return false;
  return fillAroundPages(static_cast<char *>(start), size, 0, [&](char *pages, size_t whole) {
    bool isMapped = mapOver(pages, whole, -1);
    if (size <= largestDenseSize)
      madvise(pages, whole, MADV_HUGEPAGE);
    return isMapped;
  });
}

void requireMemory(size_t size) {
  static const size_t physical = sysconf(_SC_PHYS_PAGES) * getpagesize();
  TORCH_CHECK_WITH(OutOfMemoryError, size <= physical, "CUDA out of memory: this would write ",
                   size >> 20, " MiB, and tilecheck's device has only the machine's ",
                   physical >> 20, " MiB. A larger tensor can come from torch.empty or ",
                   "torch.zeros, as long as little of it is touched.");
}

void installMemory() {
  constexpr uint8_t highestPriority = 255;
  cpuAllocator = c10::GetCPUAllocator();
  // Outside a `ResultScope`, this hands on to the one that it replaces.
  c10::SetAllocator(c10::kCPU, new Allocator(Use::Result), highestPriority);
  c10::SetAllocator(c10::kCUDA, &deviceAllocator(), highestPriority);
  auto unlock = [] { heap.mutex.unlock(); };
  pthread_atfork([] { heap.mutex.lock(); }, unlock, unlock);
}

extern "C" {

c10::Allocator *tilecheckAllocator() { return &deviceAllocator(); }
void tilecheckResize(c10::StorageImpl *storage, size_t size) {
  c10::DataPtr data = acquire(size, Use::Device, storage->device());
  size_t kept = storage->data() ? std::min(size, storage->nbytes()) : 0;
  std::copy_n(static_cast<const char *>(storage->data()), kept, static_cast<char *>(data.get()));
  std::shared_ptr<Ledger> ledger = openLedger(storage->data());
  storage->set_data_ptr_noswap(std::move(data));
  storage->set_nbytes(size);
  leaveUnwritten(c10::Storage(c10::intrusive_ptr<c10::StorageImpl>::reclaim_copy(storage)),
                 c10::kFloat, kept, ledger.get());
}
void tilecheckBorrow(c10::StorageImpl *storage, c10::StorageImpl *owner) {
  c10::Storage kept(c10::intrusive_ptr<c10::StorageImpl>::reclaim_copy(owner));
  storage->set_data_ptr_noswap(borrow(std::move(kept), storage->device()));
  storage->set_nbytes(owner->nbytes());
}
int64_t tilecheckAllocated() { return heap.allocated; }
int64_t tilecheckPeak() { return heap.peak; }
void tilecheckResetPeak() {
  std::scoped_lock lock(heap.mutex);
  heap.peak = heap.allocated;
}

/// Gives the start, the size and `holdsWords` of the first allocation that ends after `address`.
bool tilecheckAllocationFrom(uintptr_t address, uint64_t *fields) {
  std::scoped_lock lock(heap.mutex);
  auto found = heap.from(address);
  if (found == heap.blocks.end())
    return false;
  fields[0] = found->first;
  fields[1] = found->second.size;
  fields[2] = found->second.holdsWords;
  return true;
}
}

} // namespace tilecheck::device
