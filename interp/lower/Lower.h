// From the text of a kernel to its plan.
#pragma once

#include "interp/plan/Plan.h"
#include "support/Result.h"

#include <string_view>

namespace tilecheck {

struct Case;
struct Outline;

struct KernelSource {
  std::string_view text;
  /// What messages call the text.
  std::string_view path;
  /// The function to lower. Empty for the only public one.
  std::string_view entry;
  /// As for `Module::read`.
  std::string_view target;
  /// That of the Triton that wrote the text, such as `3.6.0`, where it is known.
  std::string_view release;
  bool isGluon = false;
};

/// The result points into `source`.
KernelSource kernelOf(const Case &source);

/// Invalid IR is an error. An op or type that the interpreter does not model is inconclusive, by
/// name. `outline`, unless null, is filled in.
Result<Plan> planKernel(const KernelSource &source, Outline *outline = nullptr);

} // namespace tilecheck
