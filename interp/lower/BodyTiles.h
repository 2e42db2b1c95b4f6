// Tensors in the body of a reduce, scan or map, where the engine has only scalars. Gluon's
// combiners make pairs for packed arithmetic, and TorchInductor's make a tensor to ask for its
// type.
#pragma once

#include "interp/lower/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecheck::lower {

/// The instructions on tensors are set aside, and a lane is computed only if a scalar needs it.
class BodyTiles {
public:
  /// Takes the instructions from `first` on out of the plan.
  void setAside(Builder &builder, Label first);
  /// Emits what computes the scalar `value`. None if that takes an instruction that cannot be done
  /// lane by lane, or a tensor that has come through a branch.
  std::optional<Register> compute(Builder &builder, Register value) const;

private:
  class Emitter;

  /// By their results.
  llvm::DenseMap<Register, Instruction> makers;
};

} // namespace tilecheck::lower
