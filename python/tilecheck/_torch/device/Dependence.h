// Tells which elements of an operator's results depend on memory that nothing has written. The
// operator runs twice more with other garbage there, so none needs a rule of its own.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/FunctionRef.h>

namespace tilecheck::device {

class Dependence {
public:
  using Run = c10::function_ref<void(torch::jit::Stack *)>;

  /// Make it before the operator runs. `operands` are on the host. `picks` says that it may touch
  /// only a small part of one.
  Dependence(const c10::OperatorHandle &op, c10::ArrayRef<c10::IValue> operands, bool picks,
             Run run);

  void mark(c10::ArrayRef<c10::IValue> results) const;

private:
  using Tensors = c10::SmallVector<at::Tensor, 2>;

  /// Gives the targets and then the results of a run with operands after `replace`, or nothing.
  std::optional<Tensors>
  runWith(c10::ArrayRef<c10::IValue> operands, Run run,
          c10::function_ref<at::Tensor(const at::Tensor &, const c10::Argument &)> replace) const;

  const std::vector<c10::Argument> &parameters;
  /// For a fill, and a comparison, which few runs cannot tell from a constant: what it reads.
  Tensors pointwise;
  /// For a scatter into a target that is too large to copy: what it makes of zeros.
  at::Tensor touched;
  /// The operands that it writes.
  Tensors targets;
  /// For each further run: its targets, and then its results.
  c10::SmallVector<Tensors, 0> others;
  const char *site = nullptr;
};

} // namespace tilecheck::device
