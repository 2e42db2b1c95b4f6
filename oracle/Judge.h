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

/// The threads that a program has under these options, on a GPU with 32-lane warps.
unsigned threadsPerProgram(const CompileOptions &options);

} // namespace tilecheck
