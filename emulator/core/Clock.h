// Vector clocks, which say what is known to have happened before a warp's next instruction.
#pragma once

#include "support/Vectors.h"

#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace tilecheck::emulator {

/// The agents of each warp of a cluster. Queues and mbarriers come after those of all its warps.
enum class Agent : uint8_t {
  Warp,
  /// The warp's own time again, for what a barrier orders even if it releases no memory.
  Control,
  // And again, up to which a fence has passed its accesses on to another proxy.
  AsyncFence,
  TensorMapFence,
};

inline constexpr uint32_t agentsPerWarp = static_cast<uint32_t>(Agent::TensorMapFence) + 1;

constexpr uint32_t agentOf(uint32_t warp, Agent agent = Agent::Warp) {
  return warp * agentsPerWarp + static_cast<uint32_t>(agent);
}

/// A moment of one agent of a cluster.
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
      times.resize(moment.agent / chunk * chunk + chunk);
    times[moment.agent] = std::max(times[moment.agent], moment.time);
  }

  void join(const Clock &other) {
    if (times.size() < other.times.size())
      times.resize(other.times.size());
    vectorised([to = times.data(), &other] {
      const uint32_t *from = other.times.data();
      for (size_t start = 0, end = other.times.size(); start < end; start += chunk) {
        TILECHECK_INDEPENDENT
        for (size_t i = 0; i < chunk; ++i)
          to[start + i] = std::max(+to[start + i], +from[start + i]);
      }
    });
  }

  void forget(uint32_t agent) {
    if (agent < times.size())
      times[agent] = 0;
  }
  void clear() { std::fill(times.begin(), times.end(), 0); }
  size_t bytes() const { return sizeof *this + times.size_in_bytes(); }

private:
  /// It has a multiple of so many times, which fill a vector.
  static constexpr size_t chunk = 8;

  llvm::SmallVector<uint32_t, 0> times;
};

} // namespace tilecheck::emulator
