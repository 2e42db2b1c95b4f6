// Interval rules for correctly rounded arithmetic. Rounding keeps order, so each rule rounds the
// exact results at the operands' ends, and points stay points.
#pragma once

#include "tests/unit/rules/judge/Interval.h"

#include <optional>

namespace judge {

/// The ends of a finite product before rounding, each kept as its two factors. A fused
/// multiply-add starts from these.
struct Product {
  double loLeft = 0, loRight = 0;
  double hiLeft = 0, hiRight = 0;
  /// It was made in a narrower type than it has now.
  bool isWidened = false;

  /// The product of the finite numbers of `a` and `b`, if both have some.
  static std::optional<Product> of(const Interval &a, const Interval &b, Scalar type);
  /// The same for `a * a`, which is never negative.
  static std::optional<Product> squareOf(const Interval &a, Scalar type);

  /// The smallest interval of doubles around it. Exact for factors narrower than f64.
  Interval enclosure() const;
};

inline Product negated(const Product &x) {
  return {-x.hiLeft, x.hiRight, -x.loLeft, x.loRight, x.isWidened};
}
Product hull(const Product &a, const Product &b);

/// A widened product plus a number, rounded to odd. If the sum is narrowed again, LLVM may fuse it
/// in the narrow type, and so round it once and not twice.
struct NarrowableSum {
  Interval exact;
};

/// What `a + b` lost when it was rounded to the double `sum`.
inline double additionError(double a, double b, double sum) {
  double bPart = sum - a;
  return (a - (sum - bPart)) + (b - bPart);
}

/// `a * b + c`, rounded once to `type`. Narrower than f64, the factors must be f32 numbers.
double fusedMultiplyAdd(double a, double b, double c, Scalar type);

Interval add(const Interval &a, const Interval &b, Scalar type);
/// `product + c`, rounded once.
Interval add(const Product &product, const Interval &c, Scalar type);
/// `product + c` in doubles that can be rounded again without harm. The factors must be f32
/// numbers.
Interval addToOdd(const Product &product, const Interval &c);
Interval multiply(const Interval &a, const Interval &b, Scalar type);
Interval square(const Interval &a, Scalar type);
Interval divide(const Interval &a, const Interval &b, Scalar type);

/// The numbers of `x` that are finite in `type`.
Interval finitePart(const Interval &x, Scalar type);

} // namespace judge
