// Short cuts for the common cases of ops. The handlers in ops/ define the result, and serve the
// rest.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

class Frame;

/// Does just what the instruction's handler would, or nothing and gives false. It never fails: a
/// fault is left for the handler to report.
using FastPath = bool (*)(Frame &, const Instruction &);

// Each gives null for an instruction of another family.
FastPath fastAccess(const Plan &plan, const Instruction &instruction);
FastPath fastElementwise(const Plan &plan, const Instruction &instruction);
FastPath fastCombine(const Plan &plan, const Instruction &instruction);
FastPath fastDot(const Plan &plan, const Instruction &instruction);

} // namespace tilecheck
