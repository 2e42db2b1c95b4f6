// Approximate functions that err as far as they may, to show whether an op needed to be precise.
#pragma once

#include "interp/mathlib/LaneFunction.h"
#include "interp/plan/Attributes.h"

namespace tilecheck {

/// The end of `legal` that `edge` names, or `value`, which lies in it, if it has no numbers.
double atEdge(const Interval &legal, double value, Edge edge);

/// `function`, with each float result at an edge of its range. The types are those of its operands
/// and its results.
std::shared_ptr<const LaneFunction> functionAtEdge(std::shared_ptr<const LaneFunction> function,
                                                   std::vector<Scalar> operands,
                                                   std::vector<Scalar> results, Edge edge);

/// `arith.divf` as a function.
std::shared_ptr<const LaneFunction> approximateDivision(Scalar type);

} // namespace tilecheck
