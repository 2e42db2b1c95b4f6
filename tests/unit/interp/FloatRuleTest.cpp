// The interval rules for floats, judged by this machine's own f32 and f64 arithmetic.
#include "interp/bounds/Elementwise.h"
#include "interp/plan/Opcode.h"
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
  using enum Opcode;
  std::mt19937_64 random(seed);
  for (int round = 0; round < samples; ++round) {
    std::array in{Sample<T>(random), Sample<T>(random), Sample<T>(random)};
    auto resultOf = [&](const Instruction &instruction, Scalar type, uint64_t bits) {
      std::vector<Tile> operands;
      for (Register operand : instruction.operands)
        operands
            .emplace_back(Tile::scalar(scalarOf<T>, encodeFloat(in[operand].value, scalarOf<T>)))
            .setRanges([&](size_t) { return in[operand].range; });
      Tile result = Tile::scalar(type, bits);
      boundElementwise({instruction, operands}, result);
      return result;
    };
    // The result is given another value, so that only its range can hold this one.
    auto holds = [&](const Instruction &instruction, T value) {
      Tile result = resultOf(instruction, scalarOf<T>, encodeFloat(12345, scalarOf<T>));
      bool arePoints = std::ranges::all_of(instruction.operands,
                                           [&](Register each) { return in[each].range.isPoint(); });
      return result.ranges ? result.interval(0).contains(value) : arePoints;
    };
    T a = in[0].value, b = in[1].value, c = in[2].value;
    RC_ASSERT(holds({AddF, {0, 1}}, a + b));
    RC_ASSERT(holds({MulF, {0, 1}}, a * b));
    RC_ASSERT(holds({MulF, {0, 0}}, a * a));
    RC_ASSERT(holds({PreciseDivF, {0, 1}}, a / b));
    RC_ASSERT(holds({DivF, {0, 1}}, a / b));
    RC_ASSERT(holds({RemF, {0, 1}}, std::fmod(a, b)));
    RC_ASSERT(holds({MaxNumF, {0, 1}}, std::fmax(a, b)));
    RC_ASSERT(holds({MinNumF, {0, 1}}, std::fmin(a, b)));
    RC_ASSERT(holds({Fma, {0, 1, 2}}, std::fma(a, b, c)));
    if (const Interval &x = in[0].range, &y = in[1].range; x.isPoint() && y.isPoint()) {
      RC_ASSERT(add(x, y, scalarOf<T>).isPoint());
      RC_ASSERT(multiply(x, y, scalarOf<T>).isPoint());
    } else {
      Tile isLess =
          resultOf({CmpF, {0, 1}, {}, FloatPredicate{.less = true}}, Scalar::I1, !(a < b));
      RC_ASSERT(isLess.intRange(0).contains(-(a < b)));
      Tile differ =
          resultOf({CmpF, {0, 1}, {}, FloatPredicate{true, false, true, true}}, Scalar::I1, a == b);
      RC_ASSERT(differ.intRange(0).contains(-(a != b)));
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
