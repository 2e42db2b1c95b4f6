// Finds where a faulty lane went wrong, by running its program again and following every lane.
// A run thus pays nothing for it until there is something to report.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

// Each asks about a row-major `lane` of an operand of the instruction that `frame` is at. The
// program runs on memory as it is by now and writes nothing, so it may not get there again.

TaintFinder findTaint;

/// The first integer op on the way to the address whose result did not fit its type.
std::optional<LaneOrigin> findWrap(Frame &frame, const Instruction &access, size_t lane);

} // namespace tilecheck
