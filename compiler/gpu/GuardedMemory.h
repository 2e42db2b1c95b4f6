// Device memory in which every allocation lies between two guard bands.
#pragma once

#include "compiler/gpu/Driver.h"

namespace tilecheck {

class GuardedMemory {
public:
  static constexpr size_t bandBytes = 64 << 10;

  explicit GuardedMemory(Driver &driver) : driver(driver) {}

  /// Copies `content` to an address that is aligned as a Buffer is. `name` is for messages.
  Result<DeviceAddress> add(std::string name, std::span<const std::byte> content);

  /// A Crash if any band has been written to.
  Status checkBands() const;

private:
  struct Allocation {
    std::string name;
    DeviceAddress base;
    size_t size;
  };

  Driver &driver;
  std::vector<Allocation> allocations;
};

} // namespace tilecheck
