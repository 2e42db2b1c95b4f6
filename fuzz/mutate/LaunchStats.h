// Runs a launch to see whether it is fit to test a compiler with.
#pragma once

#include "case/Case.h"

namespace tilecheck::mutate {

struct LaunchStats {
  uint64_t stored = 0;
  /// Of the stored elements: those that a comparison would check, and that are not NaN.
  uint64_t telling = 0;
  size_t warnings = 0;
  bool hasHazard = false;
  bool hasPassHazard = false;

  /// Whether a mutant of a kernel with the trial `parent` is worth compiling.
  bool keepsUpWith(const LaunchStats &parent) const;
};

/// Fails if the launch is undefined, takes more than `steps` in all, or gives too little to check.
Result<LaunchStats> tryLaunch(const Case &launch, uint64_t steps);

} // namespace tilecheck::mutate
