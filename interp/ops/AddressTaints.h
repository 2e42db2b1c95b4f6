// What integer ops can tell about an address that came from `tt.ptr_to_int`. Its low bits and its
// distance from another in the same buffer are known, though the address itself is not.
#pragma once

#include "interp/ops/Elementwise.h"

namespace tilecheck {

/// Narrows the taints of the result of a binary integer op whose operands may be addresses.
void refineAddressTaints(const Instruction &instruction, const Elementwise &in, Tile &result);

} // namespace tilecheck
