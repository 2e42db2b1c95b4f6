// What the code of a reduction's, a scan's or a map's body allows.
#pragma once

#include "interp/plan/Plan.h"

#include "llvm/ADT/SmallBitVector.h"

namespace tilecheck {

struct BodyFacts {
  BodyFacts(const Plan &plan, Label owner);

  /// Whether the body can run on a whole row of lanes at once: it is elementwise, with no branches.
  bool runsOnRows = true;
  /// Whether each result is the float sum of its own two parameters.
  bool isFloatSum = false;
  /// Whether each result is one exact, associative and commutative op on its own two parameters.
  bool isOrderFree = false;

  /// A parameter that some results use more than once, and only linearly. Interval arithmetic would
  /// count its width each time, as in `mean + (x - mean) * w`. Those results have their extremes
  /// at the two ends of the parameter.
  struct Pivot {
    size_t parameter;
    llvm::SmallBitVector results;
  };
  std::vector<Pivot> pivots;
};

} // namespace tilecheck
