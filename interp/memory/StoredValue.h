// What a launch may legally leave in memory.
#pragma once

#include "interp/range/Doubt.h"
#include "interp/range/Legal.h"

#include <vector>

namespace tilecheck {

/// A value that the kernel stored, in the type that it was stored with.
struct StoredValue {
  Legal legal;
  /// In bytes.
  uint64_t offset = 0;
  /// The last store to it.
  uint32_t site = 0;
  uint32_t program = 0;
  Scalar type = Scalar::I8;
  Doubts doubts = 0;
};

struct LegalBuffer {
  /// By offset. Every other byte keeps the value that it had.
  std::vector<StoredValue> stored;
  /// Doubts about every byte: a store may have gone anywhere in the buffer.
  Doubts doubts = 0;
};

} // namespace tilecheck
