// Runs a kernel on the CPU and gives one legal result.
#pragma once

#include "case/Launch.h"
#include "interp/engine/RunSettings.h"
#include "interp/plan/Mention.h"
#include "interp/plan/Plan.h"
#include "support/Result.h"

namespace tilecheck {

struct RunReport {
  /// For each buffer, whether the kernel stored to it.
  std::vector<bool> wasStored;
  std::vector<Warning> warnings;
  /// What all programs together have spent.
  uint64_t steps = 0;
};

/// Runs every program of `launch`, and leaves the results in its buffers. Fails as undefined if the
/// kernel is at fault, and as inconclusive at a limit.
Result<RunReport> interpret(const Plan &plan, Launch &launch, const RunSettings &settings);

} // namespace tilecheck
