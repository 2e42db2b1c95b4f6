// What an atomic read-modify-write leaves in memory.
#pragma once

#include "interp/plan/Attributes.h"
#include "interp/range/Legal.h"

namespace tilecheck {

/// All three are zero-extended bits of `type`.
uint64_t updatedBits(AtomicKind kind, Scalar type, uint64_t old, uint64_t operand);

Legal updatedRange(AtomicKind kind, Scalar type, const Legal &old, const Legal &operand);

} // namespace tilecheck
