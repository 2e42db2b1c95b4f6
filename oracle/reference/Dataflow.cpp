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
  auto operator<=>(const Origin &) const = default;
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
class Dataflow {
public:
  explicit Dataflow(const Plan &plan)
      : plan(plan), origins(plan.registers.size()), writers(plan.registers.size()) {
    for (const Instruction &op : plan.code)
      for (Register result : op.results)
        ++writers[result];
    for (const Instruction &op : plan.code)
      follow(op);
  }

  std::vector<Node> nodes;

private:
  void follow(const Instruction &op) {
    using enum Opcode;
    std::vector<Origin> operands;
    operands.reserve(op.operands.size());
    for (Register operand : op.operands)
      operands.push_back(origins[operand]);
    if (op.opcode == Constant) {
      origins[op.results[0]] = {Origin::Kind::Constant, op.get<ConstantBits>().lanes[0]};
    } else if (llvm::is_contained({Move, Broadcast, Reshape, Trans, Hint}, op.opcode)) {
      // A register with several writers is where the paths of a branch or a loop meet.
      for (auto [origin, result] : llvm::zip(operands, op.results))
        if (writers[result] == 1)
          origins[result] = origin;
        else
          add(op, {origin, origins[result]}, result);
    } else if (op.opcode != Merge) {
      if (llvm::is_contained({AddF, MulF, AddI, MulI, AndI, OrI, XorI}, op.opcode))
        std::ranges::sort(operands);
      add(op, std::move(operands), op.results);
    }
  }

  void add(const Instruction &op, std::vector<Origin> operands, llvm::ArrayRef<Register> results) {
    Node node{&op, std::move(operands)};
    for (Register result : results)
      node.results.push_back(plan.registers[result].element);
    const auto *body = std::get_if<Body>(&op.attribute);
    if (!body && op.opcode != Opcode::ReadOnChip && llvm::none_of(node.results, isFloat) &&
        std::ranges::none_of(node.operands, &Origin::isData))
      return;
    nodes.push_back(std::move(node));
    for (llvm::ArrayRef<Register> values :
         {results, body ? llvm::ArrayRef(body->parameters) : llvm::ArrayRef<Register>()})
      for (Register value : values)
        origins[value] = {Origin::Kind::Data, made++};
  }

  const Plan &plan;
  /// By register.
  std::vector<Origin> origins;
  std::vector<unsigned> writers;
  uint64_t made = 0;
};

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
         Dataflow(normalFormOf(plan)).nodes != Dataflow(normalFormOf(before)).nodes;
}

} // namespace tilecheck
