// Control flow and all that has an effect keep their order. Any other op *floats*: it is numbered
// by what it computes, and written once, just before the first op that needs it.
#include "oracle/reference/NormalForm.h"

#include "interp/plan/Analysis.h"
#include "interp/plan/Opcode.h"
#include "oracle/reference/SamePlan.h"

#include "llvm/ADT/STLExtras.h"

#include <map>

namespace tilecheck {
namespace {

/// Calls `visit` with a reference to each label in the attribute.
void forEachLabel(Attribute &attribute, llvm::function_ref<void(Label &)> visit) {
  if (auto *jump = std::get_if<Destination>(&attribute))
    visit(jump->label);
  if (auto *body = std::get_if<Body>(&attribute))
    visit(body->end);
  if (auto *fork = std::get_if<Fork>(&attribute))
    for (Label *label : {&fork->ifTrue, &fork->ifFalse, &fork->begin, &fork->merge})
      visit(*label);
  if (auto *spawn = std::get_if<Partitioning>(&attribute))
    for (Partitioning::Partition &partition : spawn->partitions)
      visit(partition.start);
}

class Normaliser {
public:
  explicit Normaliser(const Plan &plan)
      : plan(plan), facts(analyze(plan)), isTarget(plan.code.size() + 1),
        isMoved(plan.registers.size()), valueOf(plan.registers.size(), none),
        normal{.signature = plan.signature, .sites = plan.sites, .threads = plan.threads} {
    normal.sites.emplace_back();
    for (Instruction each : plan.code) {
      if (!std::holds_alternative<Body>(each.attribute))
        forEachLabel(each.attribute, [&](Label &label) { isTarget[label] = true; });
      for (Register result : each.results)
        isMoved[result] = isMoved[result] || each.opcode == Opcode::Move;
      hasAsyncDots |= each.opcode == Opcode::Defer;
    }
  }

  Plan run() {
    for (ParameterRegisters each : plan.parameters)
      normal.parameters.push_back(
          {nameOf(each.value),
           each.padsWithNaN ? std::optional(nameOf(*each.padsWithNaN)) : std::nullopt});
    std::vector<Label> moved;
    for (auto [label, instruction] : llvm::enumerate(plan.code)) {
      moved.push_back(normal.code.size());
      if (isTarget[label])
        addBoundary();
      if (facts[label].isDead)
        continue;
      if (floats(instruction))
        valueOf[instruction.results[0]] = numberOf(instruction);
      else
        keep(instruction);
    }
    moved.push_back(normal.code.size());
    for (Instruction &each : normal.code)
      forEachLabel(each.attribute, [&](Label &label) { label = moved[label]; });
    return std::move(normal);
  }

private:
  static constexpr uint32_t none = ~uint32_t{0};

  struct Value {
    TileType type;
    /// For one that floats. Its operands are numbers of values.
    std::optional<Instruction> op;
    /// Whether it is computed of parameters and sources alone.
    bool isInvariant = false;
    /// Its register in the normal form, once it has one.
    Register name = none;
  };

  /// An op that may fail, or that leaves an order of lanes open, stays in its place. So does one
  /// that may take the result of a dot before or after its wait.
  bool floats(const Instruction &each) {
    using enum Opcode;
    return hasAny(each.opcode, trait::Source | trait::Elementwise | trait::Rearranges) &&
           !llvm::is_contained({Apply, Shuffle, Cat}, each.opcode) && each.results.size() == 1 &&
           !isMoved[each.results[0]] &&
           (!hasAsyncDots || llvm::all_of(each.operands, [&](Register operand) {
             return values[read(operand)].isInvariant;
           }));
  }

  /// The number of what the register holds here.
  uint32_t read(Register reg) {
    if (valueOf[reg] == none) {
      valueOf[reg] = values.size();
      values.push_back(
          {.type = plan.registers[reg],
           .isInvariant = llvm::is_contained(
               llvm::map_range(plan.parameters, [](auto each) { return each.value; }), reg)});
    }
    if (!isMoved[reg])
      return valueOf[reg];
    // A Move may change it anywhere but between two boundaries.
    return number(
        {.opcode = Opcode::Move, .operands = {valueOf[reg]}, .attribute = Start{boundaries}},
        plan.registers[reg]);
  }

  uint32_t numberOf(const Instruction &each) {
    Instruction op{.opcode = each.opcode, .attribute = each.attribute};
    for (Register operand : each.operands)
      op.operands.push_back(read(operand));
    return number(std::move(op), plan.registers[each.results[0]]);
  }

  uint32_t number(Instruction op, const TileType &type) {
    const auto *constant = std::get_if<ConstantBits>(&op.attribute);
    const auto *start = std::get_if<Start>(&op.attribute);
    std::vector<uint32_t> &alike = known[{op.opcode, op.operands,
                                          constant ? constant->lanes[0]
                                          : start  ? start->value
                                                   : 0}];
    for (uint32_t index : alike)
      if (values[index].type == type && isSameAttribute(values[index].op->attribute, op.attribute))
        return index;
    bool isInvariant = op.opcode != Opcode::Move &&
                       llvm::all_of(op.operands, [&](uint32_t x) { return values[x].isInvariant; });
    alike.push_back(values.size());
    values.push_back({type, std::move(op), isInvariant});
    return alike.back();
  }

  /// Writes what the value needs, operands first.
  Register spell(uint32_t root) {
    for (std::vector pending{root}; !pending.empty();) {
      Value &value = values[pending.back()];
      std::vector<uint32_t> operands = value.op ? value.op->operands : std::vector<uint32_t>();
      auto missing = llvm::find_if(operands, [&](uint32_t x) { return values[x].name == none; });
      if (missing != operands.end()) {
        pending.push_back(*missing);
        continue;
      }
      pending.pop_back();
      if (value.name != none)
        continue;
      value.name = normal.registers.size();
      normal.registers.push_back(value.type);
      for (uint32_t &operand : operands)
        operand = values[operand].name;
      if (value.op)
        normal.code.push_back({value.op->opcode,
                               std::move(operands),
                               {value.name},
                               value.op->attribute,
                               floatingSite()});
    }
    return values[root].name;
  }

  /// Of the register itself, as the op that writes it names it.
  Register nameOf(Register reg) {
    read(reg);
    return spell(valueOf[reg]);
  }

  void keep(Instruction each) {
    for (Register &operand : each.operands)
      operand = spell(read(operand));
    for (Register &result : each.results)
      result = nameOf(result);
    if (auto *body = std::get_if<Body>(&each.attribute))
      for (Register &parameter : body->parameters)
        parameter = nameOf(parameter);
    boundaries += hasAny(each.opcode, trait::Control);
    normal.code.push_back(std::move(each));
  }

  void addBoundary() {
    ++boundaries;
    normal.code.push_back({.opcode = Opcode::Merge, .site = floatingSite()});
  }

  uint32_t floatingSite() const { return plan.sites.size(); }

  const Plan &plan;
  std::vector<InstructionFacts> facts;
  /// By label and by register.
  std::vector<bool> isTarget, isMoved;
  std::vector<uint32_t> valueOf;
  bool hasAsyncDots = false;

  std::vector<Value> values;
  /// By opcode, operands and a part of the attribute.
  std::map<std::tuple<Opcode, std::vector<uint32_t>, uint64_t>, std::vector<uint32_t>> known;
  /// How many jump targets and instructions of control flow have come by.
  int64_t boundaries = 0;
  Plan normal;
};

} // namespace

Plan normalFormOf(const Plan &plan) { return Normaliser(plan).run(); }

} // namespace tilecheck
