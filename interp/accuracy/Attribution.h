// Each line's share of the errors, from runs in which only that line rounds.
#pragma once

#include "interp/accuracy/Errors.h"
#include "interp/accuracy/Evaluator.h"

namespace tilecheck::accuracy {

struct Suspects {
  /// The sources that changed a value, in the run in which all round.
  std::vector<uint32_t> sources;
  /// The instructions that often cancel, or whose outcomes differ in f64.
  std::vector<Label> hazards;
  /// The groups to run, and how many of the launch's each stands for. Empty for all.
  ByGroup sample;
};

/// Sets the contributions of `outputs`.
Status attribute(const WidePlan &wide, Evaluator &evaluator, const Suspects &suspects,
                 llvm::ArrayRef<OutputError *> outputs);

} // namespace tilecheck::accuracy
