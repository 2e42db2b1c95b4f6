// The GPU executor, for those who want to know how fast a kernel is too.
#pragma once

#include "oracle/Executor.h"

namespace tilecheck {

/// As `makeGpuExecutor`. An `agree` gains the field `profile`, or else a warning at the place
/// `timing`. The executors of a process that are made so take turns on the GPU.
std::unique_ptr<Executor> makeProfilingGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                                   Notes &notes);

} // namespace tilecheck
