// The real function that an op stands for, and what a GPU computes in its place.
#pragma once

#include "interp/mathlib/LaneFunction.h"
#include "interp/plan/Plan.h"
#include "support/Target.h"

#include "llvm/ADT/ArrayRef.h"

namespace tilecheck::accuracy {

struct Estimate;

struct Function {
  static constexpr size_t maxOperands = 3;

  std::string name;
  double (*exact)(const double *operands) = nullptr;
  Scalar type = Scalar::F32;
  /// As the reference computes it. Null for a division.
  std::shared_ptr<const LaneFunction> reference;
  /// Null unless the target takes an approximate instruction.
  const Estimate *estimate = nullptr;

  /// Whether its results are whole numbers.
  bool isStepwise() const;
  bool isExponential() const;
  /// The target's results. The operands are numbers of `type`.
  std::vector<float> onTarget(llvm::ArrayRef<std::vector<float>> operands) const;
};

/// For an Apply or a DivF. Nothing if it is none of the functions that the reference knows.
std::optional<Function> functionOf(const Plan &plan, const Instruction &instruction,
                                   const Target &target);

} // namespace tilecheck::accuracy
