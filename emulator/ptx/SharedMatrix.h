// A matrix in shared memory, as the descriptor of a `wgmma` or a `tcgen05` instruction gives it.
#pragma once

#include "emulator/ptx/Step.h"

namespace tilecheck::emulator::ptx {

/// Shared memory's swizzle: the 16-byte chunks of each row of `rowBytes` trade places.
constexpr uint32_t swizzle(uint32_t address, uint32_t rowBytes) {
  return address ^ (address >> 3 & (rowBytes - 16));
}

/// It has "lines": the rows of A, or the columns of B.
struct SharedMatrix {
  /// Unless it is along K, neighbours in memory are elements of different lines.
  enum class Order : uint8_t { AlongK, Bytes, Halves };

  /// The fields that both generations use lie at the same bits.
  uint64_t descriptor = 0;
  Order order = Order::AlongK;
  /// How many chunks of 16 bytes a line has.
  unsigned chunks = 2;
  /// Whether a chunk is 16 fp4 numbers and padding. Each then becomes the upper half of a byte.
  bool isPadded = false;

  /// From the memory of `block`, as part of the step's access. A row gets one chunk of each of 8
  /// lines, from `firstLine` on: by 8 lines, and then by chunk.
  Status read(Step &step, Block &block, unsigned firstLine, std::span<Row> rows) const;
};

/// Flips the sign of each element of a factor.
void negate(std::span<Row> rows, Type type);

} // namespace tilecheck::emulator::ptx
