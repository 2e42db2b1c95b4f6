#include "interp/mathlib/SpecialFunctions.h"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>

#include <cmath>
#include <numbers>

namespace tilecheck::special {
namespace {

namespace policies = boost::math::policies;
using NeverThrow = policies::policy<policies::domain_error<policies::ignore_error>,
                                    policies::pole_error<policies::ignore_error>,
                                    policies::overflow_error<policies::ignore_error>,
                                    policies::evaluation_error<policies::ignore_error>,
                                    policies::rounding_error<policies::ignore_error>>;

constexpr long double pi = std::numbers::pi_v<long double>;
constexpr long double sqrt2 = std::numbers::sqrt2_v<long double>;
constexpr long double maxOrder = 1 << 16;
/// Past this, the modified Bessel functions are far beyond every f64.
constexpr long double besselOverflow = 1000;

/// exp(scale * x * x). The square is split, as exp would magnify its rounding error.
long double expOfSquare(long double scale, long double x) {
  long double head = static_cast<float>(x);
  long double tail = x - head;
  return std::exp(scale * head * head) * std::exp(scale * tail * (head + x));
}

} // namespace

long double exp10(long double x) { return std::pow(10.0L, x); }

long double sinPi(long double x) {
  long double turn = std::remainder(x, 2.0L);
  if (std::abs(turn) > 0.5)
    turn = std::copysign(1.0L, turn) - turn;
  return turn == 0 ? std::copysign(0.0L, x) : std::sin(pi * turn);
}

long double cosPi(long double x) {
  return std::sin(pi * (0.5L - std::abs(std::remainder(x, 2.0L))));
}

long double erfInverse(long double x) {
  if (x != 0 && std::abs(x) < 1)
    return boost::math::erf_inv(x, NeverThrow());
  if (std::abs(x) == 1)
    return x * INFINITY;
  return x == 0 ? x : NAN;
}

long double erfcInverse(long double x) {
  return x > 0 && x < 1 ? boost::math::erfc_inv(x, NeverThrow()) : erfInverse(x < 0 ? NAN : 1 - x);
}

long double erfcScaled(long double x) {
  if (x < -30)
    return INFINITY;
  if (!(x > 30))
    return expOfSquare(1, x) * std::erfc(x);
  // The asymptotic series, whose twelfth term is below 2^-90 here.
  long double sum = 1;
  for (int n = 12; n > 0; --n)
    sum = 1 - sum * (2 * n - 1) / (2 * x * x);
  return sum / x * std::numbers::inv_sqrtpi_v<long double>;
}

long double normalCdf(long double x) {
  if (x < -1 && x > -50)
    return erfcScaled(-x / sqrt2) * expOfSquare(-0.5, x) / 2;
  return std::erfc(-x / sqrt2) / 2;
}

long double normalCdfInverse(long double x) { return x == 0.5 ? 0 : -sqrt2 * erfcInverse(2 * x); }

long double logGamma(long double x) {
  // Plain lgamma sets a global, and programs run on several threads.
  int sign = 0;
  return ::lgammal_r(x, &sign);
}

long double digamma(long double x) { return boost::math::digamma(x, NeverThrow()); }

long double besselI0(long double x) {
  return std::abs(x) < besselOverflow ? boost::math::cyl_bessel_i(0, std::abs(x), NeverThrow())
                                      : std::abs(x) * INFINITY;
}

long double besselI1(long double x) {
  return std::abs(x) < besselOverflow
             ? std::copysign(boost::math::cyl_bessel_i(1, std::abs(x), NeverThrow()), x)
             : x * INFINITY;
}

long double besselJ(long double order, long double x) {
  return order < 0 || order > maxOrder ? NAN : ::jnl(static_cast<int>(order), x);
}

long double besselY(long double order, long double x) {
  return order < 0 || order > maxOrder ? NAN : ::ynl(static_cast<int>(order), x);
}

} // namespace tilecheck::special
