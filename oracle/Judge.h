// Says whether what an executor gives for a case is a legal result.
#pragma once

#include "oracle/Executor.h"
#include "oracle/Verdict.h"

namespace tilecheck {

struct JudgeSettings {
  RunSettings run;
  /// Whether a warning makes the kernel undefined.
  bool isStrict = false;
};

Verdict judge(const Subject &subject, Executor &executor, const JudgeSettings &settings);
/// For a kernel that cannot be run, because of `failure`. Unless that is bad input, the compiler
/// may still be seen to crash on it.
Verdict judgeUnrunnable(const Case &source, const Failure &failure, Executor &executor);

} // namespace tilecheck
