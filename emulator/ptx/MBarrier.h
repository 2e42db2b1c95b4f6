// The state of an mbarrier, which is kept beside its bytes in shared memory.
#pragma once

#include "emulator/core/Warp.h"

#include "llvm/ADT/MapVector.h"

namespace tilecheck::emulator::ptx {

struct MBarrier {
  bool isValid = false;
  /// In the window of its cluster.
  uint32_t address = 0;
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
  /// The same for the phase before.
  Clock earlierCauses;
  struct Wait {
    Moment moment;
    uint32_t instruction = 0;
  };
  /// Each warp's last wait for the last phase.
  llvm::SmallMapVector<uint32_t, Wait, 8> waits;
  /// The warps of its block that have been told "not yet" since that phase ended.
  uint32_t delayedWarps = 0;

  Moment endOfPhase() const { return {agent, released.timeOf(agent) + 1}; }

  void endPhase() {
    released.see(endOfPhase());
    released.join(arrived);
    std::swap(earlierCauses, causes);
    causes = arrived;
    waits.clear();
    delayedWarps = 0;
    pendingArrivals = expectedArrivals;
    ++phase;
  }

  /// A wait names only a parity. Until the phase before the last is over, it passes at once.
  bool isToldApartBy(const emulator::Warp &warp) const {
    return phase < 2 || warp.clock.hasSeen({agent, released.timeOf(agent) - 1}) ||
           warp.clock.hasSeen(earlierCauses);
  }

  /// A GPU may answer "not yet" to a warp that cannot know better, so each gets that answer once.
  bool delays(const emulator::Warp &warp) {
    uint32_t bit = uint32_t{1} << warp.index;
    return (std::exchange(delayedWarps, delayedWarps | bit) & bit) == 0 &&
           !warp.clock.hasSeen(causes);
  }
};

} // namespace tilecheck::emulator::ptx
