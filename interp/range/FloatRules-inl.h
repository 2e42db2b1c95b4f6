// The interval rules of the float ops in FloatRules.h.
#if defined(TILECHECK_FLOAT_RULES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_FLOAT_RULES_INL
#undef TILECHECK_FLOAT_RULES_INL
#else
#define TILECHECK_FLOAT_RULES_INL
#endif

#include "interp/range/Arithmetic-inl.h"
#include "interp/range/FloatRules.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// `arith.divf`. NVIDIA multiplies by an approximate reciprocal, except in f64.
template <typename V>
Range<V> divideApproximately(const Range<V> &a, const Range<V> &b, const Limits &limits) {
  Range<V> quotient = divide(a, b, limits);
  if (limits.type == Scalar::F64)
    return quotient;
  auto isSpecial = [](const Range<V> &x)
                       HWY_ATTR { return x.isOneNumber() & ((x.lo == 0.0) | ~isFinite(x.lo)); };
  auto isScaling = b.isOneNumber() & (lowestBit(b.lo) == abs(b.lo));
  return choose(isSpecial(a) | isSpecial(b) | isScaling, quotient,
                widenedByUlps(quotient, limits, floating::Divide::ulps));
}

/// The IR means C's fmod, but GPUs compute `a - trunc(a / b) * b`, fused or not.
inline Range<Doubles> remainder(const Range<Doubles> &a, const Range<Doubles> &b,
                                const Limits &limits) {
  using R = Range<Doubles>;
  R quotient = divide(a, b, limits), whole = R::numbers(trunc(quotient.lo), trunc(quotient.hi));
  R result = add(a, negated(multiply(whole, b, limits)), limits);
  auto product = Factors<Doubles>::of(whole, b, limits);
  result.include(add(negated(product), a, limits), product.exists());

  auto arePoints = a.isPoint() & b.isPoint();
  R exact = R::point(any(arePoints) ? eachLane(floating::Remainder::apply<double>, a.lo, b.lo) : 0);
  result.include(exact, arePoints);
  // Where the exact quotient may cross a whole number, fmod jumps.
  R near = widenedByUlps(quotient, limits, 1);
  result.include(
      R::numbers(choose(a.lo < 0.0, -b.magnitude(), 0.0), choose(a.hi > 0.0, b.magnitude(), 0.0)),
      ~arePoints & (trunc(near.lo) != trunc(near.hi)));
  result.include(R::numbers(-0.0, 0.0), ~arePoints & result.mayBeZero());
  result = choose(quotient.isFinite() & b.isFinite(), result, R::anything());

  exact.include(a, b.mayBeInfinite());
  result = choose(arePoints & (~a.isFinite() | ~b.isFinite() | b.isZero()), exact, result);
  return choose(a.hasNumbers() & b.hasNumbers(), result, R::point(Doubles::nan()));
}

/// Those that ignore a NaN may also give either of two zeros.
template <typename V>
Range<V> extreme(const Range<V> &a, const Range<V> &b, floating::ExtremeKind kind) {
  Range<V> result{kind.isMax ? higher(a.lo, b.lo) : lower(a.lo, b.lo),
                  kind.isMax ? higher(a.hi, b.hi) : lower(a.hi, b.hi), a.mayBeNaN | b.mayBeNaN};
  if (auto areZero = a.mayBeZero() & b.mayBeZero(); !kind.propagatesNaN && any(areZero)) {
    result.include(-0.0, areZero & (a.mayBeMinusZero() | b.mayBeMinusZero()));
    result.include(0.0, areZero & (a.mayBePlusZero() | b.mayBePlusZero()));
  }
  if (auto areNumbers = a.hasNumbers() & b.hasNumbers(); any(result.mayBeNaN | ~areNumbers)) {
    result.lo = choose(areNumbers, result.lo, V::nan());
    result.hi = choose(areNumbers, result.hi, V::nan());
    if (!kind.propagatesNaN) {
      result.include(b, a.mayBeNaN);
      result.include(a, b.mayBeNaN);
      result.mayBeNaN = a.mayBeNaN & b.mayBeNaN;
    }
  }
  return result;
}

template <typename V>
Range<V> clamp(const Range<V> &x, const Range<V> &low, const Range<V> &high, Clamp mode) {
  constexpr floating::ExtremeKind minimum{.isMax = false}, maximum{.isMax = true};
  Range<V> result = extreme(extreme(Range<V>::numbers(x.lo, x.hi), low, maximum), high, minimum);
  // For opposite bounds, Hopper clamps the magnitude and keeps the sign, even that of a NaN.
  auto mayBeSymmetric = (-low.hi <= high.hi) & (high.lo <= -low.lo);
  result.include(Range<V>::numbers(-0.0, 0.0), mayBeSymmetric & high.mayBeZero());
  if (mode.propagatesNaN)
    result.mayBeNaN |= x.mayBeNaN;
  else if (any(x.mayBeNaN))
    result.include(choose(mayBeSymmetric, hull(low, high), extreme(low, high, minimum)),
                   x.mayBeNaN);
  return choose(low.mayBeNaN | high.mayBeNaN | (low.lo > high.hi), Range<V>::anything(), result);
}

/// Where a comparison may give `answer`. If `areSame`, the operands are one value, and it is a test
/// for NaN.
template <typename V>
typename V::Mask mayCompareAs(bool answer, const Range<V> &a, const Range<V> &b,
                              FloatPredicate predicate, bool areSame) {
  auto may = V::Mask::of(false);
  if (predicate.less == answer && !areSame)
    may |= a.lo < b.hi;
  if (predicate.equal == answer)
    may |= (a.lo <= b.hi) & (b.lo <= a.hi);
  if (predicate.greater == answer && !areSame)
    may |= a.hi > b.lo;
  if (predicate.unordered == answer)
    may |= a.mayBeNaN | b.mayBeNaN;
  return may;
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
