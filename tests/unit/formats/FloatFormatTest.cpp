// Checks every number of each narrow format, and the points between them, against llvm::APFloat.
#include "support/FloatFormat.h"

#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

namespace tilecheck {
namespace {

using llvm::APFloat;

constexpr std::array<std::pair<Rounding, llvm::RoundingMode>, 5> modes{{
    {Rounding::NearestEven, APFloat::rmNearestTiesToEven},
    {Rounding::NearestAway, APFloat::rmNearestTiesToAway},
    {Rounding::TowardZero, APFloat::rmTowardZero},
    {Rounding::Down, APFloat::rmTowardNegative},
    {Rounding::Up, APFloat::rmTowardPositive},
}};

const llvm::fltSemantics &semanticsOf(Scalar type) {
  switch (type) {
  case Scalar::F4E2M1: return APFloat::Float4E2M1FN();
  case Scalar::F8E4M3FN: return APFloat::Float8E4M3FN();
  case Scalar::F8E5M2: return APFloat::Float8E5M2();
  case Scalar::F8E4M3FNUZ: return APFloat::Float8E4M3FNUZ();
  case Scalar::F8E5M2FNUZ: return APFloat::Float8E5M2FNUZ();
  case Scalar::F16: return APFloat::IEEEhalf();
  case Scalar::BF16: return APFloat::BFloat();
  case Scalar::F32: return APFloat::IEEEsingle();
  default: return APFloat::IEEEdouble();
  }
}

double judgeValue(uint64_t bits, Scalar type) {
  return APFloat(semanticsOf(type), llvm::APInt(bitWidth(type), bits)).convertToDouble();
}

double judgeRounding(double value, Scalar type, llvm::RoundingMode mode) {
  APFloat number(value);
  bool losesInfo = false;
  number.convert(semanticsOf(type), mode, &losesInfo);
  return number.convertToDouble();
}

bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

/// The finite numbers from +0 up. For f32, runs of them at random places and at both ends.
std::vector<uint64_t> magnitudePatterns(Scalar type) {
  uint64_t last = APFloat::getLargest(semanticsOf(type)).bitcastToAPInt().getZExtValue();
  std::vector<uint64_t> patterns;
  if (type != Scalar::F32) {
    for (uint64_t bits = 0; bits <= last; ++bits)
      patterns.push_back(bits);
    return patterns;
  }
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (uint64_t start = 0; start < last; start += 1 << 23)
    for (uint64_t step : {0UL, 1UL, 2UL, random() % (1 << 23), 0x7ffffeUL, 0x7fffffUL})
      patterns.push_back(start + step);
  return patterns;
}

/// Each number and each midpoint with their neighbours in `Wide`, in both signs, and values far
/// outside the range.
template <typename Wide>
std::vector<Wide> hardValues(Scalar type) {
  using Limits = std::numeric_limits<Wide>;
  double max = APFloat::getLargest(semanticsOf(type)).convertToDouble();
  std::vector<Wide> values{Limits::denorm_min(), Limits::min(), Limits::max()};
  for (uint64_t bits : magnitudePatterns(type)) {
    double value = judgeValue(bits, type);
    double step =
        value == max ? value - judgeValue(bits - 1, type) : judgeValue(bits + 1, type) - value;
    for (int halves = 0; halves < (value == max ? 6 : 2); ++halves) {
      auto point = static_cast<Wide>(std::min<double>(value + halves * step / 2, Limits::max()));
      values.insert(values.end(),
                    {point, std::nextafter(point, Wide{0}), std::nextafter(point, Limits::max())});
    }
  }
  for (size_t i = 0, count = values.size(); i < count; ++i)
    values.push_back(-values[i]);
  return values;
}

std::string nameOfFormat(const testing::TestParamInfo<Scalar> &info) {
  return std::string(nameOf(info.param));
}

using enum Scalar;
const std::vector<Scalar> narrowFormats{F4E2M1,     F8E4M3FN, F8E5M2, F8E4M3FNUZ,
                                        F8E5M2FNUZ, F16,      BF16};

class NarrowFormat : public testing::TestWithParam<Scalar> {};
INSTANTIATE_TEST_SUITE_P(All, NarrowFormat, testing::ValuesIn(narrowFormats), nameOfFormat);

class RoundedFormat : public testing::TestWithParam<Scalar> {};
INSTANTIATE_TEST_SUITE_P(Narrow, RoundedFormat, testing::ValuesIn(narrowFormats), nameOfFormat);
INSTANTIATE_TEST_SUITE_P(Single, RoundedFormat, testing::Values(F32), nameOfFormat);

TEST_P(NarrowFormat, DecodesAndEncodesEveryPattern) {
  Scalar type = GetParam();
  for (uint64_t bits = 0; bits >> bitWidth(type) == 0; ++bits) {
    double value = judgeValue(bits, type);
    ASSERT_PRED2(same, decodeFloat(bits, type), value) << bits;
    APFloat encoded(semanticsOf(type), llvm::APInt(bitWidth(type), encodeFloat(value, type)));
    if (std::isnan(value))
      ASSERT_TRUE(encoded.isNaN() && !encoded.isSignaling()) << bits;
    else
      ASSERT_EQ(encoded.bitcastToAPInt().getZExtValue(), bits);
  }
}

TEST_P(NarrowFormat, WidensAndNarrowsArraysAtAnyAlignment) {
  Scalar type = GetParam();
  size_t count = size_t{1} << bitWidth(type);
  size_t size = byteWidth(type);
  std::vector<char> packed(1 + count * size);
  for (uint64_t bits = 0; bits < count; ++bits)
    std::memcpy(&packed[1 + bits * size], &bits, size);
  std::vector<float> wide(count);
  widenFloats(&packed[1], wide.data(), count, type);
  for (uint64_t bits = 0; bits < count; ++bits)
    ASSERT_PRED2(same, wide[bits], judgeValue(bits, type)) << bits;
  std::vector<char> again(packed.size());
  narrowFloats(wide.data(), &again[1], count, type);
  EXPECT_TRUE(again == packed);
}

TEST_P(NarrowFormat, RoundsArraysToNearest) {
  Scalar type = GetParam();
  std::vector<float> values = hardValues<float>(type);
  std::vector<float> results = values;
  roundFloats(results.data(), results.size(), type);
  for (size_t i = 0; i < values.size(); ++i)
    ASSERT_PRED2(same, results[i], judgeRounding(values[i], type, APFloat::rmNearestTiesToEven))
        << values[i];
}

TEST_P(RoundedFormat, RoundsInEveryMode) {
  Scalar type = GetParam();
  double max = APFloat::getLargest(semanticsOf(type)).convertToDouble();
  for (double value : hardValues<double>(type)) {
    for (auto [ours, theirs] : modes) {
      double expected = judgeRounding(value, type, theirs);
      ASSERT_PRED2(same, roundTo(value, type, ours), expected)
          << value << " in mode " << static_cast<int>(ours);
      ASSERT_PRED2(same, roundTo(value, type, ours, Overflow::Saturate),
                   std::isfinite(expected) ? expected : std::copysign(max, value))
          << value << " in mode " << static_cast<int>(ours);
    }
  }
}

TEST_P(RoundedFormat, KnowsItsLimitsAndSpacing) {
  Scalar type = GetParam();
  const llvm::fltSemantics &semantics = semanticsOf(type);
  const FloatFormat &format = formatOf(type);
  EXPECT_EQ(format.precision, APFloat::semanticsPrecision(semantics));
  EXPECT_EQ(format.minExponent, APFloat::semanticsMinExponent(semantics));
  EXPECT_EQ(format.max, APFloat::getLargest(semantics).convertToDouble());
  EXPECT_EQ(format.hasInfinity, APFloat::semanticsHasInf(semantics));
  EXPECT_EQ(format.hasNaN, APFloat::semanticsHasNaN(semantics));
  EXPECT_EQ(format.hasNegativeZero, APFloat::getZero(semantics, true).isNegative());
  for (uint64_t bits : magnitudePatterns(type)) {
    if (bits == 0)
      continue;
    double below = judgeValue(bits - 1, type);
    double value = judgeValue(bits, type);
    ASSERT_EQ(ulpOf(below, type), value - below) << below;
    ASSERT_EQ(ulpOf(std::nextafter(value, 0), type), value - below) << value;
  }
  EXPECT_EQ(ulpOf(0x1p200, type), std::ldexp(1, 201 - format.precision));
  EXPECT_EQ(ulpOf(HUGE_VAL, type), HUGE_VAL);
}

TEST(FloatFormat, InfinityAndNaNGoWhereTheFormatHasRoom) {
  struct Row {
    Scalar type;
    double standard;
    double saturated;
    double fromNaN;
  };
  for (auto [type, standard, saturated, fromNaN] : {
           Row{F4E2M1, 6, 6, 6},
           Row{F8E4M3FN, NAN, 448, NAN},
           Row{F8E5M2, HUGE_VAL, 57344, NAN},
           Row{F8E4M3FNUZ, NAN, NAN, NAN},
           Row{F8E5M2FNUZ, NAN, NAN, NAN},
           Row{F16, HUGE_VAL, 65504, NAN},
           Row{BF16, HUGE_VAL, 0x1.fep127, NAN},
           Row{F32, HUGE_VAL, 0x1.fffffep127, NAN},
           Row{F64, HUGE_VAL, 0x1.fffffffffffffp1023, NAN},
       }) {
    SCOPED_TRACE(nameOf(type));
    for (double sign : {1, -1}) {
      for (auto [mode, unused] : modes) {
        EXPECT_PRED2(same, roundTo(sign * HUGE_VAL, type, mode), sign * standard);
        EXPECT_PRED2(same, roundTo(sign * HUGE_VAL, type, mode, Overflow::Saturate),
                     sign * saturated);
        EXPECT_PRED2(same, roundTo(std::copysign(NAN, sign), type, mode), fromNaN);
      }
      std::array values{static_cast<float>(sign * HUGE_VAL), std::bit_cast<float>(0xffffffffU)};
      roundFloats(values.data(), values.size(), type);
      EXPECT_PRED2(same, values[0], sign * standard);
      EXPECT_PRED2(same, values[1], fromNaN);
    }
  }
}

TEST(FloatFormat, ANaNWithOnlyLowPayloadBitsNarrowsToNaN) {
  auto wide = std::bit_cast<float>(0x7f800001U);
  for (Scalar type : {F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ, F16, BF16, F32}) {
    uint64_t bits = 0;
    narrowFloats(&wide, &bits, 1, type);
    EXPECT_TRUE(std::isnan(judgeValue(bits, type))) << nameOf(type);
  }
}

TEST(FloatFormat, DoublesAreTheirOwnFormat) {
  for (double value : {0.0, 0x1p-1074, 0x1.8p-1030, 0x1p-1022, 0x1.3p-990, 0.1, 0x1p1023}) {
    EXPECT_EQ(ulpOf(value, F64), std::nextafter(value, HUGE_VAL) - value);
    EXPECT_EQ(roundTo(value, F64, Rounding::Up, Overflow::Saturate), value);
    EXPECT_EQ(encodeFloat(-value, F64), APFloat(-value).bitcastToAPInt().getZExtValue());
    EXPECT_EQ(decodeFloat(std::bit_cast<uint64_t>(value), F64), value);
  }
}

} // namespace
} // namespace tilecheck
