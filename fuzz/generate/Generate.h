// Makes a valid, well-defined kernel and its launches from a seed. docs/generating.md says how.
#pragma once

#include "case/Case.h"

namespace tilecheck::generate {

struct Settings {
  /// Empty means that each seed draws one.
  std::string target;
  /// These replace what the seed draws.
  CompileOptions options;
  /// Empty means that each seed draws a subset.
  std::vector<std::string> features;
  /// How many launches to make. The kernel and the first launch do not depend on it.
  unsigned launches = 1;
};

struct Program {
  /// At least one. All have the same kernel, target and options, and each was run and is defined.
  std::vector<Case> launches;
  /// What it was drawn from.
  std::vector<std::string> features;
};

/// Refuses an unknown target or feature.
Status check(const Settings &settings);

/// The same seed and settings give the same program on every machine. Safe to call from many
/// threads.
Result<Program> generateProgram(uint64_t seed, const Settings &settings);

} // namespace tilecheck::generate
