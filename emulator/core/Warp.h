// What the core keeps of threads that run together: what they know, and where they wait.
#pragma once

#include "emulator/core/Handovers.h"
#include "emulator/core/LaneOrder.h"
#include "emulator/core/Launch.h"

#include <vector>

namespace tilecheck::emulator {

struct Warp {
  /// What its strong reads have found released, for a later fence to acquire.
  struct Observed {
    Clock withinBlock;
    Clock withinCluster;
    std::vector<Handovers::Sequence> sequences;
  };
  /// What its later strong writes release: at its last fence, at the last for the cluster, and at
  /// the last for the device.
  struct Fenced {
    std::optional<Clock> forBlock;
    std::optional<Clock> forCluster;
    uint32_t release = 0;
    /// The widest of them.
    Scope scope = Scope::None;
  };

  /// Within its block, and within its cluster.
  uint32_t index = 0;
  uint32_t number = 0;
  bool hasExited = false;
  /// Each lane's, one after the other.
  std::vector<std::byte> local;
  /// The barrier of its block at which it waits.
  std::optional<unsigned> barrier;
  /// The phase of the cluster's barrier in which it has arrived, until it has waited for that.
  std::optional<uint32_t> clusterPhase;

  Clock clock;
  Handovers::Knowledge knowledge;
  Observed observed;
  Fenced fenced;
  /// Its strong reads that a later fence can make acquire further.
  llvm::SmallVector<StrongAccess *, 2> unfencedReads;
  /// Whether its lanes have stored to several places of global memory since its last barrier.
  bool hasStoredSinceBarrier = false;
  /// The instruction and the address of its last poll.
  std::pair<uint32_t, uint64_t> lastPoll;
  LaneOrder laneOrder;
  /// For each instruction that writes to memory, how often the warp has come to it.
  llvm::DenseMap<uint32_t, uint32_t> writeCounts;

  Moment now(Agent agent = Agent::Warp) const {
    return {agentOf(number, agent), clock.timeOf(agentOf(number))};
  }
  /// Sets what it does from now on apart from what it has done.
  void tick() {
    uint32_t next = now().time + 1;
    clock.see({agentOf(number, Agent::Control), next});
    clock.see({agentOf(number), next});
  }

  /// Lets those who join `to` know of all that this warp has done so far.
  void release(Clock &to) {
    to.join(clock);
    tick();
  }
  /// The same without the warps' accesses to memory, but for those that its fences have released.
  void releaseControl(Clock &to, const std::optional<Clock> &fence, uint32_t warpCount) {
    Clock passed = clock;
    for (uint32_t warp = 0; warp < warpCount; ++warp)
      passed.forget(agentOf(warp));
    to.join(passed);
    if (fence)
      to.join(*fence);
    tick();
  }

  /// Passes all the accesses that it knows of on to another proxy.
  void fenceProxy(Agent fence, uint32_t warpCount) {
    for (uint32_t warp = warpCount; warp-- > 0;)
      clock.see({agentOf(warp, fence), clock.timeOf(agentOf(warp, Agent::Control))});
    tick();
  }
};

} // namespace tilecheck::emulator
