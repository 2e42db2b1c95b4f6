// The emulated device's memory: allocations that lie far apart, so that a stray access hits none.
#pragma once

#include "case/Bytes.h"

#include <cstdint>
#include <string>

namespace tilecheck::emulator {

class GlobalMemory {
public:
  /// Where no write is expected, no race is looked for.
  enum class Use : uint8_t { Read, ReadAndWritten };

  struct Allocation {
    std::string name;
    /// It is never written.
    Bytes original;
    Use use;
    /// In whole words, since the rest of the last one can be touched too. Empty until it is needed.
    Bytes copy;
    bool hasBeenWritten = false;

    std::span<std::byte> bytes() {
      return {(copy.empty() ? original : copy).data(), original.size()};
    }
    void makeCopy(unsigned cores);
  };

  /// Gives its address, which is aligned to 256 bytes and no more. `name` is for messages.
  uint64_t allocate(std::string name, Bytes contents, Use use = Use::ReadAndWritten);
  /// Before a run: gives the allocations that it writes a copy of what they held at first.
  void reset(unsigned cores);
  /// After a run: expects writes wherever it has made one. Gives whether that changes anything.
  bool expectWrites();

  /// Counted in the order of `allocate`.
  static size_t indexOf(uint64_t address) { return (address >> regionBits) - 1; }
  static int64_t offsetOf(uint64_t address) {
    return address % (uint64_t{1} << regionBits) - start;
  }
  /// Null if `address` lies in none.
  Allocation *find(uint64_t address) {
    size_t index = indexOf(address);
    bool isInside = index < allocations.size() &&
                    static_cast<uint64_t>(offsetOf(address)) < allocations[index].original.size();
    return isInside ? &allocations[index] : nullptr;
  }
  bool isWritten(uint64_t address) {
    Allocation *allocation = find(address);
    return allocation && allocation->use == Use::ReadAndWritten;
  }
  /// From `address` to the end of its allocation, to be read. Empty if it lies in none.
  std::span<const std::byte> from(uint64_t address);
  /// What an allocation holds now, on the same memory.
  Bytes share(size_t index) const;
  /// For each allocation, the bytes in which races are looked for.
  std::vector<uint64_t> writtenSizes() const;

  /// Such as "byte 4 of arg0", for an address in an allocation or near one.
  std::string nameOf(uint64_t address) const;
  /// Such as "byte 4100 of arg0, which has 4096 bytes".
  std::string describe(uint64_t address) const;

private:
  /// Each allocation lies in the middle of a region of its own, which 32-bit offsets cannot leave.
  static constexpr unsigned regionBits = 40;
  static constexpr uint64_t start = (uint64_t{1} << (regionBits - 1)) + 256;

  std::vector<Allocation> allocations;
};

} // namespace tilecheck::emulator
