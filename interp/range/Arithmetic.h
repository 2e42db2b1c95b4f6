// The rules of Arithmetic-inl.h, for one lane.
#pragma once

#include "interp/range/Interval.h"

namespace tilecheck {

/// `a * b + c`, rounded once to `type`. Narrower than f64, the factors must be f32 numbers.
double fusedMultiplyAdd(double a, double b, double c, Scalar type);

Interval add(const Interval &a, const Interval &b, Scalar type);
Interval multiply(const Interval &a, const Interval &b, Scalar type);

/// `x`, and what it was before rounding. `factors` are those of the low end, then of the high end.
Interval unrounded(const Interval &x, const std::array<double, 4> &factors, Scalar type);

/// Whether the exact `a * b` is less than the exact `c * d`, if the two round alike.
bool precedesBeforeRounding(double a, double b, double c, double d);

} // namespace tilecheck
