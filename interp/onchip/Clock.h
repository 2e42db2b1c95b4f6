// What is known to have happened. Data moves when its op is issued; whether an access may rely on
// it is a matter of these clocks alone, so neither the values nor the schedule can hide a fault.
#pragma once

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cstdint>

namespace tilecheck {

/// Numbers a series of events that finish in order: the work of one unit of one partition, or the
/// phases of one barrier.
using Timeline = uint32_t;

struct Event {
  Timeline timeline = 0;
  /// Counts from 1.
  uint64_t tick = 0;
};

/// A vector clock: for each timeline, the last event that is surely finished.
class Clock {
public:
  uint64_t operator[](Timeline timeline) const {
    return timeline < ticks.size() ? ticks[timeline] : 0;
  }
  bool has(Event event) const { return (*this)[event.timeline] >= event.tick; }
  bool has(const Clock &other) const {
    for (Timeline timeline = 0; timeline < other.ticks.size(); ++timeline)
      if (!has(Event{timeline, other[timeline]}))
        return false;
    return true;
  }

  void add(Event event) {
    ticks.resize(std::max<size_t>(ticks.size(), event.timeline + 1));
    ticks[event.timeline] = std::max(ticks[event.timeline], event.tick);
  }
  void add(const Clock &other) {
    for (Timeline timeline = other.ticks.size(); timeline-- > 0;)
      add(Event{timeline, other[timeline]});
  }

private:
  llvm::SmallVector<uint64_t, 8> ticks;
};

} // namespace tilecheck
