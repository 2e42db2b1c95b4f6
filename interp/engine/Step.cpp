#include "interp/engine/Step.h"

namespace tilecheck {
namespace {

/// Each of thousands of suspended programs may hold on to its invariants.
constexpr uint32_t maxInvariantLanes = 4096;

} // namespace

std::shared_ptr<Step[]> makeSteps(const Plan &plan, llvm::ArrayRef<InstructionFacts> facts) {
  auto steps = std::make_shared<Step[]>(plan.code.size());
  std::vector<bool> isInvariant(plan.registers.size());
  Label bodyEnd = 0;
  for (Label label = 0; label < plan.code.size(); ++label) {
    const Instruction &instruction = plan.code[label];
    Step &step = steps[label];
    step.instruction = &instruction;
    step.opcode = instruction.opcode;
    step.cost = facts[label].cost;
    step.isDead = facts[label].isDead;
    step.isInvariant = facts[label].invariance != Invariance::None;
    std::copy_n(instruction.operands.begin(),
                std::min(instruction.operands.size(), step.operands.size()), step.operands.begin());
    if (!instruction.results.empty()) {
      step.result = instruction.results[0];
      step.shape = &plan.registers[step.result].shape;
      isInvariant[step.result] = step.isInvariant;
    }
    for (Register value : facts[label].lastUses) {
      // A scalar is overwritten in place. In a body its register holds a whole row.
      uint32_t spared = isInvariant[value] ? maxInvariantLanes : label < bodyEnd ? 0 : 1;
      if (laneCount(plan.registers[value].shape) > spared)
        step.releases.push_back({value, isInvariant[value] ? spared : 0});
    }
    const auto *body = std::get_if<Body>(&instruction.attribute);
    step.next = body ? body->end : label + 1;
    bodyEnd = body ? std::max(bodyEnd, body->end) : bodyEnd;
  }
  for (Label label = plan.code.size() - 1; label-- > 0;)
    if (steps[label].isDead && steps[label + 1].isDead)
      steps[label].next = steps[label + 1].next;
  return steps;
}

} // namespace tilecheck
