#include "interp/library/RealRules.h"

#include "interp/library/SpecialFunctions.h"

#include <numbers>

namespace tilecheck::rules {
namespace {

constexpr long double pi = std::numbers::pi_v<long double>;

double smallestNormal(Scalar type) { return std::ldexp(1.0, formatOf(type).minExponent); }

/// Whether `x` may hold a number `(phase + n) * period` for an integer n.
bool reaches(const Interval &x, long double period, long double phase) {
  long double margin = (x.magnitude() / period + 1) * 0x1p-60L;
  return x.lo < x.hi &&
         std::floor(x.hi / period - phase + margin) >= x.lo / period - phase - margin;
}

/// For a function between -1 and 1 that has its maximum `peak` periods from zero.
Interval wave(const Application &application, long double period, long double peak) {
  const Interval &x = application.operands[0];
  Interval result = application.atCorners();
  if (reaches(x, period, peak))
    result.include(approximationsOf(1.0L, application.type, application.ulps));
  if (reaches(x, period, peak + 0.5L))
    result.include(approximationsOf(-1.0L, application.type, application.ulps));
  return result;
}

/// For a remainder whose quotient steps where `|x / y| + offset` is an integer.
Interval remainder(const Application &application, double offset) {
  Interval result = application.atCorners();
  if (application.isAtPoint() || !application.operands[0].hasNumbers() ||
      !application.operands[1].hasNumbers())
    return result;
  const Interval &x = application.operands[0];
  Interval dividend = absolute(x);
  Interval divisor = absolute(application.operands[1]);
  double least = dividend.lo / divisor.hi * (1 - 0x1p-50) + offset;
  double most = dividend.hi / divisor.lo * (1 + 0x1p-50) + offset;
  if (most < 0x1p48 && std::floor(least) == std::floor(most))
    return result;
  double limit = std::min(dividend.hi, divisor.hi);
  result.include(Interval{offset != 0 || std::signbit(x.lo) ? -limit : 0.0,
                          offset != 0 || !std::signbit(x.hi) ? limit : -0.0});
  return result;
}

/// The bound on the absolute error that CUDA gives where a Bessel function oscillates.
double besselError(Scalar type) { return type == Scalar::F32 ? 2.2e-6 : 5e-12; }

/// For a Bessel function whose slope is at most 1 over `x`, its last operand.
Interval oscillating(const Application &application, const Interval &x) {
  double slack = x.lo < x.hi ? (x.hi - x.lo) / 2 : 0;
  return widenedBy(application.atCorners(), slack + besselError(application.type),
                   application.type);
}

/// Recurrences give the functions of higher order, and their errors grow with it.
std::optional<Application> withOrder(Application application) {
  if (application.ranges().size() == 1)
    return application;
  const Interval &order = application.operands[0];
  if (order.lo != order.hi || order.lo > 128)
    return std::nullopt;
  application.ulps += static_cast<int>(std::ceil(2.5 * std::max(order.lo, 0.0)));
  return application;
}

} // namespace

Interval exponential(const Application &application) {
  Interval result = application.atCorners();
  if (application.vendor != Vendor::Either || application.type != Scalar::F32)
    return result;
  // Both backends lower `math.exp` to exp2 of a rounded product, whose error grows with |x|.
  static constexpr Meaning viaExp2{.signature = "f", .inDouble = [](const double *x) {
                                     return std::exp2(static_cast<double>(
                                         static_cast<float>(*x) * std::numbers::log2e_v<float>));
                                   }};
  Application lowered = application;
  lowered.meaning = &viaExp2;
  return hull(result, lowered.atCorners());
}

Interval sine(const Application &application) { return wave(application, 2 * pi, 0.25); }
Interval cosine(const Application &application) { return wave(application, 2 * pi, 0); }

Interval sinePi(const Application &application) { return wave(application, 2, 0.25); }
Interval cosinePi(const Application &application) { return wave(application, 2, 0); }

Interval tangent(const Application &application) {
  Interval result = application.atCorners();
  if (reaches(application.operands[0], pi, 0.5))
    result.include(Interval{-infinity, infinity});
  return result;
}

Interval power(const Application &application) {
  const Interval &x = application.operands[0];
  const Interval &y = application.operands[1];
  if (!std::signbit(x.lo) || !(y.lo < y.hi))
    return application.atCorners({-1.0, 1.0});
  // With a negative base, the sign and whether it is NaN change at every integer exponent.
  Application ofMagnitude = application;
  ofMagnitude.operands[0] = absolute(x);
  Interval result = ofMagnitude.atCorners({1.0});
  result.mayBeNaN = true;
  return hull(result, negated(result));
}

Interval integerPower(const Application &application) {
  const Interval &exponent = application.operands[1];
  if (exponent.magnitude() > 0x1p16)
    return Interval::anything();
  // libdevice multiplies step by step, and then divides if the exponent is negative. The product
  // may leave the range where its reciprocal does not.
  Application stepwise = application;
  stepwise.ulps += static_cast<int>(exponent.magnitude());
  Interval result = power(stepwise);
  if (exponent.lo < 0) {
    double tiny = 2 * smallestNormal(application.type);
    for (double end : {result.lo, result.hi})
      if (result.hasNumbers() && (std::abs(end) < tiny || std::abs(end) > 1 / tiny))
        result.include(std::copysign(std::abs(end) < tiny ? 0 : infinity, end));
  }
  return result;
}

Interval truncatedRemainder(const Application &application) { return remainder(application, 0); }
Interval nearestRemainder(const Application &application) { return remainder(application, 0.5); }

Interval neighbour(const Application &application) {
  Interval result = application.atCorners();
  if (application.type != Scalar::F32 || !result.hasNumbers())
    return result;
  // Where subnormals are flushed, the step away from zero goes to the first normal number.
  double normal = smallestNormal(application.type);
  if (result.hi > 0 && result.hi < normal)
    result.hi = normal;
  if (result.lo < 0 && result.lo > -normal)
    result.lo = -normal;
  return result;
}

Interval clamp(const Application &application) {
  const auto &[x, low, high, unused] = application.operands;
  if (x.mayBeNaN || low.mayBeNaN || high.mayBeNaN || low.hi > high.lo)
    return Interval::anything();
  Interval result = application.atCorners();
  // Targets differ on which of two zeros is the greater.
  return low.mayBeZero() || high.mayBeZero() ? widenedBy(result, 0, application.type) : result;
}

Interval gamma(const Application &application) {
  constexpr double minimum = 1.4616321449683623;
  const Interval &x = application.operands[0];
  if (x.lo >= 0 || application.isAtPoint())
    return application.atCorners({minimum});
  // Between two poles the magnitude falls and then rises.
  bool isMonotone = x.lo > std::floor(x.lo) && x.hi < std::ceil(x.lo) &&
                    special::digamma(x.lo) * special::digamma(x.hi) > 0;
  return isMonotone ? application.atCorners() : Interval::anything();
}

Interval logGamma(const Application &application) {
  const Interval &x = application.operands[0];
  Interval result = gamma(application);
  // Around the negative zeros, terms as large as lgamma(-x) cancel.
  if (x.lo < -2 && x.hi > -24)
    return widenedBy(result, application.ulps * ulpOf(std::min(-x.lo, 24.0), application.type),
                     application.type);
  return result;
}

Interval besselJ(const Application &original) {
  std::optional<Application> application = withOrder(original);
  if (!application)
    return Interval::anything();
  const Interval &x = application->ranges().back();
  return x.magnitude() < 1.8 ? application->atCorners() : oscillating(*application, x);
}

Interval besselY(const Application &original) {
  std::optional<Application> application = withOrder(original);
  if (!application)
    return Interval::anything();
  const Interval &x = application->ranges().back();
  // It rises from minus infinity to a first maximum, which lies past the order plus 2.
  double order = application->ranges().size() == 2 ? application->operands[0].lo : 0;
  if (x.hi < order + 2)
    return x.hi < 0.5 ? application->atCorners()
                      : widenedBy(application->atCorners(), besselError(application->type),
                                  application->type);
  return x.lo > order + 1 ? oscillating(*application, x) : Interval::anything();
}

Interval fastTanh(const Application &application) {
  // Triton builds it from exp(2x), so small results cancel. In some releases it is the quotient
  // of two terms that overflow.
  Interval result = widenedBy(application.atCorners(), 0x1p-21, application.type);
  result.mayBeNaN |= application.operands[0].hi > 44;
  if (application.operands[0].hi > 43)
    result.include(0.0);
  return result;
}

} // namespace tilecheck::rules
