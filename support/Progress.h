// Saying on standard error how far long work is.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace tilecheck {

/// One line on a terminal, which is written over. In a log, a line now and then.
class ProgressLine {
public:
  using Clock = std::chrono::steady_clock;

  ProgressLine() = default;
  ProgressLine(const ProgressLine &) = delete;
  ~ProgressLine() { makeRoom(); }

  /// Whether standard error is a terminal that can write over a line.
  static bool hasTerminal();

  void show(std::string_view text);
  /// Takes the line away, and keeps it away while `write` runs.
  void makeRoom(llvm::function_ref<void()> write = nullptr);

private:
  std::mutex mutex;
  bool isTerminal = hasTerminal();
  std::optional<Clock::time_point> last;
};

/// While it lasts, a terminal shows the steps that this thread is in, once they have taken long.
/// A log gets nothing.
class TaskProgress {
public:
  using Clock = ProgressLine::Clock;
  static constexpr std::chrono::milliseconds delay{500};

  explicit TaskProgress(ProgressLine &line, Clock::time_point start = Clock::now());
  TaskProgress(const TaskProgress &) = delete;
  ~TaskProgress();

  /// For `RunSettings::progress`. It never stops a run.
  static bool countPrograms(uint64_t finished, uint64_t total);

private:
  friend class ProgressStep;

  void showUntilStopped(const std::stop_token &stop);

  ProgressLine &line;
  Clock::time_point start;
  /// Guards the steps and the count.
  std::mutex mutex;
  /// The outermost first.
  std::vector<std::string> steps;
  uint64_t finished = 0, total = 0;
  std::jthread ticker;
};

/// Names what this thread does for as long as it lasts, if the thread has a `TaskProgress`.
class ProgressStep {
public:
  explicit ProgressStep(std::string name);
  ProgressStep(const ProgressStep &) = delete;
  ~ProgressStep();

private:
  TaskProgress *task;
};

} // namespace tilecheck
