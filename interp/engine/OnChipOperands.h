// The operands of an instruction that are views of on-chip memory.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

/// The view in operand `index`. Fails if it is poison.
Result<OnChipView> viewOperand(Frame &frame, const Instruction &instruction, size_t index);

/// The barrier in operand `index`. Fails unless it has been initialised.
Result<MBarrier *> barrierOperand(Frame &frame, const Instruction &instruction, size_t index);

Status checkNotFreed(Frame &frame, const Instruction &instruction, const OnChipView &view);

} // namespace tilecheck
