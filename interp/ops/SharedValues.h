// What the shadow keeps of a value that programs pass around, beside its range.
#pragma once

#include "interp/ops/Targets.h"

namespace tilecheck {

/// Call it when the shadow has taken an active lane of `value` in place of what it had.
void keepSharedValue(Frame &frame, uint32_t site, const Targets &targets, const Tile &value,
                     size_t lane);

/// The part of that which keeps the terms of a running total.
void keepTotal(Shadow &shadow, Place place, const Tile &value, size_t lane);

/// A float that programs pass around may be a running total, as under a lock. If what each adds to
/// it may come in any order, its range does not depend on the schedule. This gives the terms of
/// what a lane reads from a place where programs meet.
Expr sharedTotal(const Machine &machine, const Targets &targets, size_t lane);
/// The same for a place that is known to be one.
Expr totalIn(const Shadow &shadow, Place place, Scalar type);

} // namespace tilecheck
