// The blocks that run one program of the kernel together. Mostly there is only one. They share
// their clocks' agents, and the scheduler starts and ends them as a whole.
#pragma once

#include "emulator/core/Block.h"

namespace tilecheck::emulator {

class Cluster {
public:
  explicit Cluster(Device &device);
  Cluster(const Cluster &) = delete;

  /// Makes it the cluster with this number, before its first instruction.
  void start(uint32_t clusterNumber);
  /// Runs until it has finished, or for a while, or until it seems to wait for another cluster.
  /// Among interleaved clusters it also stops once it may have got its turn.
  Status run();
  bool hasFinished() const { return livingWarps == 0; }
  bool hasDiverged() const;

  /// A hash of all that decides how it goes on, but for global memory.
  uint64_t fingerprint();
  /// A deadlock, with where each warp stands.
  Failure describeDeadlock(std::string_view cause) const;

  uint32_t blockCount() const { return blocks.size(); }
  Block &blockAt(uint32_t rank) const { return *blocks[rank]; }
  uint32_t warpCount() const { return blocks.size() * blocks.front()->warpCount(); }
  const Warp &warpAt(uint32_t number) const {
    uint32_t perBlock = blocks.front()->warpCount();
    return blocks[number / perBlock]->warpAt(number % perBlock);
  }
  /// A new agent for the clocks.
  uint32_t addAgent() { return agentCount++; }

  /// At the barrier of all warps that have not exited. Refuses a second arrival in one phase.
  bool arrive(Warp &warp, bool releases);
  /// Says whether the phase in which `warp` has arrived is over.
  bool wait(Warp &warp);
  void noteExit(const Warp &warp);

  Device &device;
  uint32_t number = 0;
  /// As `Block::releases`, for the releases whose scope includes its other blocks.
  llvm::DenseMap<uint64_t, Clock> releases;

private:
  struct Barrier {
    uint32_t phase = 0;
    /// The warps that have neither arrived nor exited.
    uint32_t pendingWarps = 0;
    /// What those who have arrived had seen, and what a wait for the last phase gets to see.
    Clock arrived;
    Clock released;
  };

  Status runRound();
  void countDown();

  std::vector<std::unique_ptr<Block>> blocks;
  uint32_t livingWarps = 0;
  uint32_t agentCount = 0;
  Barrier barrier;
};

} // namespace tilecheck::emulator
