#include "emulator/core/Claims.h"

#include "llvm/Support/MathExtras.h"

#include <atomic>

namespace tilecheck::emulator {

/// Some of the bits of 64 bytes. A claim sets its own plane before it tests the others, so of two
/// that do not go together at least one fails.
class Claims::Word {
public:
  Word(uint64_t *first, size_t stride, uint64_t mask) : first(first), stride(stride), mask(mask) {}

  uint64_t get(Plane plane) const { return in(plane).load() & mask; }
  /// Gives those that were set before.
  uint64_t set(Plane plane) const { return in(plane).fetch_or(mask) & mask; }
  /// For bits that many set, whose cache line is then only read.
  void share(Plane plane, uint64_t bits) const {
    if ((bits & ~get(plane)) != 0)
      in(plane).fetch_or(bits);
  }
  void share(Plane plane) const { share(plane, mask); }

private:
  std::atomic_ref<uint64_t> in(Plane plane) const { return std::atomic_ref(first[plane * stride]); }

  uint64_t *first;
  size_t stride;
  uint64_t mask;
};

Claims::Claims(const GlobalMemory &memory) {
  for (uint64_t size : memory.writtenSizes())
    planes.emplace_back(llvm::divideCeil(size, 64) * sizeof(uint64_t) * PlaneCount);
}

template <typename Take>
bool Claims::takeEach(uint64_t address, uint64_t size, Take take) {
  Bytes &all = planes[GlobalMemory::indexOf(address)];
  auto *words = reinterpret_cast<uint64_t *>(all.data());
  uint64_t at = GlobalMemory::offsetOf(address);
  for (uint64_t end = at + size; at < end; at = (at | 63) + 1) {
    uint64_t mask = llvm::maskTrailingOnes<uint64_t>(std::min<uint64_t>(end - at, 64)) << at % 64;
    if (!take(Word(words + at / 64, all.size() / sizeof(uint64_t) / PlaneCount, mask)))
      return false;
  }
  return true;
}

bool Claims::claim(uint64_t address, uint64_t size, Right held, Right wanted) {
  return takeEach(address, size, [&](Word word) {
    if (wanted == Right::Write)
      return word.set(IsWritten) == 0 &&
             (word.get(held == Right::Read ? IsReadByMore : IsRead) | word.get(IsUpdated)) == 0;
    word.share(IsReadByMore, word.set(IsRead));
    return (word.get(IsWritten) | word.get(IsUpdated)) == 0;
  });
}

bool Claims::claimForUpdates(uint64_t address, uint64_t size) {
  return takeEach(address, size, [](Word word) {
    word.share(IsUpdated);
    return (word.get(IsRead) | word.get(IsWritten)) == 0;
  });
}

} // namespace tilecheck::emulator
