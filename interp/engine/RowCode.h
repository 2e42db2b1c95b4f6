// The body of a reduction or a scan as a list of loops over bare rows of 32-bit lanes.
#pragma once

#include "interp/engine/LaneOp.h"

namespace tilecheck {

/// Values are numbered: the body's parameters first, then the others in the order of the code.
struct RowCode {
  struct Step : LaneOp {
    unsigned result;
    std::vector<unsigned> operands;
  };
  /// A value that is the same in every lane: the result of `constant`, or else `outer`.
  struct Uniform {
    unsigned value;
    const Instruction *constant;
    Register outer;
  };

  std::vector<Step> steps;
  std::vector<Uniform> uniforms;
  std::vector<unsigned> results;
  unsigned valueCount = 0;
};

} // namespace tilecheck
