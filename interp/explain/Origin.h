// Finds where a faulty lane went wrong, by running its program again and following every lane.
// A run thus pays nothing for it until there is something to report.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

struct LaneOrigin {
  uint32_t site = 0;
  /// For a wrap, such as "65536 * 32768 is -2147483648 in i32". For unwritten memory, the element.
  std::string detail;
};

// Each asks about a row-major `lane` of an operand of the instruction that `frame` is at. The
// program runs on memory as it is by now and writes nothing, so it may not get there again.

/// The op that gave the lane `topic`, which is `taint::maskedOff`, `poison` or `unwritten`.
std::optional<LaneOrigin> findTaint(Frame &frame, const Instruction &instruction, size_t operand,
                                    size_t lane, Taints topic);

/// Some load that has read unwritten memory, where no lane can be followed. There must be one.
LaneOrigin anyUnwrittenRead(const Machine &machine);

/// The first integer op on the way to the address whose result did not fit its type.
std::optional<LaneOrigin> findWrap(Frame &frame, const Instruction &access, size_t lane);

} // namespace tilecheck
