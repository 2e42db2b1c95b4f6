// Synthesizes the grid and the arguments that a bare kernel was not given. docs/inputs.md says how.
#pragma once

#include "case/Case.h"
#include "interp/Interpreter.h"

namespace tilecheck {

struct SynthesisSettings {
  uint64_t seed = 0;
  /// Whether the case's grid is to be kept.
  bool hasGrid = false;
  RunSettings run;
};

struct Synthesized {
  /// What was chosen, for the user. Empty if there was nothing to choose.
  std::vector<std::string> notes;
  /// Set if the launch says nothing about the kernel: it stores nothing, or it fails in a way that
  /// the choices may have caused. It is inconclusive.
  std::optional<Failure> excuse;
};

/// Completes `target`, with the best attempt if none works. Fails if what is given does not fit the
/// kernel's signature.
Result<Synthesized> synthesizeInputs(Case &target, const Plan &plan,
                                     const SynthesisSettings &settings);

} // namespace tilecheck
