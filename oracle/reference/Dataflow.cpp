#include "oracle/reference/Dataflow.h"

#include "interp/plan/Analysis.h"
#include "interp/plan/BodyFacts.h"
#include "interp/plan/Opcode.h"
#include "oracle/reference/Approximations.h"
#include "oracle/reference/SamePlan.h"
#include "support/FloatFormat.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <set>

namespace tilecheck {
namespace {

/// Where a value comes from. *Data* is a float, a parameter of a combiner, or what follows from
/// those. All else is an index, which is the same in every further launch.
struct Origin {
  enum class Kind : uint8_t { Index, Constant, Data };

  Kind kind = Kind::Index;
  /// The bits of a constant, which for a float are those of an f64, or the number of the data.
  uint64_t number = 0;

  bool isData() const { return kind == Kind::Data; }
  auto operator<=>(const Origin &) const = default;
};

/// Numbers the ops that take or make data by what they compute, alike for several plans.
class Dataflow {
public:
  std::set<uint64_t> numbersIn(const Plan &given) {
    plan = &given;
    origins.assign(plan->registers.size(), {});
    writers.assign(plan->registers.size(), 0);
    turns.clear();
    for (const Instruction &op : plan->code)
      for (Register result : op.results)
        ++writers[result];
    for (auto [op, facts] : llvm::zip_equal(plan->code, analyze(*plan)))
      if (!facts.isDead)
        follow(op);
    return std::exchange(numbers, {});
  }

private:
  void follow(const Instruction &op) {
    using enum Opcode;
    std::vector<Origin> operands;
    operands.reserve(op.operands.size());
    for (Register operand : op.operands)
      operands.push_back(origins[operand]);
    if (op.opcode == Constant) {
      uint64_t bits = op.get<ConstantBits>().lanes[0];
      if (Scalar type = typeOf(op.results[0]); isFloat(type))
        bits = std::bit_cast<uint64_t>(decodeFloat(bits, type));
      origins[op.results[0]] = {Origin::Kind::Constant, bits};
    } else if (op.opcode == ConvertF && operands[0].kind == Origin::Kind::Constant) {
      double value = roundTo(std::bit_cast<double>(operands[0].number), typeOf(op.results[0]));
      origins[op.results[0]] = {Origin::Kind::Constant, std::bit_cast<uint64_t>(value)};
    } else if (llvm::is_contained({Move, Broadcast, Reshape, Trans, Hint}, op.opcode)) {
      // A register with several writers is where the paths of a branch or a loop meet.
      for (auto [origin, result] : llvm::zip(operands, op.results))
        if (writers[result] == 1)
          origins[result] = origin;
        else
          add(op, {origin, origins[result]}, {result});
    } else if (op.opcode != Merge) {
      if (llvm::is_contained({AddF, MulF, AddI, MulI, AndI, OrI, XorI}, op.opcode))
        std::ranges::sort(operands);
      add(op, std::move(operands), op.results);
    }
  }

  void add(const Instruction &op, std::vector<Origin> operands, std::vector<Register> made) {
    const auto *body = std::get_if<Body>(&op.attribute);
    if (body)
      llvm::append_range(made, body->parameters);
    std::vector<Scalar> types(made.size());
    std::ranges::transform(made, types.begin(), [&](Register each) { return typeOf(each); });
    if (!body && op.opcode != Opcode::ReadOnChip && llvm::none_of(types, isFloat) &&
        std::ranges::none_of(operands, &Origin::isData))
      return;
    bool isPure = hasAny(op.opcode, trait::Elementwise | trait::Multiplies);
    auto &alike = known[{op.opcode, std::move(operands), types, isPure ? 0 : turns[op.opcode]++}];
    auto found = llvm::find_if(alike, [&](const auto &each) {
      return !isPure || isSameAttribute(*each.first, op.attribute);
    });
    if (found == alike.end())
      found = alike.insert(found, {&op.attribute, std::exchange(next, next + 1 + made.size())});
    numbers.insert(found->second);
    for (auto [index, value] : llvm::enumerate(made))
      origins[value] = {Origin::Kind::Data, found->second + index};
  }

  Scalar typeOf(Register value) const { return plan->registers[value].element; }

  /// By opcode, operands, types of results, and the turn of an op that is not pure.
  std::map<std::tuple<Opcode, std::vector<Origin>, std::vector<Scalar>, unsigned>,
           std::vector<std::pair<const Attribute *, uint64_t>>>
      known;
  uint64_t next = 0;

  // Of the plan in hand.
  const Plan *plan = nullptr;
  std::vector<Origin> origins;
  std::vector<unsigned> writers;
  std::map<Opcode, unsigned> turns;
  std::set<uint64_t> numbers;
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
  Dataflow dataflow;
  return (hasApproximations(plan) || hasOpenCombiner(plan)) &&
         dataflow.numbersIn(plan) != dataflow.numbersIn(before);
}

} // namespace tilecheck
