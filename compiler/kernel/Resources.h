// Whether a target has what a compiled kernel needs.
#pragma once

#include "compiler/kernel/CompiledKernel.h"

namespace tilecheck {

uint32_t tensorMemoryColumnsOf(const Target &target);

/// Inconclusive if one block needs more shared memory, threads or tensor memory than the kernel's
/// target has.
Status checkFits(const CompiledKernel &kernel);

} // namespace tilecheck
