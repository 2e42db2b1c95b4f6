// Tells Triton's lowering from LLVM, by emulating the same LLVM IR compiled with less optimisation.
#pragma once

#include "oracle/check/Build.h"

namespace tilecheck {

/// `wrong` is the emulator's verdict on the build's own binary, which is for AMD. This takes up to
/// two more compilations.
LlvmTrial tryLessOptimised(const Verdict &wrong, Reference &reference, Build &build);

} // namespace tilecheck
