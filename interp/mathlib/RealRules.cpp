#include "interp/mathlib/RealRules.h"

#include "interp/mathlib/SpecialFunctions.h"

#include <numbers>

namespace tilecheck::rules {
namespace {

constexpr long double pi = std::numbers::pi_v<long double>;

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

double widthOf(const Interval &x) { return x.hi - x.lo; }

/// The bound on the absolute error that CUDA gives where a Bessel function oscillates.
double besselError(Scalar type) { return type == Scalar::F32 ? 2.2e-6 : 5e-12; }

/// For a Bessel function. Below `turn` it is monotone, and below `zero` it has a bound in ulps.
/// From `gentle` on its slope is at most 1.
Interval bessel(Application application, double zero, double turn, double gentle) {
  application.isExactIfSimple = false;
  Interval x = absolute(application.ranges().back());
  Interval result = application.atCorners();
  if (x.hi < zero)
    return result;
  double drift = x.hi < turn || application.isAtPoint() ? 0 : widthOf(application.ranges().back());
  if (drift != 0 && x.lo < gentle)
    return Interval::anything();
  return widenedBy(result, drift / 2 + besselError(application.type), application.type);
}

bool hasModestOrder(const Application &application) {
  const Interval &order = application.operands[0];
  return order.lo == order.hi && order.lo <= 128;
}

/// The part of `x` that libdevice may take for zero in one step and not in the next.
Interval subnormalPart(const Application &application) {
  const Interval &x = application.operands[0];
  double normal = smallestNormal(Scalar::F32);
  if (application.type != Scalar::F32 || application.vendor == Vendor::Amd || x.lo >= normal ||
      x.hi <= -normal || x.magnitude() == 0)
    return {};
  return {std::max(x.lo, -normal), std::min(x.hi, normal)};
}

/// The largest operand that exp2 may see in place of `x`. For a subnormal result, LLVM adds 64 to
/// the operand on AMD targets, and may fuse that with the product that `x` was rounded from.
double beforeRounding(double x) {
  return x < -126 && std::isfinite(x) ? x + ulpOf(-x, Scalar::F32) / 2 : x;
}

} // namespace

Interval cubeRoot(const Application &application) {
  // libdevice gives NaN for a subnormal number when it flushes.
  Interval result = application.atCorners();
  result.mayBeNaN |= subnormalPart(application).hasNumbers();
  return result;
}

Interval scaling(const Application &application) {
  // libdevice doubles a subnormal number when it flushes, whatever the exponent.
  Interval part = subnormalPart(application);
  return hull(application.atCorners(), {2 * part.lo, 2 * part.hi});
}

Interval exponential(const Application &application) {
  Interval result = application.atCorners();
  if (application.vendor != Vendor::Either || application.type != Scalar::F32)
    return result;
  // Both backends lower `math.exp` to exp2 of a rounded product, whose error grows with |x|.
  static constexpr Meaning viaExp2{
      .signature = "f", .inDouble = [](const double *x) {
        return std::exp2(beforeRounding(static_cast<float>(*x) * std::numbers::log2e_v<float>));
      }};
  Application lowered = application;
  lowered.meaning = &viaExp2;
  return hull(result, lowered.atCorners());
}

Interval binaryExponential(const Application &application) {
  Application fused = application;
  if (application.vendor != Vendor::Nvidia && application.type == Scalar::F32)
    fused.operands[0].hi = beforeRounding(fused.operands[0].hi);
  return fused.atCorners();
}

Interval logarithmOfSum(const Application &application) {
  // OCML halves the operand on its way, which turns minus the smallest number into plus zero.
  Interval result = losingSign<monotone<-1>>(application);
  if (application.vendor != Vendor::Nvidia && application.operands[0].lo < 0 && result.mayBeZero())
    result.include(0.0);
  return result;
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

Interval power(const Application &original) {
  Application application = original;
  Interval &x = application.operands[0];
  const Interval &y = application.operands[1];
  // The error of the powf in Triton's libdevice grows with the exponent of the result.
  if (application.type == Scalar::F32 && x.hasNumbers()) {
    Interval base = absolute(x);
    double binades = std::max(std::abs(std::logb(base.lo)), std::abs(std::logb(base.hi))) + 1;
    application.ulps += static_cast<int>(std::fmin(binades * y.magnitude(), 128) / 16);
  }
  // When it flushes, libdevice reads a subnormal base as one close to the smallest normal number.
  Interval part = subnormalPart(original);
  if (part.hi > 0)
    x.include(smallestNormal(Scalar::F32));
  if (part.lo < 0)
    x.include(-smallestNormal(Scalar::F32));
  if (!std::signbit(x.lo) || !(y.lo < y.hi))
    return application.atCorners({-1.0, 1.0});
  // With a negative base, the sign and whether it is NaN change at every integer exponent.
  x = absolute(x);
  Interval result = application.atCorners({1.0});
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

Interval besselJ(const Application &application) { return bessel(application, 1.8, 1.8, 0); }
Interval besselY(const Application &application) { return bessel(application, 0.5, 2.1, 1); }

Interval besselJn(const Application &application) {
  if (!hasModestOrder(application))
    return Interval::anything();
  // libdevice's recurrence overflows near zero.
  Interval result = bessel(application, 0, 1.8, 0);
  result.mayBeNaN |= absolute(application.operands[1]).lo < 0x1p-10;
  return result;
}

Interval besselYn(const Application &application) {
  const Interval &x = application.operands[1];
  if (!hasModestOrder(application) || (x.lo < 0x1p-100 && x.hi >= 0))
    return Interval::anything();
  // It rises from minus infinity until x is past the order. The recurrence multiplies the errors of
  // y0 and y1 by as much.
  double order = application.operands[0].lo;
  Application recurrence = application;
  recurrence.ulps =
      static_cast<int>(8 * besselError(application.type) / ulpOf(1, application.type)) +
      static_cast<int>(2.5 * std::max(order, 0.0));
  return bessel(recurrence, 0, order + 2, order + 1);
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
