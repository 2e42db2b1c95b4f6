// The views and barriers that instructions take.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

/// The view in operand `index`. Fails if it is poison.
Result<OnChipView> viewOperand(Frame &frame, const Instruction &instruction, size_t index);

/// The barrier in operand `index`. Fails unless it has been initialised.
Result<MBarrier *> barrierOperand(Frame &frame, const Instruction &instruction, size_t index);

/// The taints on which value a scalar or a view has, with a range counted as one.
Taints choiceTaints(const Tile &tile);

} // namespace tilecheck
