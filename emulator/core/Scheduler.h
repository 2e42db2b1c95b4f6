// The order in which one thread runs clusters.
#pragma once

#include "emulator/core/Cluster.h"

#include <deque>
#include <list>

namespace tilecheck::emulator {

/// Reports to `Configuration::progress`.
class Progress {
public:
  explicit Progress(const Configuration &configuration) : configuration(configuration) {}

  /// True once in a while, as `instructions` grows.
  bool isDue(uint64_t instructions) {
    return std::exchange(period, instructions >> 16) != instructions >> 16;
  }
  /// Fails if the launch is to stop.
  Status report(uint64_t finishedClusters) const;

private:
  const Configuration &configuration;
  uint64_t period = 0;
};

/// Finds that a sequence of states has come round, by Brent's method.
class CycleFinder {
public:
  /// If it has, by how much `counter` has grown on the way round.
  std::optional<uint64_t> add(uint64_t state, uint64_t counter) {
    if (count != 0 && state == savedState)
      return counter - savedCounter;
    if (std::has_single_bit(++count)) {
      savedState = state;
      savedCounter = counter;
    }
    return std::nullopt;
  }

private:
  uint64_t count = 0;
  uint64_t savedState = 0;
  uint64_t savedCounter = 0;
};

/// Runs one cluster after the other. Only while they wait for others are several resident.
class Scheduler {
public:
  explicit Scheduler(Device &device);
  Scheduler(const Scheduler &) = delete;

  /// Fails if not even one cluster can be resident.
  static Status checkSize(const Program &program, const Configuration &configuration);

  /// Runs the clusters from `first` up to `end`. It calls `check` whenever one has run for a while.
  Status run(uint64_t first, uint64_t end, llvm::function_ref<Status()> check);
  uint64_t finishedClusters() const { return finished; }

private:
  bool admit(size_t count);
  uint32_t pick(std::deque<uint32_t> &wanted);
  Status interleave();
  Status runEach(llvm::function_ref<Status()> check);
  Status checkProgress();

  Device &device;
  std::list<Cluster> resident;
  std::list<Cluster> spare;
  size_t maxResident;
  uint64_t unstarted = 0;
  uint64_t finished = 0;
  /// All clusters below `next` have started, and those in `startedEarly`.
  uint64_t next = 0;
  llvm::DenseSet<uint64_t> startedEarly;
  uint64_t rounds = 0;
  CycleFinder states;
};

} // namespace tilecheck::emulator
