// The values of an elementwise instruction, as a loop over bare lanes.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

struct LaneOp {
  /// `in` holds the lanes of each operand. False if some lane is poison, which is then 0, or if a
  /// library function has failed.
  using Loop = bool (*)(const LaneOp &op, void *out, const void *const *in, size_t count);

  const Instruction *instruction = nullptr;
  /// Null if the instruction has none.
  Loop loop = nullptr;
  /// The types of the result and of the first operand.
  Scalar type = Scalar::I32;
  Scalar from = Scalar::I32;
};

} // namespace tilecheck
