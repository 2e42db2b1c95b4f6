// PTX's mbarrier. A phase ends when all its arrivals and all the bytes that it expects have come.
#pragma once

#include "interp/onchip/Clock.h"

#include <deque>
#include <string>

namespace tilecheck {

class MBarrier {
public:
  explicit MBarrier(Timeline timeline) : timeline(timeline) {}

  void initialize(uint32_t arrivals);
  void invalidate() { expected = 0; }
  bool isValid() const { return expected != 0; }

  /// The end of the current phase.
  Event phaseEnd() const { return {timeline, tick}; }

  /// `done` is what a wait for the phase learns. False if the phase has fewer arrivals left.
  bool arrive(uint32_t count, uint32_t moreBytes, const Clock &done);
  /// A copy that was issued after `done` delivers its bytes.
  void deliver(uint32_t count, const Clock &done);

  /// Whether a wait for a phase of this parity is over. If so, adds to `known` what it proves.
  bool tryWait(bool parity, Clock &known) const;

  /// "phase 3 lacks 1 arrival and 0 bytes".
  std::string describeState() const;

private:
  void advance();

  Timeline timeline;
  uint64_t tick = 1;
  uint32_t expected = 0;
  uint32_t pending = 0;
  /// Negative if more have come than were announced.
  int64_t bytes = 0;
  /// The number of the current phase.
  uint64_t phase = 0;
  /// All that the arrivals and copies so far came after.
  Clock gathered;
  /// `gathered` at the end of each of the last few phases, the latest first.
  std::deque<Clock> ended;
};

} // namespace tilecheck
