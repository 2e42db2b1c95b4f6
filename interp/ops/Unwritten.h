// What loads and atomics do about memory that nothing has written.
#pragma once

#include "interp/engine/Frame.h"
#include "interp/memory/Footprint.h"

namespace tilecheck {

/// Taints the lanes of `result` that `load` has read from there.
void taintUnwritten(Frame &frame, const Instruction &load, const Footprint &footprint,
                    Tile &result);

bool hasUnwritten(const Memory &memory, const Footprint &footprint);

} // namespace tilecheck
