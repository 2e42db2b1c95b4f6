#include "interp/sample/SharedPart.h"

#include "interp/plan/Opcode.h"
#include "interp/sample/Outcomes.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// An instruction with a body never counts as dead, so it has to be jumped over.
void skipUnusedBodies(Plan &plan) {
  auto hasEffect = [](const Instruction &each) {
    return accessesMemory(each.opcode) || each.opcode == Opcode::Require;
  };
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    std::vector<InstructionFacts> facts = analyze(plan);
    for (auto [label, owner] : llvm::enumerate(plan.code)) {
      const auto *body = std::get_if<Body>(&owner.attribute);
      if (!body || facts[label].isResultUsed ||
          llvm::any_of(llvm::ArrayRef(plan.code).slice(label, body->end - label), hasEffect))
        continue;
      owner = {.opcode = Opcode::Jump, .attribute = Destination{body->end}, .site = owner.site};
      hasChanged = true;
    }
  }
}

} // namespace

SharedPart::SharedPart(const Executable &whole, const Launch &launch,
                       std::span<const LegalBuffer> first)
    : plan(whole.plan) {
  for (const LegalBuffer &buffer : first)
    isLeftOut.push_back(!dependsOnSchedule(buffer));
  std::vector<std::pair<Label, size_t>> stores;
  for (auto [label, access] : llvm::enumerate(plan.code)) {
    if (!accessesMemory(access.opcode))
      continue;
    const llvm::SmallBitVector &roots = whole.facts[label].roots;
    bool isPlainStore = access.opcode == Opcode::Store && !isAtomic(access) && roots.count() == 1 &&
                        plan.code[label + 1].opcode != Opcode::BeginCopy;
    for (unsigned parameter : roots.set_bits()) {
      std::optional<size_t> buffer = launch.arguments[parameter].buffer;
      if (buffer && isPlainStore)
        stores.emplace_back(label, *buffer);
      else if (buffer)
        isLeftOut[*buffer] = false;
    }
  }
  for (auto [label, buffer] : stores)
    if (isLeftOut[buffer])
      plan.code[label] = {.opcode = Opcode::Move, .site = plan.code[label].site};
  skipUnusedBodies(plan);
}

} // namespace tilecheck
