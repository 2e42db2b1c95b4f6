#include "oracle/reference/MaskedLoads.h"

#include "interp/plan/Opcode.h"

#include <algorithm>

namespace tilecheck {
namespace {

bool skipsLanes(const Instruction &instruction) {
  return instruction.opcode == Opcode::WriteOnChip && instruction.get<Transfer>().isMasked;
}

} // namespace

const Warning *findMaskedLoadWarning(const Plan &original, const LegalResults &legal) {
  const Warning *found = nullptr;
  for (const Instruction &load : original.code) {
    if (load.opcode != Opcode::Load || load.operands.size() != 2)
      continue;
    // Not every run traces a lane back to its load.
    for (const Warning &warning : legal.warnings)
      if (warning.related.empty() ||
          std::ranges::count(warning.related, original.sites[load.site].place()))
        found = found ? found : &warning;
  }
  return found;
}

std::optional<Plan> withZeroFill(const Plan &plan) {
  if (std::ranges::none_of(plan.code, skipsLanes))
    return std::nullopt;
  Plan filled = plan;
  for (Instruction &instruction : filled.code) {
    if (skipsLanes(instruction)) {
      std::get<Transfer>(instruction.attribute).isMasked = false;
      instruction.operands.pop_back();
    }
  }
  return filled;
}

} // namespace tilecheck
