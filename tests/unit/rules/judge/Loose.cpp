#include "tests/unit/rules/judge/Loose.h"

#include "tests/unit/rules/judge/Arithmetic.h"

namespace judge::loose {
namespace {

/// The largest relative error of one rounding. In f64 the rule's own arithmetic rounds as coarsely,
/// twice, and must be paid for.
double roundoff(Scalar type) { return (type == Scalar::F64 ? 3 : 1) * 0.5 * ulpOf(1, type); }

/// Sums and products of small whole numbers are exact in every order.
bool isWhole(const Interval &x, Scalar type) {
  return x.isPoint() && x.lo == std::trunc(x.lo) && std::abs(x.lo) * ulpOf(1, type) <= 2;
}

bool isUnit(const Interval &x) { return x.isPoint() && std::abs(x.lo) == 1; }

enum class AtZero : uint8_t { Stop, Cross };

/// Moves each end outward by `absolute`, and by `relative` of itself.
Interval widen(Interval x, Scalar type, double absolute, double relative, AtZero atZero) {
  if (!x.hasNumbers())
    return x;
  Interval wide = x;
  if (std::isfinite(x.lo))
    wide.lo -= absolute + relative * std::abs(x.lo);
  if (std::isfinite(x.hi))
    wide.hi += absolute + relative * std::abs(x.hi);
  if (atZero == AtZero::Stop && !std::signbit(x.lo))
    wide.lo = std::max(0.0, wide.lo);
  if (atZero == AtZero::Stop && std::signbit(x.hi))
    wide.hi = std::min(-0.0, wide.hi);
  double max = formatOf(type).max;
  if (wide.hi > max)
    wide.include(infinity);
  if (wide.lo < -max)
    wide.include(-infinity);
  return wide;
}

/// The rule of a product or quotient, whose error is relative unless it underflows.
Interval widenRelatively(const Interval &exact, Scalar type, int halfUlps) {
  return widen(exact, type, halfUlps * ulpOf(0, type), halfUlps * roundoff(type), AtZero::Stop);
}

} // namespace

Interval add(const Interval &a, const Interval &b, Scalar type) {
  Interval exact = judge::add(a, b, Scalar::F64);
  if (a.isZero() || b.isZero() || (isWhole(a, type) && isWhole(b, type) && isWhole(exact, type)))
    return exact;
  // Another order may not see the cancellation that this one does.
  double reach = finitePart(a, type).magnitude() + finitePart(b, type).magnitude();
  return widen(exact, type, reach * roundoff(type), 0, AtZero::Cross);
}

Interval subtract(const Interval &a, const Interval &b, Scalar type) {
  Interval exact = judge::add(a, negated(b), Scalar::F64);
  if (a.isZero() || b.isZero() || exact.isZero() ||
      (isWhole(a, type) && isWhole(b, type) && isWhole(exact, type)))
    return exact;
  return widen(exact, type, 0, roundoff(type), AtZero::Stop);
}

Interval multiply(const Interval &a, const Interval &b, Scalar type) {
  Interval exact = judge::multiply(a, b, Scalar::F64);
  if (a.isZero() || b.isZero() || isUnit(a) || isUnit(b) ||
      (isWhole(a, type) && isWhole(b, type) && isWhole(exact, type)))
    return exact;
  return widenRelatively(exact, type, 1);
}

Interval square(const Interval &a, Scalar type) {
  return loose::multiply(absolute(a), absolute(a), type);
}

Interval divide(const Interval &a, const Interval &b, Scalar type, int halfUlps) {
  Interval exact = judge::divide(a, b, Scalar::F64);
  return a.isZero() || isUnit(b) ? exact : widenRelatively(exact, type, halfUlps);
}

Interval enclose(const Interval &x, Scalar type) {
  if (!x.hasNumbers())
    return x;
  return hull(rounded(x, type, Rounding::Down), rounded(x, type, Rounding::Up));
}

} // namespace judge::loose
