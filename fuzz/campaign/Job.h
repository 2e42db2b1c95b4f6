// A process that takes one task at a time. If tilecheck itself crashes or hangs there, it costs
// only that task.
#pragma once

#include "fuzz/campaign/Settings.h"
#include "fuzz/campaign/Task.h"

namespace tilecheck::campaign {

class Job {
public:
  /// Keeps both. `number` tells it from the campaign's other jobs.
  Job(const Settings &settings, const Setup &setup, unsigned number)
      : settings(settings), setup(setup), number(number) {}
  Job(const Job &) = delete;
  ~Job() { kill(); }

  Status start(Task next);
  /// For `poll`, or -1 if it is idle.
  int descriptor() { return task && process ? process->channel().descriptor() : -1; }
  Seconds busyTime() const { return std::chrono::steady_clock::now() - startTime; }
  bool isOverdue() const;

  /// Once it can be read, or is overdue. None if the task failed for a cause that may pass, and has
  /// been started again.
  Result<std::optional<Outcome>> collect();
  void kill();

  /// None while it is idle.
  std::optional<Task> task;

private:
  Status send();

  const Settings &settings;
  const Setup &setup;
  unsigned number;
  std::optional<ChildProcess> process;
  std::chrono::steady_clock::time_point startTime;
  bool isRetry = false;
  unsigned served = 0;
};

} // namespace tilecheck::campaign
