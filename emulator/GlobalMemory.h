// The emulated device's memory: allocations that lie far apart, so that a stray access hits none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tilecheck::emulator {

class GlobalMemory {
public:
  /// Gives its address, which is aligned to 256 bytes and no more. `name` is for messages.
  uint64_t allocate(std::string name, std::vector<std::byte> contents);

  /// From `address` to the end of its allocation. Empty if it lies in none. The rest of the last
  /// word of four bytes can be touched too.
  std::span<std::byte> from(uint64_t address);

  /// Such as "byte 4100 of arg0, which has 4096 bytes".
  std::string describe(uint64_t address) const;

private:
  struct Allocation {
    std::string name;
    size_t size;
    /// In whole words.
    std::vector<std::byte> bytes;
  };

  std::vector<Allocation> allocations;
};

} // namespace tilecheck::emulator
