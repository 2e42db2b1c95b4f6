#include "tests/unit/rules/judge/Sum.h"

#include "tests/unit/rules/judge/Arithmetic.h"

namespace judge {

int16_t quantumOf(const Interval &x) {
  if (x.isZero())
    return noQuantum;
  if (!x.isPoint())
    return anyQuantum;
  auto bits = std::bit_cast<uint64_t>(x.lo);
  int exponent = std::max(1, static_cast<int>(bits >> 52 & 0x7ff));
  return static_cast<int16_t>(exponent - 1075 + std::countr_zero(bits | uint64_t{1} << 52));
}

Sum::Sum(const Interval &term, Scalar type) : depth(1) {
  Interval finite = finitePart(term, type);
  traits =
      (term.mayBeNaN ? MayBeNaN : 0) | (term.hi == infinity ? MayBePlusInfinity : 0) |
      (term.lo == -infinity ? MayBeMinusInfinity : 0) | (term.lo == infinity ? IsPlusInfinity : 0) |
      (term.hi == -infinity ? IsMinusInfinity : 0) | (term.contains(-0.0) ? 0 : IsNotMinusZero);
  if (finite.hasNumbers())
    setTerm(finite);
}

void Sum::setTerm(const Interval &finite) {
  lo = finite.lo;
  hi = finite.hi;
  positive = std::max(0.0, hi);
  negative = std::max(0.0, -lo);
  count = !finite.isZero();
  quantum = quantumOf(finite);
}

void Sum::merge(const Sum &other) {
  double newLo = lo + other.lo;
  double newHi = hi + other.hi;
  slack += other.slack + std::max(std::abs(additionError(lo, other.lo, newLo)),
                                  std::abs(additionError(hi, other.hi, newHi)));
  lo = newLo;
  hi = newHi;
  positive += other.positive;
  negative += other.negative;
  count += other.count;
  depth += other.depth;
  quantum = std::min(quantum, other.quantum);
  traits |= other.traits;
}

Sum Sum::regrouped(const Sum &a, const Sum &b) {
  Sum sum = a;
  sum.merge(b);
  sum.depth = std::max(a.depth, b.depth) + 1;
  sum.starts = a.starts + b.starts;
  sum.links = a.links + b.links + 1;
  return sum;
}

Sum Sum::addedTo(const Sum &start) const {
  Sum sum = regrouped(*this, start);
  sum.starts += start.positive + start.negative;
  return sum;
}

/// What all additions but the last can lose. Each loses half an ulp of a partial sum, and the
/// partial sums on one level of the tree add up to no more than the terms do.
double Sum::roundingError(Scalar type) const {
  const FloatFormat &format = formatOf(type);
  double reach = std::max(positive, negative);
  bool isExact = quantum >= format.minExponent - format.precision + 1 &&
                 reach < std::ldexp(1.0, quantum + format.precision);
  if (isExact || count <= 2)
    return 0;
  // Earlier errors can lift a partial sum into the next binade.
  double byCount = 0;
  for (int round = 0; round < 3; ++round)
    byCount = (count - 2) * 0.5 * ulpOf(reach + byCount, type);
  double byDepth =
      std::expm1((depth - 1) * 0.5 * ulpOf(1, type)) * std::max(0.0, positive + negative - starts);
  if (starts > 0)
    byDepth += links * 0.5 * ulpOf(reach + byCount, type);
  return std::min(byCount, byDepth);
}

Interval Sum::finiteBound(Scalar type) const {
  if (!std::isfinite(positive) || !std::isfinite(negative))
    return {-infinity, infinity};
  double error = roundingError(type);
  Interval total{lo, hi};
  if (error + slack > 0) {
    total = {lo - (error + slack), hi + (error + slack)};
    total.lo = negative == 0 ? std::max(0.0, total.lo) : total.lo;
    total.hi = positive == 0 ? std::min(0.0, total.hi) : total.hi;
  }
  total = rounded(total, type);
  if (count > 2 && positive + error > formatOf(type).max)
    total.include(infinity);
  if (count > 2 && negative + error > formatOf(type).max)
    total.include(-infinity);
  if (total.mayBeZero() && !(traits & IsNotMinusZero))
    total.include(-0.0);
  return total;
}

Interval Sum::bound(Scalar type) const {
  Interval finite = finiteBound(type);
  bool mayRise = (traits & MayBePlusInfinity) || finite.hi == infinity;
  bool mayFall = (traits & MayBeMinusInfinity) || finite.lo == -infinity;
  Interval result = traits & (IsPlusInfinity | IsMinusInfinity) ? Interval{} : finite;
  result.mayBeNaN |= (traits & MayBeNaN) || (mayRise && mayFall);
  if ((traits & MayBePlusInfinity) && !(traits & IsMinusInfinity))
    result.include(infinity);
  if ((traits & MayBeMinusInfinity) && !(traits & IsPlusInfinity))
    result.include(-infinity);
  return result;
}

Interval Sum::roundedOnce(Scalar type) const {
  Sum exact = *this;
  exact.count = std::min(count, 2U);
  // An atomic addition of f32 flushes, however it rounds.
  return type == Scalar::F32 ? exact.boundWithFlushing(type) : exact.bound(type);
}

Interval Sum::boundWithFlushing(Scalar type) const {
  Interval result = bound(type);
  int minExponent = formatOf(type).minExponent;
  if (quantum >= minExponent || !result.hasNumbers())
    return result;
  // Each term, and each partial sum, can lose all that it has below the smallest normal number.
  double lost = std::ldexp(2.0 * count, minExponent);
  return rounded({result.lo - lost, result.hi + lost, result.mayBeNaN}, type);
}

} // namespace judge
