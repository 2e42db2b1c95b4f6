// The state of 32 threads that run PTX together.
#pragma once

#include "emulator/core/Queue.h"
#include "emulator/core/Warp.h"
#include "emulator/ptx/ProductRegisters.h"
#include "emulator/ptx/rows/Registers.h"

namespace tilecheck::emulator::ptx {

/// The lanes of a warp that are at the same instruction.
struct Strand {
  /// Idle and deferred lanes go on when no others are ready. The idle have just been told to wait.
  enum class State : uint8_t { Ready, Idle, Deferred, AwaitsLanes };

  uint32_t next = 0;
  uint32_t lanes = 0;
  State state = State::Ready;
};

/// The kinds of a warp's asynchronous work.
enum class Work : uint8_t {
  Copies,
  /// `wgmma`, or `tcgen05.mma` and `tcgen05.cp`.
  Products,
  // A bulk store reads its source before it has written.
  BulkReads,
  BulkWrites,
  /// A multicast has read its source once it is complete in any block.
  MulticastReads,
  TensorLoads,
  TensorStores,
  /// The starts of the `Products`, which put those of two warps in order.
  ProductStarts,
};

struct Warp : emulator::Warp {
  std::vector<Row> rows;
  /// A view of `rows`.
  Registers registers;
  /// Ordered by their instruction. Empty once all lanes have exited.
  llvm::SmallVector<Strand, 4> strands;
  uint32_t living = 0;

  std::array<Queue, static_cast<size_t>(Work::ProductStarts) + 1> queues;
  /// The instruction that has last added to the queues of bulk copies.
  uint32_t lastBulkStore = 0;
  ProductRegisters productRegisters;
  /// What tells the A that its last `tcgen05.mma` has left in the collector from any other.
  std::optional<std::pair<uint64_t, uint32_t>> collected;
  /// Whether it waits for the other block of its pair to allocate or free tensor memory.
  bool awaitsPeer = false;
  /// In an answer to `try_cancel`.
  bool hasSeenRefusal = false;

  Queue &queue(Work work) { return queues[static_cast<size_t>(work)]; }
  const Queue &queue(Work work) const { return queues[static_cast<size_t>(work)]; }
};

} // namespace tilecheck::emulator::ptx
