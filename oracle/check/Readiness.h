// How far through Triton's ttgir stage some IR has come. A pass may fail on IR that it is never
// meant to see, and that is no bug.
#pragma once

#include "support/Target.h"

namespace tilecheck {

struct Readiness {
  bool hasLayouts = false;
  /// Something that the ttgir stage removes, and the lowering to LLVM cannot take. May be empty.
  std::string_view unfinished;
  /// Whether it shows the work of that stage's late passes, which cannot be done twice.
  bool isAdvanced = false;
};

/// `text` is in the syntax of Triton 3.3 or later.
Readiness readinessOf(std::string_view text, const Target &target);

/// The IR that Gluon's frontend would make for `target`, where it made `text` for another GPU of
/// the same vendor. Nothing if the kernel has ops or layouts that only some of those GPUs may have.
std::optional<std::string> retargeted(std::string_view text, const Target &target);

} // namespace tilecheck
