// Looks through the candidates of all parameters for the guess of the best quality.
#pragma once

#include "interp/synthesize/Quality.h"

namespace tilecheck::inputs {

struct TriedGuess {
  Guess guess;
  Observation seen;
  Quality quality;
  /// The launch before it runs.
  Launch launch;
};

/// Its effort is counted in steps and not in time, so that it ends the same way on every machine.
TriedGuess search(const Problem &problem);

} // namespace tilecheck::inputs
