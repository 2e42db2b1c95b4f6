// The scalar forms of the rules: their vector forms on the portable target, which has one lane.
#include "interp/range/Loose-inl.h"

namespace tilecheck {
namespace {

namespace one = HWY_NAMESPACE;

one::Range<one::Doubles> lane(const Interval &x) { return one::Range<one::Doubles>::of(x); }

} // namespace

Interval absolute(const Interval &x) { return one::absolute(lane(x)).front(); }

Interval rounded(const Interval &x, Scalar type, Rounding rounding, Overflow overflow) {
  return one::rounded(lane(x), Limits::of(type), rounding, overflow).front();
}

Interval widenedByUlps(const Interval &x, Scalar type, int ulps) {
  return ulps == 0 ? x : one::widenedByUlps(lane(x), Limits::of(type), ulps).front();
}

Interval withFlushed(const Interval &x, Scalar type) {
  return one::withFlushed(lane(x), Limits::of(type).leastNormal).front();
}

double fusedMultiplyAdd(double a, double b, double c, Scalar type) {
  return type == Scalar::F64 ? std::fma(a, b, c) : roundTo(one::addToOdd(a * b, c)[0], type);
}

Interval add(const Interval &a, const Interval &b, Scalar type) {
  return one::add(lane(a), lane(b), Limits::of(type)).front();
}

Interval multiply(const Interval &a, const Interval &b, Scalar type) {
  return one::multiply(lane(a), lane(b), Limits::of(type)).front();
}

Interval unrounded(const Interval &x, const std::array<double, 4> &factors, Scalar type) {
  return one::unrounded(lane(x), {factors[0], factors[1], factors[2], factors[3]}, type).front();
}

bool precedesBeforeRounding(double a, double b, double c, double d) {
  double left = a * b, right = c * d;
  // Near the ends of the range, what rounding lost cannot be held in a double.
  if (std::isinf(left) || std::abs(left) < 0x1p-900 || left != right)
    return static_cast<long double>(a) * b < static_cast<long double>(c) * d;
  return std::fma(a, b, -left) < std::fma(c, d, -right);
}

Interval floating::Divide::bound(const Interval &a, const Interval &b, Scalar type) {
  return one::divideApproximately(lane(a), lane(b), Limits::of(type)).front();
}

Interval floating::boundExtreme(const Interval &a, const Interval &b, ExtremeKind kind) {
  return one::extreme(lane(a), lane(b), kind).front();
}

Interval loose::enclose(const Interval &x, Scalar type) {
  return one::loose::enclose(lane(x), Limits::of(type)).front();
}

} // namespace tilecheck
