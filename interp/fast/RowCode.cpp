#include "interp/fast/FastPath.h"
#include "interp/ops/LaneLoops.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// Whether its loop never gives false.
bool isTotal(const Instruction &instruction) {
  return !hasAny(instruction.opcode, trait::Shifts | trait::Divides) &&
         !llvm::is_contained({Opcode::FPToSI, Opcode::FPToUI, Opcode::Apply}, instruction.opcode) &&
         !std::holds_alternative<NoWrap>(instruction.attribute);
}

} // namespace

std::optional<RowCode> compileRows(const Plan &plan, Label owner) {
  const Body &body = plan.code[owner].get<Body>();
  RowCode code;
  llvm::DenseMap<Register, unsigned> values;
  bool fits = true;
  auto check = [&](Register value) {
    const TileType &type = plan.registers[value];
    fits = fits && type.shape.empty() && bitWidth(type.element) <= 32;
  };
  auto define = [&](Register value) {
    check(value);
    return values[value] = code.valueCount++;
  };
  for (Register parameter : body.parameters)
    define(parameter);
  for (Label label = owner + 1; label < body.end && fits; ++label) {
    const Instruction &instruction = plan.code[label];
    std::vector<unsigned> operands;
    for (Register operand : instruction.operands) {
      if (!values.contains(operand))
        code.uniforms.push_back({define(operand), nullptr, operand});
      operands.push_back(values[operand]);
    }
    if (instruction.opcode == Opcode::Return) {
      code.results = operands;
    } else if (instruction.opcode == Opcode::Move) {
      for (auto [result, value] : llvm::zip_equal(instruction.results, operands))
        values[result] = value;
    } else if (instruction.opcode == Opcode::Constant) {
      code.uniforms.push_back({define(instruction.results[0]), &instruction, 0});
    } else if (instruction.opcode == Opcode::Jump) {
      fits = instruction.get<Destination>().label == label + 1;
    } else if (instruction.opcode != Opcode::Merge) {
      if (instruction.results.size() != 1)
        return std::nullopt;
      LaneOp op = laneOpOf(plan, instruction);
      fits = fits && op.loop && isTotal(instruction);
      code.steps.push_back({op, define(instruction.results[0]), operands});
    }
  }
  return fits ? std::optional(std::move(code)) : std::nullopt;
}

} // namespace tilecheck
