#include "interp/ops/Elementwise.h"

#include "interp/bounds/Elementwise.h"
#include "interp/engine/Step.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {

Elementwise::Elementwise(Frame &frame, const Instruction &instruction)
    : frame(frame), instruction(instruction), shuffle(frame.commonShuffle(instruction)) {
  Dimensions varying = 0;
  size_t count = 1;
  for (Register operand : instruction.operands) {
    operands.push_back(shuffle ? frame.withValues(operand) : frame.inOrder(operand));
    varying |= operands.back().varying;
    count = std::max<size_t>(count, operands.back().count);
  }
  // No sum is merged through a divisor or a subtrahend, which often is one that has been broadcast.
  if (instruction.opcode == Opcode::SubF || instruction.opcode == Opcode::DivF)
    operands[1].dropExprs(sumKinds);
  // In a body the type is scalar, and the operands are rows or splats.
  const Shape &shape = frame.resultType(instruction).shape;
  for (Tile &operand : operands)
    if (operand.varying != varying)
      operand = shape.empty() ? repeat(operand, count) : expand(operand, shape, varying);
}

bool Elementwise::hasRanges() const {
  return llvm::any_of(operands, [](const Tile &operand) { return bool(operand.ranges); });
}

bool Elementwise::hasTaints() const {
  return llvm::any_of(operands, [](const Tile &operand) { return bool(operand.taints); });
}

bool Elementwise::hasExprs() const {
  return llvm::any_of(operands, [](const Tile &operand) { return bool(operand.exprs); });
}

Tile Elementwise::blankResult(size_t index) const {
  Tile tile = Tile::uninitialized(frame.resultType(instruction, index).element, operands[0].varying,
                                  count());
  tile.shuffle = shuffle;
  return tile;
}

Tile Elementwise::result(size_t index) const {
  Tile tile = blankResult(index);
  size_t lanes = count();
  for (const Tile &operand : operands) {
    if (!operand.taints)
      continue;
    if (!tile.taints) {
      tile.taints = Storage(lanes * sizeof(Taints));
      std::fill_n(tile.taints.as<Taints>(), lanes, 0);
    }
    forLanes<Vectors::Avx512>(lanes, [to = tile.taints.as<Taints>(),
                                      from = operand.taints.as<const Taints>()](size_t lane) {
      to[lane] |= taint::mixed(from[lane]);
    });
    tile.inheritPoisonSite(operand);
  }
  return tile;
}

bool Elementwise::compute(const Tile &result) const {
  const Executable &executable = frame.machine.executable;
  const LaneOp &op = executable.steps[executable.labelOf(instruction)];
  std::array<const void *, 3> lanes{};
  for (size_t index = 0; index < size(); ++index)
    lanes.at(index) = operands[index].lanes<std::byte>();
  return op.loop(op, result.lanes<std::byte>(), lanes.data(), count());
}

void Elementwise::bound(Tile &result) const {
  if (frame.isBounded())
    boundElementwise({.instruction = instruction,
                      .operands = operands,
                      .isLoose = frame.domain == Domain::Loose,
                      .mayFuse = frame.machine.freedoms.mayFuse,
                      .mayConvertCoarsely = frame.machine.freedoms.mayConvertFloat8Coarsely},
                     result);
}

} // namespace tilecheck
