// The state of 32 threads that run together.
#pragma once

#include "emulator/Emulator.h"
#include "emulator/Handovers.h"
#include "emulator/LaneOrder.h"
#include "emulator/ProductRegisters.h"
#include "emulator/rows/Registers.h"

#include <vector>

namespace tilecheck::emulator {

/// The lanes of a warp that are at the same instruction.
struct Strand {
  /// Idle and deferred lanes go on when no others are ready. The idle have just been told to wait.
  enum class State : uint8_t { Ready, Idle, Deferred, AwaitsLanes };

  uint32_t next = 0;
  uint32_t lanes = 0;
  State state = State::Ready;
};

/// Asynchronous work that is committed in groups, which finish in order. The emulator does such
/// work at once, and the clocks say who may know that it is done.
class Queue {
public:
  explicit Queue(uint32_t agent = 0) : agent(agent) {}

  /// The end of one more piece of work, which `lanes` start.
  Moment issue(uint32_t lanes) {
    owners |= lanes;
    return {agent, ++issued};
  }
  /// The lanes that have work in it.
  uint32_t lanes() const { return owners; }
  Moment last() const { return {agent, issued}; }
  void commit() { groups.push_back(committed = issued); }
  bool hasCommitted(uint32_t time) const { return time <= committed; }

  /// The last piece of work that `wait` would wait for, or 0.
  uint32_t awaited(uint64_t pending) const {
    return groups.size() > pending ? groups[groups.size() - pending - 1] : 0;
  }

  /// Until at most `pending` groups are unfinished.
  void wait(uint64_t pending, Clock &clock) {
    if (groups.size() > pending) {
      clock.see({agent, awaited(pending)});
      groups.erase(groups.begin(), groups.end() - pending);
    }
    if (clock.hasSeen(last()))
      owners = 0;
  }

private:
  uint32_t agent;
  uint32_t issued = 0;
  uint32_t committed = 0;
  uint32_t owners = 0;
  llvm::SmallVector<uint32_t, 8> groups;
};

struct Warp {
  /// What its strong reads have found released, for a later fence to acquire.
  struct Observed {
    Clock withinBlock;
    std::vector<Handovers::Sequence> sequences;
  };
  /// What its later strong writes release: at its last fence, and at the last for the device.
  struct Fenced {
    std::optional<Clock> clock;
    uint32_t release = 0;
    /// The widest of them.
    Scope scope = Scope::None;
  };

  uint32_t index = 0;
  std::vector<Row> rows;
  /// A view of `rows`.
  Registers registers;
  /// Each lane's, one after the other.
  std::vector<std::byte> local;
  /// Ordered by their instruction. Empty once all lanes have exited.
  llvm::SmallVector<Strand, 4> strands;
  uint32_t living = 0;
  /// The barrier at which it waits.
  std::optional<unsigned> barrier;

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
  /// Those of the agents from Copies to BulkWrites.
  std::array<Queue, 4> queues;
  /// The instruction that has last added to the queues of bulk copies.
  uint32_t lastBulkStore = 0;
  ProductRegisters productRegisters;

  Queue &queue(Agent agent) { return queues[static_cast<size_t>(agent) - 1]; }
  const Queue &queue(Agent agent) const { return queues[static_cast<size_t>(agent) - 1]; }

  Moment now() const { return {agentOf(index), clock.timeOf(agentOf(index))}; }
  /// Sets what it does from now on apart from what it has done.
  void tick() { clock.see({now().agent, now().time + 1}); }

  /// Lets those who join `to` know of all that this warp has done so far.
  void release(Clock &to) {
    to.join(clock);
    tick();
  }

  /// Passes all the accesses that it knows of on to another proxy.
  void fenceProxy(Agent fence, uint32_t warpCount) {
    for (uint32_t warp = warpCount; warp-- > 0;)
      clock.see({agentOf(warp, fence), clock.timeOf(agentOf(warp))});
    tick();
  }
};

} // namespace tilecheck::emulator
