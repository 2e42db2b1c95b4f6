// What the user asks of a reduction.
#pragma once

#include "ir/Release.h"
#include "oracle/Judge.h"

#include <atomic>

namespace tilecheck::reduce {

struct Settings {
  CaseRequest request;
  CompilerSettings compiler;
  GpuSettings gpu;
  RunSettings run;
  /// `passes`, `emulator`, `gpu` or `recorded`. Empty means whichever shows a failure.
  std::string against;
  /// If not empty, a shell command that accepts the candidates to keep.
  std::string test;
  /// The syntax that the command is given. None means the first that it accepts.
  std::optional<Release> release;
  std::string folder;
  unsigned jobs = 1;
  /// For a hang that is known already: how long to wait for it at the start.
  std::optional<double> firstSeconds;
  /// After this long a search gives its best case so far, which is then checked as any other.
  std::optional<double> searchSeconds;
  std::function<void(std::string_view)> progress;
  /// Called once the failure is confirmed, from when on an interruption has something to keep.
  std::function<void()> onSearchStart;
  /// Once this is set, the best case so far is the result.
  const std::atomic<bool> *isInterrupted = nullptr;
};

} // namespace tilecheck::reduce
