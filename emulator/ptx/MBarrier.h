// The state of an mbarrier, which is kept beside its bytes in shared memory.
#pragma once

#include "emulator/core/Warp.h"

namespace tilecheck::emulator::ptx {

struct MBarrier {
  bool isValid = false;
  uint32_t agent = 0;
  /// The phases that it has completed since `mbarrier.init`.
  uint32_t phase = 0;
  int64_t expectedArrivals = 0;
  int64_t pendingArrivals = 0;
  int64_t pendingBytes = 0;
  /// What those who have arrived had seen, and what a wait for the last phase gets to see.
  Clock arrived;
  Clock released;
  /// What a warp must have seen to know without asking that the last phase is over.
  Clock causes;
  /// The warps of its block that have been told "not yet" since that phase ended.
  uint32_t delayedWarps = 0;

  Moment endOfPhase() const { return {agent, released.timeOf(agent) + 1}; }

  /// Starts the next phase, if nothing is pending.
  void settle() {
    if (pendingArrivals != 0 || pendingBytes != 0)
      return;
    released.see(endOfPhase());
    released.join(arrived);
    causes = arrived;
    delayedWarps = 0;
    pendingArrivals = expectedArrivals;
    ++phase;
  }

  /// After asynchronous work of `warp`, whose accesses have ended at `endOfPhase`.
  void complete(emulator::Warp &warp, uint64_t bytes) {
    warp.release(arrived);
    arrived.see(endOfPhase());
    pendingBytes -= bytes;
    settle();
  }

  /// A GPU may answer "not yet" to a warp that cannot know better, so each gets that answer once.
  bool delays(const emulator::Warp &warp) {
    uint32_t bit = uint32_t{1} << warp.index;
    return (std::exchange(delayedWarps, delayedWarps | bit) & bit) == 0 &&
           !warp.clock.hasSeen(causes);
  }
};

} // namespace tilecheck::emulator::ptx
