// The functions that GPU libraries have and C's has not, with those libraries' values at the edges.
// Each is accurate to a few ulps of long double.
#pragma once

namespace tilecheck::special {

long double exp10(long double x);
long double sinPi(long double x);
long double cosPi(long double x);
long double erfInverse(long double x);
long double erfcInverse(long double x);
/// exp(x * x) * erfc(x)
long double erfcScaled(long double x);
long double normalCdf(long double x);
long double normalCdfInverse(long double x);
long double logGamma(long double x);
long double digamma(long double x);
long double besselI0(long double x);
long double besselI1(long double x);
/// NaN for a negative order, as in CUDA, and for one past 2^16, whose recurrence takes too long.
long double besselJ(long double order, long double x);
long double besselY(long double order, long double x);

} // namespace tilecheck::special
