// What the handlers of on-chip memory and asynchronous work share.
#pragma once

#include "interp/engine/OnChipOperands.h"

namespace tilecheck {

inline Actor actorOf(Frame &frame, const Instruction &instruction) {
  return {instruction.site, frame.agent().partition};
}

/// The taints on which value a scalar or a view has, with a range counted as one.
Taints choiceTaints(const Tile &tile);

Status beginCopy(Frame &frame, const Instruction &instruction);
/// Called once the TMA stores that are in `known` have written global memory. Null stands for all.
Status finishStores(Frame &frame, const Clock *known);

} // namespace tilecheck
