// What a compiled kernel takes of a GPU.
#pragma once

#include <cstdint>

namespace tilecheck {

struct KernelUsage {
  /// These two are for one thread. Local memory holds its spills and its stack.
  uint32_t registers = 0;
  uint32_t localBytes = 0;
  /// For one block, static and dynamic.
  uint32_t sharedBytes = 0;
};

struct GpuProfile {
  KernelUsage usage;
  /// The median over `launches` launches, by the device's events.
  double microseconds = 0;
  uint32_t launches = 0;
};

} // namespace tilecheck
