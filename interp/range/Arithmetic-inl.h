// Interval rules for correctly rounded arithmetic. Rounding keeps order, so each rule rounds the
// exact results at the operands' ends, and points stay points. A double has more than twice the
// precision of every narrower format, so rounding their sum or quotient twice does no harm.
#if defined(TILECHECK_ARITHMETIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_ARITHMETIC_INL
#undef TILECHECK_ARITHMETIC_INL
#else
#define TILECHECK_ARITHMETIC_INL
#endif

#include "interp/range/Arithmetic.h"
#include "interp/range/Interval-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// What `a + b` lost when it was rounded to `sum`.
template <typename V>
V additionError(V a, V b, V sum) {
  V bPart = sum - a;
  return (a - (sum - bPart)) + (b - bPart);
}

/// `a + b` rounded to odd, which can be rounded again to a narrower format without harm.
inline Doubles addToOdd(Doubles a, Doubles b) {
  Doubles sum = a + b, error = additionError(a, b, sum);
  Doubles truncated =
      choose(withSignOf(sum, error) != error, addToBits(sum, Doubles::ofBits(-1)), sum);
  return choose(abs(error) > 0.0, truncated | Doubles::ofBits(1), sum);
}

/// A corner that is NaN bounds nothing, so its neighbours, one step into each operand, stand in for
/// it. Only zeros and infinities make a NaN, and with those every finite number does as 1 does.
template <typename V, typename Op>
[[gnu::noinline]] Range<V> aroundCorners(Range<V> a, Range<V> b, Op op) {
  auto inward = [](V end, V other) HWY_ATTR {
    return choose((end < other) | (end > other), withSignOf(choose(end == 0.0, other, end), 1.0),
                  end);
  };
  Range<V> exact{V::nan(), V::nan(), a.mayBeNaN | b.mayBeNaN};
  V xs[]{a.lo, a.hi}, ys[]{b.lo, b.hi};
  for (int corner = 0; corner < 4; ++corner) {
    int i = corner / 2, j = corner % 2;
    V value = op(xs[i], ys[j]);
    auto exists = a.hasNumbers() & b.hasNumbers();
    exact.include(value, exists);
    exact.include(op(inward(xs[i], xs[1 - i]), ys[j]), exists & isNaN(value));
    exact.include(op(xs[i], inward(ys[j], ys[1 - j])), exists & isNaN(value));
  }
  return exact;
}

/// The hull of `op` at the four corners.
template <typename V, typename Op>
Range<V> atCorners(const Range<V> &a, const Range<V> &b, Op op) {
  V w = op(a.lo, b.lo), x = op(a.lo, b.hi), y = op(a.hi, b.lo), z = op(a.hi, b.hi);
  if (any(isNaN((w + x) + (y + z)))) [[unlikely]]
    return aroundCorners(a, b, op);
  return {lower(lower(w, x), lower(y, z)), higher(higher(w, x), higher(y, z)),
          a.mayBeNaN | b.mayBeNaN};
}

template <typename V>
Range<V> exactSum(const Range<V> &a, const Range<V> &b) {
  Range<V> sum{a.lo + b.lo, a.hi + b.hi, a.mayBeNaN | b.mayBeNaN};
  // If opposite infinities meet at any corner, they meet here.
  if (any(isNaN(sum.lo + sum.hi))) [[unlikely]]
    return aroundCorners(a, b, [](V x, V y) HWY_ATTR { return x + y; });
  return sum;
}

template <typename V>
Range<V> exactProduct(const Range<V> &a, const Range<V> &b) {
  Range<V> product = atCorners(a, b, [](V x, V y) HWY_ATTR { return x * y; });
  if (!all(product.hasFiniteEnds())) [[unlikely]]
    product.mayBeNaN |= (a.mayBeZero() & b.mayBeInfinite()) | (a.mayBeInfinite() & b.mayBeZero());
  return product;
}

template <typename V>
Range<V> exactQuotient(const Range<V> &a, const Range<V> &b) {
  auto over = [](V x, V y) HWY_ATTR { return x / y; };
  // The quotient is monotonic on each side of the divisor's zero.
  auto isSplit = b.mayBeMinusZero() & b.mayBePlusZero();
  Range<V> quotient = atCorners(a, {b.lo, choose(isSplit, -0.0, b.hi), b.mayBeNaN}, over);
  if (any(isSplit)) [[unlikely]]
    quotient.include(aroundCorners(a, Range<V>::numbers(0.0, b.hi), over), isSplit);
  quotient.mayBeNaN |= a.mayBeZero() & b.mayBeZero();
  return quotient;
}

template <typename V>
Range<V> add(const Range<V> &a, const Range<V> &b, const Limits &limits) {
  return rounded(exactSum(a, b), limits);
}
template <typename V>
Range<V> multiply(const Range<V> &a, const Range<V> &b, const Limits &limits) {
  return rounded(exactProduct(a, b), limits);
}
template <typename V>
Range<V> square(const Range<V> &a, const Limits &limits) {
  Range<V> x = absolute(a);
  return rounded(Range<V>{x.lo * x.lo, x.hi * x.hi, x.mayBeNaN}, limits);
}
template <typename V>
Range<V> divide(const Range<V> &a, const Range<V> &b, const Limits &limits) {
  return rounded(exactQuotient(a, b), limits);
}

/// Whether the exact `a * b` comes before the exact `c * d`, in the lanes of `where`.
template <typename V>
typename V::Mask productPrecedes(V a, V b, V c, V d, typename V::Mask where) {
  V left = a * b, right = c * d;
  auto areTied = where & areIdentical(left, right);
  if (any(areTied))
    return (where & precedes(left, right)) |
           (areTied & (eachLane(precedesBeforeRounding, a, b, c, d) != 0.0));
  return where & precedes(left, right);
}

/// The ends of a finite product before rounding, each kept as its two factors. A fused multiply-add
/// starts from these. A lane has no product if a factor of its low end is not finite.
template <typename V>
struct Factors {
  V loLeft, loRight, hiLeft, hiRight;

  /// The product of the finite numbers of `a` and `b`, where both have some.
  static Factors of(const Range<V> &a, const Range<V> &b, const Limits &limits) {
    Range<V> x = finitePart(a, limits), y = finitePart(b, limits);
    // The signs say which end of `y` each end of the product has, unless both may have either.
    auto isMixed = hasSignBit(x.lo) & ~hasSignBit(x.hi);
    auto lowTakesHigh = hasSignBit(x.hi) | (isMixed & ~hasSignBit(y.lo));
    auto highTakesLow = hasSignBit(x.hi) | (isMixed & hasSignBit(y.hi));
    if (auto areMixed = isMixed & hasSignBit(y.lo) & ~hasSignBit(y.hi); any(areMixed)) {
      lowTakesHigh |= productPrecedes(x.lo, y.hi, x.hi, y.lo, areMixed);
      highTakesLow |= productPrecedes(x.hi, y.hi, x.lo, y.lo, areMixed);
    }
    V low = choose(lowTakesHigh, y.hi, y.lo), high = choose(highTakesLow, y.lo, y.hi);
    return {choose(hasSignBit(low), x.hi, x.lo), low, choose(hasSignBit(high), x.lo, x.hi), high};
  }

  /// The same for `a * a`, which is never negative.
  static Factors ofSquare(const Range<V> &a, const Limits &limits) {
    Range<V> x = absolute(finitePart(a, limits));
    return {x.lo, x.lo, x.hi, x.hi};
  }

  typename V::Mask exists() const { return isFinite(loLeft) & isFinite(loRight); }
};

template <typename V>
Factors<V> negated(const Factors<V> &x) {
  return {choose(x.exists(), -x.hiLeft, V::nan()), x.hiRight, -x.loLeft, x.loRight};
}

/// Either may be missing.
template <typename V>
Factors<V> hull(const Factors<V> &a, const Factors<V> &b) {
  auto both = a.exists() & b.exists();
  auto low = ~a.exists() | productPrecedes(b.loLeft, b.loRight, a.loLeft, a.loRight, both);
  auto high = ~a.exists() | productPrecedes(a.hiLeft, a.hiRight, b.hiLeft, b.hiRight, both);
  return {choose(low, b.loLeft, a.loLeft), choose(low, b.loRight, a.loRight),
          choose(high, b.hiLeft, a.hiLeft), choose(high, b.hiRight, a.hiRight)};
}

/// `x`, and what it was before rounding where it is `product`. That is exact for factors narrower
/// than f64, and else the smallest interval of doubles around it.
inline Range<Doubles> unrounded(Range<Doubles> x, const Factors<Doubles> &product, Scalar type) {
  Doubles lo = product.loLeft * product.loRight, hi = product.hiLeft * product.hiRight;
  if (type == Scalar::F64) {
    Range wider = widenedByUlps(Range<Doubles>::numbers(lo, hi), Limits::of(type), 1);
    lo = choose(fma(product.loLeft, product.loRight, -lo) < 0.0, wider.lo, lo);
    hi = choose(fma(product.hiLeft, product.hiRight, -hi) > 0.0, wider.hi, hi);
  }
  x.include(Range<Doubles>::numbers(lo, hi), product.exists());
  return x;
}

/// `product + c` in doubles that can be rounded again without harm. The factors must be f32
/// numbers.
inline Range<Doubles> addToOdd(const Factors<Doubles> &product, const Range<Doubles> &c) {
  return {addToOdd(product.loLeft * product.loRight, c.lo),
          addToOdd(product.hiLeft * product.hiRight, c.hi), c.mayBeNaN};
}

/// `product + c`, rounded once, in the lanes that have a product.
template <typename V>
Range<V> add(const Factors<V> &product, const Range<V> &c, const Limits &limits) {
  if constexpr (std::is_same_v<V, Doubles>)
    if (limits.type != Scalar::F64)
      return rounded(addToOdd(product, c), limits);
  return {fma(product.loLeft, product.loRight, c.lo), fma(product.hiLeft, product.hiRight, c.hi),
          c.mayBeNaN};
}

/// `a * b + c`, rounded once. `product` is that of the first two.
template <typename V>
Range<V> fusedMultiplyAdd(const Range<V> &a, const Range<V> &b, const Factors<V> &product,
                          const Range<V> &c, const Limits &limits) {
  Range<V> result = choose(product.exists(), add(product, c, limits), Range<V>::nothing());
  if (auto isSpecial = ~(a.isFinite() & b.isFinite()); any(isSpecial))
    result.include(add(multiply(a, b, limits), c, limits), isSpecial);
  return result;
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
