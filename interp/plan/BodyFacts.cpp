#include "interp/plan/BodyFacts.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tilecheck {
namespace {

using Code = llvm::ArrayRef<Instruction>;

bool canRunOnRows(const Plan &plan, const Instruction &instruction) {
  Opcode opcode = instruction.opcode;
  for (Register value : llvm::concat<const Register>(instruction.operands, instruction.results))
    if (!plan.registers[value].shape.empty())
      return false;
  if (opcode == Opcode::Apply)
    return instruction.get<Callee>().pack == 1 && !instruction.operands.empty();
  return hasAny(opcode, trait::Source | trait::Elementwise) ||
         llvm::is_contained(
             {Opcode::Require, Opcode::Move, Opcode::Jump, Opcode::Merge, Opcode::Return}, opcode);
}

/// The instruction that computes `value`, looking through moves; null for a parameter.
const Instruction *definitionOf(Code code, Register &value) {
  for (const Instruction &instruction : llvm::reverse(code)) {
    auto result = llvm::find(instruction.results, value);
    if (result == instruction.results.end())
      continue;
    if (instruction.opcode != Opcode::Move)
      return &instruction;
    value = instruction.operands[result - instruction.results.begin()];
  }
  return nullptr;
}

/// Whether each result is one of `opcodes` on its own two parameters.
bool isEachResultOneOf(Code code, const Body &body, std::initializer_list<Opcode> opcodes) {
  const std::vector<Register> &results = code.back().operands;
  for (size_t index = 0; index < results.size(); ++index) {
    Register result = results[index];
    const Instruction *op = definitionOf(code, result);
    if (!op || !llvm::is_contained(opcodes, op->opcode))
      return false;
    Register a = op->operands[0];
    Register b = op->operands[1];
    definitionOf(code, a);
    definitionOf(code, b);
    if (std::minmax(a, b) !=
        std::minmax(body.parameters[index], body.parameters[results.size() + index]))
      return false;
  }
  return true;
}

/// How a value depends on one parameter.
struct Dependence {
  unsigned uses = 0;
  bool isLinear = true;
};

Dependence dependenceOf(const Instruction &instruction, llvm::ArrayRef<Dependence> in) {
  Dependence result;
  for (const Dependence &operand : in)
    result = {std::min(2U, result.uses + operand.uses), result.isLinear && operand.isLinear};
  switch (instruction.opcode) {
  case Opcode::AddF:
  case Opcode::SubF:
  case Opcode::NegF: break;
  case Opcode::MulF:
  case Opcode::Fma: result.isLinear &= !in[0].uses || !in[1].uses; break;
  case Opcode::DivF:
  case Opcode::PreciseDivF: result.isLinear &= !in[1].uses; break;
  case Opcode::Select: result.isLinear &= !in[0].uses; break;
  default: result.isLinear = !result.uses;
  }
  return result;
}

llvm::SmallBitVector resultsPivotingOn(Code code, Register parameter) {
  llvm::DenseMap<Register, Dependence> known{{parameter, {.uses = 1}}};
  for (const Instruction &instruction : code) {
    auto in = llvm::map_to_vector(instruction.operands,
                                  [&](Register operand) { return known.lookup(operand); });
    for (auto [index, result] : llvm::enumerate(instruction.results))
      known[result] =
          instruction.opcode == Opcode::Move ? in[index] : dependenceOf(instruction, in);
  }
  llvm::SmallBitVector results(code.back().operands.size());
  for (auto [index, result] : llvm::enumerate(code.back().operands))
    results[index] = known.lookup(result).uses > 1 && known.lookup(result).isLinear;
  return results;
}

} // namespace

BodyFacts::BodyFacts(const Plan &plan, Label owner) {
  const Body &body = plan.code[owner].get<Body>();
  Code code = Code(plan.code).slice(owner + 1, body.end - owner - 1);
  runsOnRows =
      llvm::all_of(code, [&](const Instruction &each) { return canRunOnRows(plan, each); });
  if (!runsOnRows || plan.code[owner].opcode == Opcode::Map)
    return;

  using enum Opcode;
  isFloatSum = isEachResultOneOf(code, body, {AddF});
  isOrderFree = isEachResultOneOf(code, body,
                                  {AddI, MulI, AndI, OrI, XorI, MinSI, MaxSI, MinUI, MaxUI, MinNumF,
                                   MaxNumF, MinimumF, MaximumF});
  for (auto [index, parameter] : llvm::enumerate(body.parameters))
    if (llvm::SmallBitVector results = resultsPivotingOn(code, parameter);
        results.any() && isFloat(plan.registers[parameter].element))
      pivots.push_back({index, std::move(results)});
}

} // namespace tilecheck
