// Runs instructions on given contents of the vector registers.
#pragma once

#include "tests/unit/amdgcn/Harness.h"

namespace tilecheck::emulator::amdgcn {

/// v0, v1 and so on. Each has 64 words for each wave.
using Registers = std::vector<Words>;

/// Runs `code` with each set of vector instructions that the host has, and gives `check` what it
/// leaves in the same registers. It must keep v127 and s[100:101]. The test fails if a run does.
void runOnRegisters(const std::string &code, const Registers &registers, Shape shape,
                    const std::function<void(const Registers &)> &check);

/// Such as `v[4:7]`, or `v4` for one.
std::string vectorsFrom(size_t first, size_t count);

} // namespace tilecheck::emulator::amdgcn
