// How well a launch exercises its kernel, and which parameters could make it better.
#pragma once

#include "interp/synthesize/Trial.h"

namespace tilecheck::inputs {

struct Quality {
  /// What the launch lacks, in points. 0 is the best.
  int64_t penalty = 0;
  /// The parameters that what it lacks depends on.
  Sources suspects;
  /// Whether some code did not run that other programs might run.
  bool wantsMorePrograms = false;
  /// The instructions that write global memory, and those of them that wrote some lane.
  unsigned stores = 0;
  unsigned reachedStores = 0;
};

/// `gridSuspects` is what `fit` gave.
Quality assess(const Problem &problem, const Guess &guess, const Observation &seen,
               const Sources &gridSuspects);

} // namespace tilecheck::inputs
