// The progress of a launch from Python, on the script's terminal.
#pragma once

#include "support/Progress.h"

namespace tilecheck::python {

/// It belongs to the thread that launches, and costs next to nothing until it is shown.
class LaunchProgress {
public:
  explicit LaunchProgress(std::string_view kernel) : kernel(kernel) {}

  /// Shows the steps from now on, unless `sys.stderr` is no terminal, as under pytest's capture.
  void begin();
  /// For a plain run, which begins to show itself once it has taken long.
  void countPrograms(uint64_t finished, uint64_t total);
  /// For what the kernel prints.
  void makeRoom(llvm::function_ref<void()> write) { shown ? shown->line.makeRoom(write) : write(); }

private:
  struct Shown {
    Shown(std::string title, TaskProgress::Clock::time_point start)
        : task(line, start), step(std::move(title)) {}

    ProgressLine line;
    TaskProgress task;
    ProgressStep step;
  };

  std::string_view kernel;
  TaskProgress::Clock::time_point start = TaskProgress::Clock::now();
  bool hasBegun = false;
  std::optional<Shown> shown;
};

} // namespace tilecheck::python
