// The state of 32 threads that run together.
#pragma once

#include "emulator/Clock.h"
#include "emulator/ptx/Execute.h"

#include <deque>
#include <vector>

namespace tilecheck::emulator {

using ptx::WarpRegister;
using ptx::warpSize;

inline constexpr uint32_t allLanes = ~uint32_t{0};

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
  enum Kind : uint8_t { Copies, Products, BulkCopies, KindCount };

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
    for (; groups.size() > pending; groups.pop_front())
      clock.see({agent, groups.front()});
    if (clock.hasSeen(last()))
      owners = 0;
  }

private:
  uint32_t agent;
  uint32_t issued = 0;
  uint32_t committed = 0;
  uint32_t owners = 0;
  std::deque<uint32_t> groups;
};

struct Warp {
  /// The warp itself and its queues.
  static constexpr uint32_t agentCount = 1 + Queue::KindCount;

  /// The `wgmma` that a register's value comes from.
  struct Producer {
    uint32_t time = 0;
    uint32_t instruction = 0;
  };

  uint32_t index = 0;
  std::vector<WarpRegister> registers;
  /// Each lane's, one after the other.
  std::vector<std::byte> local;
  /// Ordered by their instruction. Empty once all lanes have exited.
  llvm::SmallVector<Strand, 4> strands;
  uint32_t living = 0;
  /// The barrier at which it waits.
  std::optional<unsigned> barrier;

  Clock clock;
  std::array<Queue, Queue::KindCount> queues;
  /// The instruction that has last added to the queue of bulk copies.
  uint32_t lastBulkStore = 0;
  /// For each register, from the first `wgmma` on.
  std::vector<Producer> producers;

  Moment now() const { return {index * agentCount, clock.timeOf(index * agentCount)}; }

  /// Lets those who join `to` know of all that this warp has done so far.
  void release(Clock &to) {
    to.join(clock);
    clock.see({now().agent, now().time + 1});
  }
};

} // namespace tilecheck::emulator
