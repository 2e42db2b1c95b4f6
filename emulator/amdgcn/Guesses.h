// LLVM makes a loop around a compare-and-swap of an atomic that the hardware lacks, and starts it
// with a plain load. That value is only a guess, so the load races with no atomic.
#pragma once

#include "emulator/amdgcn/Program.h"

namespace tilecheck::emulator::amdgcn {

/// Sets `isGuess` of the loads from which the expected values of `swaps` are computed.
void markGuesses(Program &program);

} // namespace tilecheck::emulator::amdgcn
