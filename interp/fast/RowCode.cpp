#include "interp/fast/FastPath.h"
#include "interp/ops/LaneLoops.h"
#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "support/Vectors.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// `out[i]` of the neighbours `2 * i` and `2 * i + 1` in one row.
template <auto apply>
bool overPairs(const LaneOp &op, void *out, const void *const *in, size_t count) {
  forLanes<Vectors::Avx512>(
      count, [to = static_cast<float *>(out), from = static_cast<const float *>(in[0])](size_t i) {
        to[i] = apply(from[2 * i], from[2 * i + 1]);
      });
  if (op.type != Scalar::F32)
    normalize(out, count, op.type);
  return true;
}

float add(float a, float b) { return a + b; }

/// Whether its loop never gives false.
bool isTotal(const Instruction &instruction) {
  return !hasAny(instruction.opcode, trait::Shifts | trait::Divides) &&
         !llvm::is_contained({Opcode::FPToSI, Opcode::FPToUI, Opcode::Apply}, instruction.opcode) &&
         !std::holds_alternative<NoWrap>(instruction.attribute);
}

RowCode::Loop pairLoopFor(const RowCode &code) {
  if (code.steps.size() != 1 || code.valueCount != 3 || code.results != std::vector{2U} ||
      code.steps[0].operands != std::vector{0U, 1U})
    return nullptr;
  switch (code.steps[0].instruction->opcode) {
  case Opcode::AddF: return overPairs<add>;
  case Opcode::MinNumF: return overPairs<floating::MinNum::apply<float>>;
  case Opcode::MaxNumF: return overPairs<floating::MaxNum::apply<float>>;
  default: return nullptr;
  }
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
  code.overPairs = pairLoopFor(code);
  return fits ? std::optional(std::move(code)) : std::nullopt;
}

} // namespace tilecheck
