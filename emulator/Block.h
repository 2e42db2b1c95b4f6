// One block of threads: its warps, its shared memory and barriers, and the order in which they run.
#pragma once

#include "emulator/Device.h"
#include "emulator/Warp.h"

#include <map>

namespace tilecheck::emulator {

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
  /// The warps that have been told "not yet" since that phase ended.
  uint32_t delayedWarps = 0;

  Moment endOfPhase() const { return {agent, released.timeOf(agent) + 1}; }
  /// Starts the next phase, if nothing is pending.
  void settle();
  /// A GPU may answer "not yet" to a warp that cannot know better, so each gets that answer once.
  bool delays(const Warp &warp);
};

class Block {
public:
  static constexpr unsigned barrierCount = 16;

  explicit Block(Device &device)
      : device(device), sharedHistory(AccessHistory::Memory::Shared, device.comparison) {}

  /// Makes it the block with this number, before its first instruction.
  void start(uint32_t blockNumber);
  /// Gives each warp one turn.
  Status runRound();
  /// Runs until it has finished, or for a while, or until it seems to wait for another block. Among
  /// interleaved blocks it also stops once it may have got its turn.
  Status run();
  bool hasFinished() const { return livingWarps == 0; }
  /// Whether the lanes of some warp are at different instructions.
  bool hasDiverged() const;

  /// A hash of all that decides how it goes on, but for global memory.
  uint64_t fingerprint();
  /// A deadlock, with where each warp stands.
  Failure describeDeadlock(std::string_view cause) const;
  std::string name() const { return device.nameOfBlock(number); }

  /// `threads` is how many the barrier waits for, if not for all that have not exited.
  /// Refuses a number that differs from that of a warp which has arrived already.
  bool arrive(Warp &warp, unsigned barrier, std::optional<uint32_t> threads, bool waits);
  uint32_t warpCount() const { return warps.size(); }
  const Warp &warpAt(uint32_t index) const { return warps[index]; }
  /// The four warps that run a `wgmma` together with `warp`.
  std::span<const Warp> groupOf(const Warp &warp) const;
  /// A new agent for the clocks.
  uint32_t addAgent() { return agentCount++; }

  Device &device;
  uint32_t number = 0;
  std::vector<std::byte> shared;
  AccessHistory sharedHistory;
  /// By address.
  std::map<uint32_t, MBarrier> mbarriers;
  /// For each generic address, what those had seen who released it to this block alone.
  llvm::DenseMap<uint64_t, Clock> releases;

private:
  struct Barrier {
    uint32_t arrivedWarps = 0;
    std::optional<uint32_t> expectedThreads;
    Clock clock;

    void clear() {
      arrivedWarps = 0;
      expectedThreads.reset();
      clock.clear();
    }
  };

  void startWarp(Warp &warp);
  void setSpecial(Warp &warp, const SpecialRegister &special);
  /// Until the warp yields, waits or ends. Says whether it ran anything.
  Result<bool> takeTurn(Warp &warp);
  Result<Flow> runStrand(Warp &warp, size_t position);
  bool followsProducts(const Warp &warp, uint32_t index) const;
  Status runPerLane(Warp &warp, Strand &strand, uint32_t end);
  Result<Flow> runOther(Warp &warp, Strand &strand, const Instruction &instruction, uint32_t lanes);
  Status checkLastCopies();
  void releaseIfComplete(unsigned barrier);

  Grid position{};
  std::vector<Warp> warps;
  uint32_t livingWarps = 0;
  uint32_t agentCount = 0;
  std::array<Barrier, barrierCount> barriers;
};

} // namespace tilecheck::emulator
