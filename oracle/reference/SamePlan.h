// Tells when a pass has changed only what the interpreter does not look at, such as layouts.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

/// If true, the two do the same on every launch. Only their names and places may differ.
bool isSamePlan(const Plan &a, const Plan &b);
bool isSameAttribute(const Attribute &a, const Attribute &b);

} // namespace tilecheck
