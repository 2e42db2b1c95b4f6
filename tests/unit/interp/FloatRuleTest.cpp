// The interval rules for floats, judged by this machine's own f32 and f64 arithmetic.
#include "interp/range/FloatRules.h"
#include "interp/range/Sum.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

namespace tilecheck {
namespace {

/// Every property tries this many samples for each seed that RapidCheck gives it.
constexpr int samples = 300;

template <typename T>
constexpr Scalar scalarOf = std::is_same_v<T, float> ? Scalar::F32 : Scalar::F64;

template <typename T>
T anyNumber(std::mt19937_64 &random) {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 8> special{
      0, 1, 2, 3, Limits::infinity(), Limits::max(), Limits::min(), Limits::denorm_min()};
  T fraction = std::uniform_real_distribution<T>(1, 2)(random);
  int exponent = static_cast<int>(random() % (2 * Limits::max_exponent)) - Limits::max_exponent;
  T magnitude = random() % 3 == 0 ? special[random() % special.size()]
                                  : std::ldexp(fraction, random() % 4 ? exponent % 5 : exponent);
  return random() % 2 ? magnitude : -magnitude;
}

/// A number, and an interval that holds it.
template <typename T>
struct Sample {
  explicit Sample(std::mt19937_64 &random) : value(anyNumber<T>(random)) {
    if (random() % 20 == 0)
      value = std::numeric_limits<T>::quiet_NaN();
    range = Interval::point(value);
    for (uint64_t more = random() % 3; more > 0; --more)
      range.include(random() % 2 ? anyNumber<T>(random)
                                 : std::nextafter(value, anyNumber<T>(random)));
  }

  T value;
  Interval range;
};

template <typename T>
void checkArithmetic(uint64_t seed) {
  constexpr Scalar type = scalarOf<T>;
  std::mt19937_64 random(seed);
  for (int round = 0; round < samples; ++round) {
    auto [a, x] = Sample<T>(random);
    auto [b, y] = Sample<T>(random);
    auto [c, z] = Sample<T>(random);
    RC_ASSERT(add(x, y, type).contains(a + b));
    RC_ASSERT(multiply(x, y, type).contains(a * b));
    RC_ASSERT(square(x, type).contains(a * a));
    RC_ASSERT(divide(x, y, type).contains(a / b));
    RC_ASSERT(floating::Divide::bound(x, y, type).contains(a / b));
    RC_ASSERT(floating::Remainder::bound(x, y, type).contains(std::fmod(a, b)));
    RC_ASSERT(floating::MaxNum::bound(x, y).contains(std::fmax(a, b)));
    RC_ASSERT(floating::MinNum::bound(x, y).contains(std::fmin(a, b)));
    RC_ASSERT(floating::Compare::bound(x, y, {.less = true}, false).contains(-(a < b)));
    RC_ASSERT(floating::Compare::bound(x, y, {true, false, true, true}, false).contains(-(a != b)));
    if (std::isfinite(a) && std::isfinite(b))
      RC_ASSERT(add(Product::of(x, y, type).value(), z, type).contains(std::fma(a, b, c)));
    if (x.isPoint() && y.isPoint()) {
      RC_ASSERT(add(x, y, type).isPoint());
      RC_ASSERT(multiply(x, y, type).isPoint());
      RC_ASSERT(divide(x, y, type).isPoint());
    }
  }
}

RC_GTEST_PROP(FloatRules, HoldEveryF32ResultAndKeepPoints, (uint64_t seed)) {
  checkArithmetic<float>(seed);
}

RC_GTEST_PROP(FloatRules, HoldEveryF64ResultAndKeepPoints, (uint64_t seed)) {
  checkArithmetic<double>(seed);
}

TEST(FloatRules, FusedMultiplyAddRoundsOnce) {
  // The exact result is just above a midpoint of f32, and its nearest double is that midpoint.
  double a = 1 + 0x1p-12;
  EXPECT_EQ(fusedMultiplyAdd(a, a, 0x1p-80, Scalar::F32), 1 + 0x1p-11 + 0x1p-23);
  EXPECT_EQ(fusedMultiplyAdd(a, a, -0x1p-80, Scalar::F32), 1 + 0x1p-11);
}

TEST(FloatRules, ZeroTimesAnythingMayBeZeroOrNaN) {
  Interval result = multiply({0.0, 0.0}, {-infinity, infinity}, Scalar::F32);
  EXPECT_TRUE(result.mayBeNaN && result.contains(0.0) && result.contains(-0.0));
  EXPECT_EQ(result.magnitude(), 0);
}

TEST(FloatRules, DivisionIsApproximateExceptByPowersOfTwo) {
  auto quotient = [](double a, double b) {
    return floating::Divide::bound(Interval::point(a), Interval::point(b), Scalar::F32);
  };
  EXPECT_EQ(quotient(3, 4), Interval::point(0.75));
  EXPECT_EQ(quotient(9, 6), (Interval{1.5 - 0x1p-22, 1.5 + 0x1p-22}));
  EXPECT_EQ(quotient(0, 3), Interval::point(0));
}

/// Adds the terms in a random tree, or in one chain, rounding every step.
double addInRandomOrder(std::vector<double> terms, Scalar type, std::mt19937_64 &random) {
  bool isChain = random() % 2;
  std::ranges::shuffle(terms, random);
  while (terms.size() > 1) {
    double term = terms.back();
    terms.pop_back();
    double &other = terms[isChain ? 0 : random() % terms.size()];
    other = roundTo(other + term, type);
  }
  return terms[0];
}

Sum sumOf(const std::vector<double> &terms, Scalar type) {
  Sum sum;
  for (double term : terms)
    sum.merge(Sum(Interval::point(term), type));
  return sum;
}

RC_GTEST_PROP(Sums, HoldEveryOrder, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  for (int round = 0; round < samples; ++round) {
    Scalar type = std::array{Scalar::BF16, Scalar::F16, Scalar::F32, Scalar::F64}[random() % 4];
    uint64_t kind = random() % 4;
    std::vector<double> terms(1 + random() % (random() % 4 ? 8 : 600));
    for (double &term : terms) {
      double normal = std::normal_distribution<>()(random);
      term = roundTo(std::array<double, 4>{normal, normal + 100, std::round(normal * 9),
                                           anyNumber<float>(random)}[kind],
                     type);
    }
    RC_ASSERT(sumOf(terms, type).bound(type).contains(addInRandomOrder(terms, type, random)));
  }
}

TEST(Sums, AreExactWhereEveryOrderIs) {
  EXPECT_EQ(sumOf({1, 2.5, -7, 1024, 0.25}, Scalar::F32).bound(Scalar::F32),
            Interval::point(1020.75));
  EXPECT_EQ(sumOf({1, -1}, Scalar::F32).bound(Scalar::F32), Interval::point(0.0));
  EXPECT_EQ(sumOf({-0.0, -0.0}, Scalar::F32).bound(Scalar::F32), Interval::point(-0.0));
  EXPECT_EQ(sumOf({0.1F, 0, 0, 0.2F}, Scalar::F32).bound(Scalar::F32),
            Interval::point(0.1F + 0.2F));
  EXPECT_EQ(sumOf({infinity, 1, -infinity}, Scalar::F32).bound(Scalar::F32), Interval::nan());
}

TEST(Sums, StayWithinTheTextbookBound) {
  std::vector<double> terms(1000, 0.1F);
  Interval range = sumOf(terms, Scalar::F32).bound(Scalar::F32);
  EXPECT_LE(range.hi - range.lo, 2 * 1000 * 0x1p-24 * 100);
}

} // namespace
} // namespace tilecheck
