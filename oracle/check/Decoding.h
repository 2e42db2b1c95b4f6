// Gives a compiled kernel to the emulator of its instruction set.
#pragma once

#include "compiler/kernel/CompiledKernel.h"
#include "emulator/core/Program.h"

namespace tilecheck {

struct DecodedKernel {
  Result<emulator::SharedProgram> program = Failure();
  /// The text whose lines its faults cite: the PTX, or the disassembly of AMD's binary.
  std::string listing;
};

/// Of the kernel's target, only the vendor counts. `path` names the listing in messages.
DecodedKernel decode(const CompiledKernel &kernel, const std::string &path);

} // namespace tilecheck
