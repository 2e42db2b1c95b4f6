// Where the floats of a plan come from and go to, as far as that tells what a rounding is.
#pragma once

#include "interp/plan/Analysis.h"

namespace tilecheck::accuracy {

class Uses {
public:
  explicit Uses(const Plan &plan);

  /// The instruction that computes `value`, past conversions and changes of shape. Null for a
  /// parameter.
  const Instruction *originOf(Register value) const;
  /// The first instruction that computes with `value`, past the same. It may be null.
  const Instruction *firstUseOf(Register value) const;
  /// Whether the result is computed from its own value in an earlier iteration.
  bool isCarried(const Instruction &instruction) const;
  /// Whether `value` is stored as it is, to a buffer that the kernel also loads from.
  bool isKeptInMemory(Register value) const;
  /// Whether the results only ever go into atomics, as the bits of `tl.atomic_max`'s floats do.
  bool endsInAtomics(const Instruction &instruction) const;
  /// For `c + dot(a, b, 0)`, which Triton makes `dot(a, b, c)`: the dot.
  const Instruction *mergedDotOf(const Instruction &addition) const;

  const std::vector<InstructionFacts> facts;

private:
  const Plan &plan;
  std::vector<const Instruction *> writers;
  std::vector<llvm::SmallVector<const Instruction *, 2>> users;
  /// The parameters that are loaded from.
  llvm::SmallBitVector loaded;
};

} // namespace tilecheck::accuracy
