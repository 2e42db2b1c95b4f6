// Tells when one result cannot speak for the IR after a pass.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

/// Whether `plan` has an approximate op or a combiner whose order may matter, and takes floats
/// through other ops than `before` does. Shapes, and arithmetic on indices, do not count.
bool mayLeaveMoreOpen(const Plan &plan, const Plan &before);

} // namespace tilecheck
