// A form that plans share if they differ only in where, and how often, they compute a value.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

/// Plans whose normal forms are `isSamePlan` do the same without ranges. The form cannot be run.
Plan normalFormOf(const Plan &plan);

} // namespace tilecheck
