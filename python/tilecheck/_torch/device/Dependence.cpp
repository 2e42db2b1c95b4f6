#include "Dependence.h"

#include "CallSite.h"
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

bool isComparison(std::string_view name) {
  constexpr std::array names{"aten::eq", "aten::ne", "aten::lt",
                             "aten::le", "aten::gt", "aten::ge"};
  return std::ranges::find(names, name) != names.end();
}

bool isRandom(const c10::OperatorHandle &op, c10::ArrayRef<c10::IValue> operands) {
  if (!op.hasTag(at::Tag::nondeterministic_seeded))
    return false;
  std::optional<int> dropout = op.schema().argumentIndexWithName("dropout_p");
  return !dropout || operands[*dropout].toDouble() != 0;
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
                       bool picks, Run run)
    : parameters(op.schema().arguments()) {
  const std::string &name = op.operator_name().name;
  // A collective does not declare what it writes, and must not run twice. Nor must what is random.
  bool isCollective = !name.starts_with("aten::");
  bool isFollowed = !isCollective && !isRandom(op, operands);
  bool fills = name == "aten::fill_" || name == "aten::zero_";
  bool isCopyable = true;
  for (size_t i = 0; i < operands.size(); ++i)
    forEachTensor(operands[i], [&](const at::Tensor &tensor) {
      if (isCollective || isTarget(parameters[i]))
        targets.push_back(tensor);
      bool isRead = !parameters[i].is_out() && !(fills && i == 0);
      const char *own = isFollowed && isRead ? findUnwritten(tensor) : nullptr;
      site = eitherSite(site, own);
      if (own && (fills || isComparison(name)))
        pointwise.push_back(tensor);
      isCopyable &= !(own || isTarget(parameters[i])) || isWorthCopying(tensor, picks);
    });
  if (!site || !pointwise.empty())
    return;

  if (!isCopyable && picks && targets.size() == 1 && !parameters.back().is_out())
    if (auto outcome = runWith(operands, run, [](const at::Tensor &tensor, const auto &parameter) {
          return isTarget(parameter) ? untouchedLike(tensor) : tensor;
        }))
      touched = outcome->front();
  for (bool isHigh : {false, true}) {
    auto replace = [&](const at::Tensor &tensor, const c10::Argument &parameter) {
      // Other operands may be indices, which not every kernel checks.
      bool isData = parameter.name() == "self" || parameter.name() == "other";
      Garbage garbage = !isHigh ? Garbage::Low : isData ? Garbage::High : Garbage::One;
      return isTarget(parameter) || findUnwritten(tensor) ? withOtherGarbage(tensor, garbage)
                                                          : tensor;
    };
    if (std::optional<Tensors> outcome =
            isCopyable ? runWith(operands, run, replace) : std::nullopt)
      others.push_back(std::move(*outcome));
  }
}

std::optional<Dependence::Tensors> Dependence::runWith(
    c10::ArrayRef<c10::IValue> operands, Run run,
    c10::function_ref<at::Tensor(const at::Tensor &, const c10::Argument &)> replace) const {
  torch::jit::Stack stack(operands.begin(), operands.end());
  Tensors outcome;
  try {
    for (size_t i = 0; i < stack.size(); ++i)
      replaceTensors(stack[i], [&](const at::Tensor &tensor) {
        if (!tensor.defined())
          return tensor;
        at::Tensor other = replace(tensor, parameters[i]);
        return isTarget(parameters[i]) ? outcome.emplace_back(other) : other;
      });
    run(&stack);
  } catch (const std::exception &) {
    return std::nullopt; // The real run decides what is raised.
  }
  for (const c10::IValue &result : stack)
    forEachTensor(result, [&](const at::Tensor &tensor) { outcome.push_back(tensor); });
  return outcome;
}

void Dependence::mark(c10::ArrayRef<c10::IValue> results) const {
  if (touched.defined())
    return markAsTouched(targets.front(), touched);
  for (const at::Tensor &target : targets)
    markWritten(target);
  for (const at::Tensor &operand : pointwise)
    addMarks(results.front().toTensor(), operand);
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
