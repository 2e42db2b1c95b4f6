#include "tests/unit/rules/judge/Interval.h"

namespace judge {
namespace {

/// The number of `type` that lies `steps` places further from zero; nearer if `steps` is negative.
double stepMagnitude(double value, Scalar type, int steps) {
  const FloatFormat &format = formatOf(type);
  auto last = static_cast<int64_t>(encodeFloat(format.hasInfinity ? infinity : format.max, type));
  int64_t place = static_cast<int64_t>(encodeFloat(std::abs(value), type)) + steps;
  return std::copysign(decodeFloat(std::max<int64_t>(0, std::min(place, last)), type), value);
}

} // namespace

Interval absolute(const Interval &x) {
  if (!x.hasNumbers())
    return x;
  return {x.mayBeZero() ? 0.0 : std::min(std::abs(x.lo), std::abs(x.hi)), x.magnitude(),
          x.mayBeNaN};
}

Interval rounded(const Interval &x, Scalar type, Rounding rounding, Overflow overflow) {
  if (!x.hasNumbers())
    return x;
  Interval result{.mayBeNaN = x.mayBeNaN};
  double max = formatOf(type).max;
  for (double end : {x.lo, x.hi}) {
    double value = roundTo(end, type, rounding, overflow);
    result.include(value);
    // An end that overflows to NaN does not bound the numbers before it.
    if (std::isnan(value) && !x.isPoint())
      result.include(std::copysign(max, end));
  }
  return result;
}

Interval widenedByUlps(const Interval &x, Scalar type, int ulps) {
  if (!x.hasNumbers() || ulps == 0)
    return x;
  return {stepMagnitude(x.lo, type, std::signbit(x.lo) ? ulps : -ulps),
          stepMagnitude(x.hi, type, std::signbit(x.hi) ? -ulps : ulps), x.mayBeNaN};
}

} // namespace judge
