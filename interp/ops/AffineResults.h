// Integer and pointer ops whose result follows from the affine forms of their operands.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

/// Sets the result of an elementwise instruction without computing a lane, and gives true, if its
/// operands are affine and it is too. A comparison with the same answer in all lanes is a splat.
bool setAffineResult(Frame &frame, const Instruction &instruction);

} // namespace tilecheck
