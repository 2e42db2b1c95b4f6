// Short cuts for the common cases of ops. The handlers in ops/ define the result, and serve the
// rest.
#pragma once

#include "interp/engine/Step.h"

namespace tilecheck {

/// Nothing if the body has an op that can give poison, a branch, or a type of 64 bits.
std::optional<RowCode> compileRows(const Plan &plan, Label owner);

/// Null if the instruction has none.
Step::Shortcut shortcutOf(const Step &step);

// Each gives null for an instruction of another family.
FastPath fastAccess(const Plan &plan, const Instruction &instruction);
FastPath fastCombine(const Plan &plan, const Instruction &instruction);

} // namespace tilecheck
