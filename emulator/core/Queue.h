// A warp's asynchronous work of one kind.
#pragma once

#include "emulator/core/Clock.h"

namespace tilecheck::emulator {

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

  void waitForAll(Clock &clock) {
    commit();
    wait(0, clock);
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

} // namespace tilecheck::emulator
