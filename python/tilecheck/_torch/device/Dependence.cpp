#include "Dependence.h"

#include "HostCall.h"
#include "Unwritten.h"

namespace tilecheck::device {
namespace {

/// An operand is copied if it is small, or if the operator is likely to take as long as the copy.
bool isWorthCopying(const at::Tensor &tensor, bool picks) {
  constexpr size_t small = size_t{16} << 20, large = size_t{1} << 30, sparsest = 8;
  size_t extent = extentOf(tensor);
  return extent <= small || (!picks && extent <= std::min(large, sparsest * tensor.nbytes()));
}

bool isTarget(const c10::Argument &parameter) {
  return parameter.alias_info() && parameter.alias_info()->isWrite();
}

void forEachTensor(const c10::IValue &value, const auto &visit) {
  if (value.isTensor() && value.toTensor().defined())
    visit(value.toTensor());
  else if (value.isList() && !value.isIntList())
    for (const c10::IValue &item : value.toListRef())
      forEachTensor(item, visit);
}

} // namespace

Dependence::Dependence(const c10::OperatorHandle &op, c10::ArrayRef<c10::IValue> operands,
                       bool picks, Run run) {
  const std::vector<c10::Argument> &parameters = op.schema().arguments();
  const std::string &name = op.operator_name().name;
  // A collective does not declare what it writes, and must not run twice. Nor must what is random.
  bool isCollective = !name.starts_with("aten::");
  bool isFollowed = !isCollective && name != "aten::fill_" && name != "aten::zero_" &&
                    !op.hasTag(at::Tag::nondeterministic_seeded);
  for (size_t i = 0; i < operands.size(); ++i)
    forEachTensor(operands[i], [&](const at::Tensor &tensor) {
      if (isCollective || isTarget(parameters[i]))
        targets.push_back(tensor);
      const char *own = isFollowed && !parameters[i].is_out() ? findUnwritten(tensor) : nullptr;
      site = site ? site : own;
      isFollowed &= !(own || isTarget(parameters[i])) || isWorthCopying(tensor, picks);
    });

  for (int variant = 0; site && isFollowed && variant < 2; ++variant) {
    torch::jit::Stack stack(operands.begin(), operands.end());
    Tensors outcome;
    try {
      for (size_t i = 0; i < stack.size(); ++i)
        replaceTensors(stack[i], [&](const at::Tensor &tensor) {
          if (tensor.defined() && isTarget(parameters[i]))
            return outcome.emplace_back(withOtherGarbage(tensor, variant));
          return findUnwritten(tensor) ? withOtherGarbage(tensor, variant) : tensor;
        });
      run(&stack);
    } catch (const std::exception &) {
      continue; // The real run decides what is raised.
    }
    for (const c10::IValue &result : stack)
      forEachTensor(result, [&](const at::Tensor &tensor) { outcome.push_back(tensor); });
    others.push_back(std::move(outcome));
  }
}

void Dependence::mark(c10::ArrayRef<c10::IValue> results) const {
  for (const at::Tensor &target : targets)
    markWritten(target);
  if (others.empty())
    return;
  Tensors outcome = targets;
  for (const c10::IValue &result : results)
    forEachTensor(result, [&](const at::Tensor &tensor) { outcome.push_back(tensor); });
  for (const Tensors &other : others)
    for (size_t i = 0; i < std::min(outcome.size(), other.size()); ++i)
      markDifferences(outcome[i], other[i], site);
}

} // namespace tilecheck::device
