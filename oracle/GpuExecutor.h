// The GPU executor, for those who want more than its verdict.
#pragma once

#include "oracle/Executor.h"

namespace tilecheck {

/// As `makeGpuExecutor`. An `agree` gains the field `profile`, or else a warning at the place
/// `timing`. The executors of a process that are made so take turns on the GPU.
std::unique_ptr<Executor> makeProfilingGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                                   Notes &notes);

/// What one launch gave, and where.
struct GpuOutputs {
  Recording origin;
  std::vector<Buffer> buffers;
};

/// As `makeGpuExecutor`. Each `execute` leaves its outputs in `last`, or none if the launch failed.
std::unique_ptr<Executor> makeKeepingGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                                 Notes &notes, std::optional<GpuOutputs> &last);

} // namespace tilecheck
