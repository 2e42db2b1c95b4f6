// Checks intervals and integer ranges by going through all members, in the formats of 8 bits.
#include "interp/range/Legal.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace tilecheck {
namespace {

using enum Scalar;
constexpr std::array byteFormats{F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ};

/// In order, with -0 before +0.
std::vector<double> numbersOf(Scalar type) {
  std::vector<double> numbers;
  for (uint64_t bits = 0; bits >> bitWidth(type) == 0; ++bits)
    if (double value = decodeFloat(bits, type); !std::isnan(value))
      numbers.push_back(value);
  std::ranges::sort(numbers, precedes);
  return numbers;
}

bool same(const Interval &a, const Interval &b) {
  return a == b && std::signbit(a.lo) == std::signbit(b.lo) &&
         std::signbit(a.hi) == std::signbit(b.hi);
}

/// For every interval of `type`, `rule` must give exactly the hull of `image` over its members.
void expectTheHull(Scalar type, auto rule, auto image) {
  std::vector<double> numbers = numbersOf(type);
  for (size_t first = 0; first < numbers.size(); ++first) {
    Interval expected;
    for (size_t last = first; last < numbers.size(); ++last) {
      expected.include(image(numbers[last]));
      Interval actual = rule(Interval{numbers[first], numbers[last]});
      ASSERT_PRED2(same, actual, expected) << numbers[first] << " to " << numbers[last];
    }
  }
}

TEST(Interval, TellsTheZerosAndNaNApart) {
  EXPECT_FALSE(Interval::point(0.0).contains(-0.0));
  EXPECT_FALSE(Interval::point(-0.0).contains(0.0));
  EXPECT_FALSE(hull(Interval::point(0.0), Interval::point(-0.0)).isPoint());
  EXPECT_TRUE(hull(Interval::point(0.0), Interval::point(-0.0)).isZero());
  EXPECT_TRUE(Interval::point(NAN).isPoint());
  EXPECT_FALSE(Interval::point(NAN).contains(infinity));
  EXPECT_FALSE((Interval{1, 1, true}).isPoint());
  EXPECT_FALSE((Interval{-infinity, infinity}).contains(NAN));
  EXPECT_FALSE(Interval().contains(0));
}

TEST(Interval, AbsoluteAndNegatedAreExact) {
  expectTheHull(F8E5M2, absolute, [](double x) { return std::abs(x); });
  expectTheHull(F8E5M2, negated, [](double x) { return -x; });
}

TEST(Interval, RoundedHoldsTheRoundingOfEachMember) {
  for (Scalar type : {F4E2M1, F8E4M3FN, F8E4M3FNUZ}) {
    for (Rounding rounding : {Rounding::NearestEven, Rounding::Down, Rounding::TowardZero}) {
      for (Overflow overflow : {Overflow::Standard, Overflow::Saturate}) {
        std::vector<double> numbers = numbersOf(F8E5M2);
        for (size_t first = 0; first < numbers.size(); ++first) {
          Interval members;
          for (size_t last = first; last < numbers.size(); ++last) {
            members.include(roundTo(numbers[last], type, rounding, overflow));
            Interval result = rounded({numbers[first], numbers[last]}, type, rounding, overflow);
            // Only an overflow to NaN may leave it wider than its members.
            ASSERT_PRED2(same, result, members.mayBeNaN ? hull(result, members) : members);
          }
        }
      }
    }
  }
}

TEST(Interval, WithFlushedAddsTheZerosOfSubnormals) {
  expectTheHull(
      F8E5M2, [](const Interval &x) { return withFlushed(x, F8E5M2); },
      [](double x) {
        return hull(Interval::point(x),
                    Interval::point(std::abs(x) < 0x1p-14 ? std::copysign(0.0, x) : x));
      });
}

TEST(Interval, WidensByCountingNumbersAndStopsAtZeroAndAtTheEnd) {
  for (Scalar type : {F8E4M3FN, F8E5M2, F16}) {
    std::vector<double> numbers = numbersOf(type);
    auto half = static_cast<int>(numbers.size() / 2);
    for (int place = 0; place < 2 * half; ++place) {
      int first = place < half ? 0 : half;
      Interval expected{numbers[std::max(place - 3, first)],
                        numbers[std::min(place + 3, first + half - 1)]};
      ASSERT_PRED2(same, widenedByUlps(Interval::point(numbers[place]), type, 3), expected);
    }
  }
  EXPECT_EQ(widenedByUlps({1, infinity, true}, F64, 1), (Interval{1 - 0x1p-53, infinity, true}));
}

TEST(Legal, FloatsOfHoldsEveryPatternAndBitsOfEveryFloat) {
  for (Scalar type : byteFormats) {
    for (int lo = -128; lo < 128; ++lo) {
      Interval members;
      for (int hi = lo; hi < 128; ++hi) {
        members.include(decodeFloat(zeroExtend(hi, 8), type));
        Interval floats = floatsOf(IntRange::between(lo, hi), type);
        ASSERT_PRED2(same, hull(floats, members), floats) << lo << " to " << hi;
      }
    }
    std::vector<double> numbers = numbersOf(type);
    for (size_t first = 0; first < numbers.size(); ++first) {
      IntRange members = std::get<IntRange>(legalPoint(encodeFloat(numbers[first], type), I8));
      for (size_t last = first; last < numbers.size(); ++last) {
        members = hull(members, IntRange::point(signExtend(encodeFloat(numbers[last], type), 8)));
        IntRange bits = bitsOf({numbers[first], numbers[last]}, type);
        ASSERT_TRUE(hull(bits, members) == bits) << numbers[first] << " to " << numbers[last];
      }
    }
  }
}

TEST(Legal, BitcastKeepsPointsAndForgetsNaNPayloads) {
  EXPECT_TRUE(bitcast(Interval::point(-2), F32, I32) == Legal(IntRange::point(-0x40000000)));
  EXPECT_TRUE(bitcast(Interval::point(1), F16, BF16) == Legal(Interval::point(0x1p-7)));
  EXPECT_TRUE(bitcast(IntRange::point(0x7fc00001), I32, F32) == Legal(Interval::nan()));
  EXPECT_TRUE(bitcast(Interval::nan(), F32, I32) == legalAnything(I32));
}

TEST(IntRange, BetweenAndHullHoldTheirMembers) {
  for (int lo = -20; lo <= 20; ++lo) {
    for (int hi = lo; hi <= 20; ++hi) {
      for (int value = -22; value <= 22; ++value)
        ASSERT_EQ(IntRange::between(lo, hi).contains(value), lo <= value && value <= hi);
      IntRange both = hull(IntRange::point(lo), IntRange::point(hi));
      ASSERT_TRUE(both.contains(lo) && both.contains(hi));
    }
  }
  EXPECT_FALSE(hull(IntRange::point(1), IntRange::point(9)).contains(5));
  EXPECT_TRUE(IntRange::anything(1) == IntRange::between(-1, 0));
  EXPECT_EQ(IntRange::anything(64).span(), ~uint64_t{0});
}

} // namespace
} // namespace tilecheck
