// Runs clusters that never meet in global memory in any order, on several threads if that pays.
#pragma once

#include "emulator/core/Launch.h"

namespace tilecheck::emulator {

/// Gives just what running them one after another would. Gives nothing if a cluster meets another
/// or fails. Fails only if it is interrupted.
Result<std::optional<Summary>>
runSideBySide(const Program &program, const Configuration &configuration, GlobalMemory &memory);

} // namespace tilecheck::emulator
