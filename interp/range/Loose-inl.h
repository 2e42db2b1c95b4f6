// Interval rules for arithmetic inside a combiner. One order of combining must stand for the orders
// that were not tried, so these do not round: they widen the exact result by what rounding could
// have cost in any order.
#if defined(TILECHECK_LOOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_LOOSE_INL
#undef TILECHECK_LOOSE_INL
#else
#define TILECHECK_LOOSE_INL
#endif

#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules-inl.h"
#include "interp/range/Loose.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE::loose {

using R = Range<Doubles>;

/// The largest relative error of one rounding. In f64 the rule's own arithmetic rounds as coarsely,
/// twice, and must be paid for.
inline double roundoff(const Limits &limits) {
  return (limits.type == Scalar::F64 ? 1.5 : 0.5) * limits.epsilon;
}

/// Where no order rounds: an operand is zero, or all three are small whole numbers.
inline Doubles::Mask isTrivial(const R &a, const R &b, const R &exact, const Limits &limits) {
  auto isWhole = [&](Doubles x)
                     HWY_ATTR { return (x == trunc(x)) & (abs(x) * limits.epsilon <= 2.0); };
  auto hasZero = a.isZero() | b.isZero();
  if (!any((a.lo == a.hi) & (b.lo == b.hi)))
    return hasZero;
  return hasZero |
         (a.isOneNumber() & b.isOneNumber() & isWhole(a.lo) & isWhole(b.lo) & isWhole(exact.lo));
}

inline Doubles::Mask isUnit(const R &x) { return x.isOneNumber() & (abs(x.lo) == 1.0); }

/// Only an operand that is one number, or zeros, can make a result exact.
inline bool hasPoints(const R &a, const R &b) { return any((a.lo == a.hi) | (b.lo == b.hi)); }

/// `x` with the ends `lo` and `hi` where its own are finite. One that passes the format's largest
/// number becomes infinite.
inline R withEnds(const R &x, Doubles lo, Doubles hi, const Limits &limits) {
  if (!all(x.hasFiniteEnds() & (most(-lo, hi) <= limits.max))) [[unlikely]] {
    lo = choose(isFinite(x.lo), choose(lo < -limits.max, -infinity, lo), x.lo);
    hi = choose(isFinite(x.hi), choose(hi > limits.max, infinity, hi), x.hi);
  }
  return {lo, hi, x.mayBeNaN};
}

/// Moves each end outward by `absolute`, and by `relative` of itself, but not across zero.
inline R widened(const R &x, double absolute, double relative, const Limits &limits) {
  Doubles lo = x.lo - (abs(x.lo) * relative + absolute);
  Doubles hi = x.hi + (abs(x.hi) * relative + absolute);
  return withEnds(x, choose(hasSignBit(x.lo), lo, most(lo, 0.0)),
                  choose(hasSignBit(x.hi), least(hi, -0.0), hi), limits);
}

/// The rule of a product or quotient, whose error is relative unless it underflows.
inline R widenedRelatively(const R &exact, int halfUlps, const Limits &limits) {
  return widened(exact, halfUlps * limits.leastNormal * limits.epsilon, halfUlps * roundoff(limits),
                 limits);
}

inline R add(const R &a, const R &b, const Limits &limits) {
  R exact = exactSum(a, b);
  // Another order may not see the cancellation that this one does.
  Doubles error =
      (finitePart(a, limits).magnitude() + finitePart(b, limits).magnitude()) * roundoff(limits);
  R wide = withEnds(exact, exact.lo - error, exact.hi + error, limits);
  return hasPoints(a, b) ? choose(isTrivial(a, b, exact, limits), exact, wide) : wide;
}

inline R subtract(const R &a, const R &b, const Limits &limits) {
  R exact = exactSum(a, negated(b)), wide = widened(exact, 0, roundoff(limits), limits);
  return hasPoints(a, b) ? choose(isTrivial(a, b, exact, limits) | exact.isZero(), exact, wide)
                         : wide;
}

inline R multiply(const R &a, const R &b, const Limits &limits) {
  R exact = exactProduct(a, b), wide = widenedRelatively(exact, 1, limits);
  return hasPoints(a, b)
             ? choose(isTrivial(a, b, exact, limits) | isUnit(a) | isUnit(b), exact, wide)
             : wide;
}

inline R square(const R &a, const Limits &limits) {
  return loose::multiply(absolute(a), absolute(a), limits);
}

inline R divide(const R &a, const R &b, const Limits &limits) {
  R exact = exactQuotient(a, b);
  return choose(a.isZero() | isUnit(b), exact,
                widenedRelatively(exact, 2 * floating::Divide::ulps, limits));
}

/// Calls `body(rule, op)` with the loose rule of a binary `opcode` and its exact op. False if it
/// has none. `areSame` says that the operands are one value.
template <typename Body>
bool withRule(Opcode opcode, bool areSame, const Limits &limits, Body body) {
  auto times = [](Doubles x, Doubles y) HWY_ATTR { return x * y; };
  if (opcode == Opcode::AddF)
    body([&](const R &a, const R &b) HWY_ATTR { return loose::add(a, b, limits); },
         [](Doubles x, Doubles y) HWY_ATTR { return x + y; });
  else if (opcode == Opcode::SubF)
    body([&](const R &a, const R &b) HWY_ATTR { return subtract(a, b, limits); },
         [](Doubles x, Doubles y) HWY_ATTR { return x - y; });
  else if (opcode == Opcode::MulF && areSame)
    body([&](const R &a, const R &) HWY_ATTR { return loose::square(a, limits); }, times);
  else if (opcode == Opcode::MulF)
    body([&](const R &a, const R &b) HWY_ATTR { return loose::multiply(a, b, limits); }, times);
  else if (opcode == Opcode::DivF || opcode == Opcode::PreciseDivF)
    body([&](const R &a, const R &b) HWY_ATTR { return loose::divide(a, b, limits); },
         [](Doubles x, Doubles y) HWY_ATTR { return x / y; });
  else
    return false;
  return true;
}

/// Where the `value` of a step on `a` and `b` has overflowed. Another order may then stay finite,
/// or meet a zero or the opposite infinity. A division by zero is no overflow.
inline Doubles::Mask overflows(Doubles a, Doubles b, Doubles value) {
  return ~isFinite(value) & isFinite(a) & isFinite(b) & (b != 0.0);
}

/// A pivot at one of its two ends.
inline R pinned(const R &pivot, End end) {
  return choose(pivot.isFinite(), R::point(end == End::Low ? pivot.lo : pivot.hi), pivot);
}

/// A result `x` that is linear in a pivot has its extremes at the pivot's ends.
inline R narrowed(const R &x, Doubles value, const R &atLow, const R &atHigh) {
  R y = hull(hull(atLow, atHigh), R::point(value));
  return choose(x.isFinite() & y.isFinite(), R::numbers(higher(x.lo, y.lo), lower(x.hi, y.hi)), x);
}

/// `x` with its ends rounded outward to numbers of the format.
inline R enclose(const R &x, const Limits &limits) {
  if (!limits.hasInfinity)
    return hull(rounded(x, limits, Rounding::Down), rounded(x, limits, Rounding::Up));
  R nearest = rounded(x, limits), wider = widenedByUlps(nearest, limits, 1);
  return {choose(nearest.lo > x.lo, wider.lo, nearest.lo),
          choose(nearest.hi < x.hi, wider.hi, nearest.hi), x.mayBeNaN};
}

} // namespace tilecheck::HWY_NAMESPACE::loose
HWY_AFTER_NAMESPACE();

#endif
