// Interval rules for functions from floats to a float. Each holds for any operands.
#pragma once

#include "interp/mathlib/RealFunction.h"

namespace tilecheck::rules {

/// For a function that is monotone in each operand, or NaN, between zero and the `Breaks`.
template <int... Breaks>
Interval monotone(const Application &application) {
  return application.atCorners({static_cast<double>(Breaks)...});
}

/// For a function whose zero may have either sign where libdevice has flushed a subnormal number.
template <Rule Inner>
Interval losingSign(const Application &application) {
  Interval result = Inner(application);
  if (application.type == Scalar::F32 && !result.isPoint() && withFlushedResult(result).mayBeZero())
    result.include(Interval{-0.0, 0.0});
  return result;
}

Interval cubeRoot(const Application &application);
Interval scaling(const Application &application);
Interval exponential(const Application &application);
Interval binaryExponential(const Application &application);
Interval logarithmOfSum(const Application &application);
Interval sine(const Application &application);
Interval cosine(const Application &application);
Interval sinePi(const Application &application);
Interval cosinePi(const Application &application);
Interval tangent(const Application &application);
Interval power(const Application &application);
Interval integerPower(const Application &application);
Interval truncatedRemainder(const Application &application);
Interval nearestRemainder(const Application &application);
Interval neighbour(const Application &application);
Interval clamp(const Application &application);
Interval gamma(const Application &application);
Interval logGamma(const Application &application);
Interval besselJ(const Application &application);
Interval besselY(const Application &application);
Interval besselJn(const Application &application);
Interval besselYn(const Application &application);
Interval fastTanh(const Application &application);

} // namespace tilecheck::rules
