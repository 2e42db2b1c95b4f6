// What an atomic read-modify-write leaves in memory.
#pragma once

#include "interp/plan/Opcode.h"

namespace tilecheck {

/// All three are zero-extended bits of `type`.
uint64_t updatedBits(AtomicKind kind, Scalar type, uint64_t old, uint64_t operand);

} // namespace tilecheck
