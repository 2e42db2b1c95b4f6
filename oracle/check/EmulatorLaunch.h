// Launches a compiled kernel in the emulator, as `launchOnGpu` does on a GPU.
#pragma once

#include "compiler/kernel/CompiledKernel.h"
#include "emulator/core/Launch.h"
#include "oracle/reference/Reference.h"

namespace tilecheck {

/// Inconclusive, by name, for a target that is not emulated.
Status checkEmulated(const Target &target);
/// The same, and for a block that the target cannot hold.
Status checkEmulated(const CompiledKernel &kernel);

struct EmulatorRun {
  /// All of the launch's buffers afterwards, in its order. Those that stay as they are share its
  /// memory.
  std::vector<Buffer> buffers;
  emulator::Summary summary;
};

/// `program` is the code of `kernel`, which has passed `checkEmulated`. `configuration` has the
/// limit and the schedule. Fails as `emulator::launch` does, and as a GPU's driver would for a
/// descriptor or another signature.
Result<EmulatorRun> launchInEmulator(const CompiledKernel &kernel, const emulator::Program &program,
                                     const Reference &reference,
                                     emulator::Configuration configuration);

} // namespace tilecheck
