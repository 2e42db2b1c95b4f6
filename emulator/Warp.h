// The state of 32 threads that run together.
#pragma once

#include "emulator/Clock.h"
#include "ptx/Execute.h"

#include <deque>
#include <vector>

namespace tilecheck::emulator {

using ptx::WarpRegister;
using ptx::warpSize;

inline constexpr uint32_t allLanes = ~uint32_t{0};

/// The lanes of a warp that are at the same instruction.
struct Strand {
  enum class State : uint8_t { Ready, Idle, AwaitsLanes };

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

  /// The end of one more piece of work.
  Moment issue() { return {agent, ++issued}; }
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
  }

private:
  uint32_t agent;
  uint32_t issued = 0;
  uint32_t committed = 0;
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
