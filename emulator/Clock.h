// Vector clocks, which say what is known to have happened before a warp's next instruction.
#pragma once

#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace tilecheck::emulator {

/// A moment of one agent: a warp, one of its queues of asynchronous work, or an mbarrier.
struct Moment {
  uint32_t agent = 0;
  uint32_t time = 0;
};

class Clock {
public:
  uint32_t timeOf(uint32_t agent) const { return agent < times.size() ? times[agent] : 0; }
  bool hasSeen(Moment moment) const { return timeOf(moment.agent) >= moment.time; }
  bool hasSeen(const Clock &other) const {
    for (uint32_t agent = 0; agent < other.times.size(); ++agent)
      if (timeOf(agent) < other.times[agent])
        return false;
    return true;
  }

  void see(Moment moment) {
    if (moment.agent >= times.size())
      times.resize(moment.agent + 1);
    times[moment.agent] = std::max(times[moment.agent], moment.time);
  }

  void join(const Clock &other) {
    for (uint32_t agent = other.times.size(); agent-- > 0;)
      see({agent, other.times[agent]});
  }

private:
  llvm::SmallVector<uint32_t, 0> times;
};

} // namespace tilecheck::emulator
