#include "oracle/reference/Dataflow.h"

#include "interp/plan/BodyFacts.h"
#include "interp/plan/Opcode.h"
#include "oracle/reference/Approximations.h"
#include "oracle/reference/NormalForm.h"
#include "oracle/reference/SamePlan.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// Where a value comes from.
struct Origin {
  enum class Kind : uint8_t { Index, Constant, Data };

  Kind kind = Kind::Index;
  /// The bits of a constant, or how many values of data were made before this one.
  uint64_t number = 0;

  bool isData() const { return kind == Kind::Data; }
  bool operator==(const Origin &) const = default;
};

/// An op that takes or makes data: a float, a parameter of a combiner, or what follows from those.
/// All else is an index, which is the same in every further launch.
struct Node {
  const Instruction *op;
  std::vector<Origin> operands;
  std::vector<Scalar> results;

  bool operator==(const Node &other) const {
    return op->opcode == other.op->opcode && operands == other.operands &&
           results == other.results &&
           (!hasAny(op->opcode, trait::Elementwise | trait::Multiplies) ||
            isSameAttribute(op->attribute, other.op->attribute));
  }
};

/// For a plan in normal form, in which merging and moving ops changes nothing.
std::vector<Node> dataflowOf(const Plan &plan) {
  using enum Opcode;
  std::vector<Node> nodes;
  std::vector<Origin> origins(plan.registers.size());
  uint64_t made = 0;
  auto make = [&](Register value) { origins[value] = {Origin::Kind::Data, made++}; };
  for (const Instruction &op : plan.code) {
    Node node{&op};
    for (Register operand : op.operands)
      node.operands.push_back(origins[operand]);
    for (Register result : op.results)
      node.results.push_back(plan.registers[result].element);
    const auto *body = std::get_if<Body>(&op.attribute);
    if (op.opcode == Constant) {
      origins[op.results[0]] = {Origin::Kind::Constant, op.get<ConstantBits>().lanes[0]};
    } else if (llvm::is_contained({Broadcast, Reshape, Trans, Hint}, op.opcode)) {
      origins[op.results[0]] = node.operands[0];
    } else if (body || llvm::any_of(node.results, isFloat) ||
               std::ranges::any_of(node.operands, &Origin::isData) || op.opcode == ReadOnChip) {
      llvm::for_each(op.results, make);
      if (body)
        llvm::for_each(body->parameters, make);
      nodes.push_back(std::move(node));
    }
  }
  return nodes;
}

bool hasOpenCombiner(const Plan &plan) {
  return llvm::any_of(llvm::enumerate(plan.code), [&](const auto &each) {
    if (!llvm::is_contained({Opcode::Reduce, Opcode::Scan}, each.value().opcode))
      return false;
    BodyFacts facts(plan, each.index());
    return !facts.isOrderFree && !facts.isFloatSum;
  });
}

} // namespace

bool mayLeaveMoreOpen(const Plan &plan, const Plan &before) {
  return (hasApproximations(plan) || hasOpenCombiner(plan)) &&
         dataflowOf(normalFormOf(plan)) != dataflowOf(normalFormOf(before));
}

} // namespace tilecheck
