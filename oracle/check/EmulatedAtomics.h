// Holds the atomics that the emulator has run against those of the source kernel.
#pragma once

#include "emulator/core/Launch.h"
#include "oracle/reference/Reference.h"

namespace tilecheck {

/// A fault, if `program` orders less than the kernel asks for, though no race may show in this
/// launch. The launch's buffers must be the emulator's first allocations.
std::optional<Failure> findWeakenedAtomic(const Reference &reference,
                                          std::span<const emulator::StrongAccess> accesses,
                                          const emulator::Program &program);

} // namespace tilecheck
