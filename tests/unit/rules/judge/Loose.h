// Interval rules for arithmetic inside a combiner. One order of combining must stand for the orders
// that were not tried, so these do not round: they widen the exact result by what rounding could
// have cost in any order.
#pragma once

#include "tests/unit/rules/judge/Interval.h"

namespace judge::loose {

Interval add(const Interval &a, const Interval &b, Scalar type);
Interval subtract(const Interval &a, const Interval &b, Scalar type);
Interval multiply(const Interval &a, const Interval &b, Scalar type);
Interval square(const Interval &a, Scalar type);
/// `halfUlps` is the error of the division itself.
Interval divide(const Interval &a, const Interval &b, Scalar type, int halfUlps);

/// `x` with its ends rounded outward to numbers of `type`.
Interval enclose(const Interval &x, Scalar type);

} // namespace judge::loose
