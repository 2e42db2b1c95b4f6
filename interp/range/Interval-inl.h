// An Interval in each lane of a vector, and rounding it. Vectors of floats serve f32 alone, whose
// rounding is their own. Vectors of doubles serve every format.
#if defined(TILECHECK_INTERVAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_INTERVAL_INL
#undef TILECHECK_INTERVAL_INL
#else
#define TILECHECK_INTERVAL_INL
#endif

#include "interp/range/Interval.h"
#include "interp/range/Limits.h"
#include "interp/range/Vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// Both ends are NaN in a lane that has no numbers.
template <typename V>
struct Range {
  using Mask = typename V::Mask;

  V lo, hi;
  Mask mayBeNaN;

  /// A NaN stands for itself alone.
  static Range of(V lo, V hi) { return {lo, hi, isNaN(lo)}; }
  static Range of(const Interval &x) {
    return {x.hasNumbers() ? x.lo : V::nan(), x.hasNumbers() ? x.hi : V::nan(),
            Mask::of(x.mayBeNaN)};
  }
  static Range point(V value) { return of(value, value); }
  static Range numbers(V lo, V hi) { return {lo, hi, Mask::of(false)}; }
  static Range nothing() { return numbers(V::nan(), V::nan()); }
  static Range anything() { return {-infinity, infinity, Mask::of(true)}; }

  /// The first lane.
  Interval front() const {
    bool hasNaN = choose(mayBeNaN, 1.0, 0.0)[0] != 0;
    return lo[0] <= hi[0] ? Interval{lo[0], hi[0], hasNaN} : Interval{.mayBeNaN = hasNaN};
  }

  Mask hasNumbers() const { return lo <= hi; }
  Mask hasFiniteEnds() const { return most(-lo, hi) < infinity; }
  Mask isFinite() const { return hasFiniteEnds() & ~mayBeNaN; }
  Mask isOneNumber() const { return areIdentical(lo, hi) & hasNumbers() & ~mayBeNaN; }
  Mask isPoint() const { return isOneNumber() | (mayBeNaN & ~hasNumbers()); }
  Mask isZero() const { return (most(-lo, hi) == 0.0) & ~mayBeNaN; }
  Mask mayBeZero() const { return (lo <= 0.0) & (hi >= 0.0); }
  Mask mayBeMinusZero() const { return hasSignBit(lo) & (hi >= 0.0); }
  Mask mayBePlusZero() const { return (lo <= 0.0) & ~hasSignBit(hi); }
  Mask mayBeInfinite() const { return most(-lo, hi) == infinity; }
  V magnitude() const { return most(most(-lo, hi), 0.0); }

  void include(const Range &other, Mask where) {
    Mask takes = where & other.hasNumbers(), keeps = hasNumbers();
    lo = choose(takes, choose(keeps, lower(lo, other.lo), other.lo), lo);
    hi = choose(takes, choose(keeps, higher(hi, other.hi), other.hi), hi);
    mayBeNaN |= where & other.mayBeNaN;
  }
  void include(const Range &other) { include(other, Mask::of(true)); }
  void include(V value, Mask where) { include(point(value), where); }
};

template <typename V>
Range<V> choose(typename V::Mask mask, const Range<V> &yes, const Range<V> &no) {
  return {choose(mask, yes.lo, no.lo), choose(mask, yes.hi, no.hi),
          (mask & yes.mayBeNaN) | (~mask & no.mayBeNaN)};
}

template <typename V>
Range<V> hull(Range<V> a, const Range<V> &b) {
  a.include(b);
  return a;
}

template <typename V>
Range<V> negated(const Range<V> &x) {
  return {-x.hi, -x.lo, x.mayBeNaN};
}

template <typename V>
Range<V> absolute(const Range<V> &x) {
  V a = abs(x.lo), b = abs(x.hi);
  return {choose(x.mayBeZero(), 0.0, least(a, b)), most(a, b), x.mayBeNaN};
}

/// The numbers of `x` that are finite in the format.
template <typename V>
Range<V> finitePart(const Range<V> &x, const Limits &limits) {
  if (all(x.hasFiniteEnds()))
    return Range<V>::numbers(x.lo, x.hi);
  auto isInfinite = (x.lo == infinity) | (x.hi == -infinity);
  return choose(isInfinite, Range<V>::nothing(),
                Range<V>::numbers(choose(x.lo == -infinity, least(x.hi, -limits.max), x.lo),
                                  choose(x.hi == infinity, most(x.lo, limits.max), x.hi)));
}

/// The lowest set bit that a finite lane is sure of. It is infinite for a zero, which is a multiple
/// of everything, and 0 unless the lane is a point.
template <typename V>
V lowestBit(const Range<V> &x) {
  auto isSingle = x.lo == x.hi;
  if (!any(isSingle))
    return 0.0;
  return choose(isSingle, choose(x.lo == 0.0, infinity, lowestBit(x.lo)), 0.0);
}

inline Doubles ulpOf(Doubles magnitude, const Limits &limits) {
  return most(binadeOf(magnitude), limits.leastNormal) * limits.epsilon;
}

inline Floats roundTo(Floats x, const Limits &) { return x; }

inline Doubles roundTo(Doubles x, const Limits &limits, Rounding rounding, Overflow overflow) {
  return eachLane([=, type = limits.type](
                      double lane) { return tilecheck::roundTo(lane, type, rounding, overflow); },
                  x);
}

/// To nearest.
inline Doubles roundTo(Doubles x, const Limits &limits) {
  if (limits.type == Scalar::F64)
    return x;
  if (limits.type == Scalar::F32) {
#if HWY_TARGET == HWY_SCALAR
    return static_cast<float>(x[0]);
#else
    return hn::PromoteTo(Tag<double>(), hn::DemoteTo(hn::Rebind<float, Tag<double>>(), x.raw));
#endif
  }
  if (!limits.hasInfinity)
    return roundTo(x, limits, Rounding::NearestEven, Overflow::Standard);
  // Adding a number whose own ulp is that of the format rounds to a multiple of it.
  Doubles shifter = ulpOf(least(abs(x), limits.max), limits) * 0x1p52;
  Doubles size = (abs(x) + shifter) - shifter;
  return withSignOf(x, choose(size > limits.max, infinity, size));
}

/// `x`, whose ends have been rounded to `lo` and `hi`.
template <typename V>
Range<V> withRoundedEnds(const Range<V> &x, V lo, V hi, const Limits &limits) {
  if (limits.hasInfinity)
    return {lo, hi, x.mayBeNaN};
  // An end that overflows to NaN does not bound the numbers before it.
  Range<V> result{V::nan(), V::nan(), x.mayBeNaN};
  auto include = [&](V end, V value) HWY_ATTR {
    result.include(value, x.hasNumbers());
    result.include(withSignOf(end, limits.max), x.hasNumbers() & isNaN(value) & ~x.isPoint());
  };
  include(x.lo, lo);
  include(x.hi, hi);
  return result;
}

/// What rounding each number of `x` can give.
template <typename V>
Range<V> rounded(const Range<V> &x, const Limits &limits) {
  if (std::is_same_v<V, Floats> || limits.type == Scalar::F64)
    return x;
  return withRoundedEnds(x, roundTo(x.lo, limits), roundTo(x.hi, limits), limits);
}

inline Range<Doubles> rounded(const Range<Doubles> &x, const Limits &limits, Rounding rounding,
                              Overflow overflow = Overflow::Standard) {
  if (rounding == Rounding::NearestEven && overflow == Overflow::Standard)
    return rounded(x, limits);
  return withRoundedEnds(x, roundTo(x.lo, limits, rounding, overflow),
                         roundTo(x.hi, limits, rounding, overflow), limits);
}

/// `x`, whose ends are numbers of the format, with `ulps` more numbers at each end. It never grows
/// across zero.
template <typename V>
Range<V> widenedByUlps(const Range<V> &x, const Limits &limits, int ulps) {
  using Own = std::numeric_limits<typename V::Lane>;
  // Scaled so that its subnormal numbers are the lane's own, a format counts in the upper bits.
  double scale = Own::min() / limits.leastNormal;
  auto stride = typename V::Integer{ulps} << (Own::digits - limits.precision);
  V last = V(limits.max) * scale;
  if (limits.hasInfinity)
    last = addToBits(last, V::ofBits(typename V::Integer{1} << (Own::digits - limits.precision)));
  auto step = [&](V end, typename V::Mask isOutward) HWY_ATTR {
    V size = addToBits(least(abs(end) * scale, last),
                       choose(isOutward, V::ofBits(stride), V::ofBits(-stride)));
    size = choose(hasSignBit(size), 0.0, least(size, last)) * (1 / scale);
    return choose(isNaN(end), end, withSignOf(end, choose(size > limits.max, infinity, size)));
  };
  return {step(x.lo, hasSignBit(x.lo)), step(x.hi, ~hasSignBit(x.hi)), x.mayBeNaN};
}

/// `x`, and the zeros that its numbers below `limit` may be read as.
template <typename V>
Range<V> withFlushed(const Range<V> &x, double limit) {
  return {choose((x.lo > 0.0) & (x.lo < limit), 0.0, x.lo),
          choose((x.hi < 0.0) & (x.hi > -limit), -0.0, x.hi), x.mayBeNaN};
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
