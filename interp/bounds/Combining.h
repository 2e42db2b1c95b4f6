// The ranges of the rows that a combiner works on while it is tried in several orders.
#pragma once

#include "interp/bounds/Elementwise.h"
#include "interp/range/Loose.h"

namespace tilecheck {

/// Sets the loose ranges of `result`, and taints its overflows. False if the op has no loose rule.
bool boundLoosely(const FloatOp &op, Tile &result);

/// Widens the ranges of `row` by its products before rounding, and drops its expressions.
void unroundRanges(Tile &row);
/// Turns loose ranges into ordinary ones.
void encloseRanges(Tile &row);

/// Widens `row` by the ranges of `other`. Gives floats that are not 0 where the two have no value
/// in common, or nothing if there is no such lane.
Storage includeRanges(Tile &row, const Tile &other);

/// Puts the finite ranges of `pivot` at one of their ends.
void pinRanges(Tile &pivot, End end);
/// Narrows `result`, which is linear in a pivot, to what it is at the pivot's two ends.
void narrowRanges(Tile &result, const Tile &atLow, const Tile &atHigh);

} // namespace tilecheck
