// The device's memory, which is the host's.
#pragma once

#include "Ledger.h"

#include <c10/core/ScalarType.h>
#include <c10/core/Storage.h>

#include <cstdint>

namespace tilecheck::device {

c10::Allocator &deviceAllocator();
c10::Allocator &pinnedAllocator();
bool isPinned(const void *address);

/// While one lives, what the thread allocates for the CPU can be handed to the device with no copy.
class ResultScope {
public:
  ResultScope();
  ~ResultScope();
  ResultScope(const ResultScope &) = delete;
  ResultScope &operator=(const ResultScope &) = delete;
};

/// The memory of `owner`, which it keeps alive, as that of `device`.
c10::DataPtr borrow(c10::Storage owner, c10::Device device);

/// Gives the memory of `host` to `device`. Memory that was not
/// allocated in a `ResultScope` is copied, and stays the host's too.
void handOver(const c10::Storage &host, const c10::Storage &device, c10::Device owner);

/// Remembers which allocations hold 64-bit integers, among which may be addresses.
void noteType(const c10::Storage &storage, c10::ScalarType type);

// These take the start of an allocation. For other memory they give null, or do nothing.

/// Null if all of it is written.
std::shared_ptr<Ledger> openLedger(const void *start);
/// For bytes that are about to be marked as unwritten. They were allocated at `site`.
std::shared_ptr<Ledger> ledgerFor(const void *start, const char *site);
void keepLedger(const void *start, std::shared_ptr<Ledger> ledger);

/// Fills a range of an allocation. A large one takes no memory until it is written.
void fillLazily(char *start, size_t size, uint8_t filler);

/// Zeroes a range within a large allocation and touches none of its whole pages. For any other
/// range it does nothing, and gives false.
bool zeroUntouched(void *start, size_t size);

/// Raises `OutOfMemoryError` if writing that many bytes would get the process killed.
void requireMemory(size_t size);

void installMemory();

} // namespace tilecheck::device
