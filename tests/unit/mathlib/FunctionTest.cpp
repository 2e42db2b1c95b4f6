// Which library functions exist, how tight their bounds are, and the values at their edges.
#include "support/Text.h"
#include "support/Vectors.h"
#include "tests/unit/mathlib/Harness.h"

#include "llvm/Support/SaveAndRestore.h"

#include <gmock/gmock.h>

#include <numbers>
#include <random>

namespace tilecheck::test {
namespace {

using enum Scalar;

Interval over(std::string_view name, Scalar type, const std::vector<Interval> &operands) {
  Subject subject = library(name, Types(operands.size(), type), type);
  return std::get<Interval>(subject.bound({operands.begin(), operands.end()})[0]);
}

Interval at(std::string_view name, Scalar type, double x) {
  return over(name, type, {Interval::point(x)});
}

Interval around(double lo, double hi, Scalar type, int ulps) {
  return widenedByUlps(rounded({lo, hi}, type), type, ulps);
}

TEST(Library, KnowsAmdsSymbols) {
  for (Scalar type : {F32, F64}) {
    auto symbol = [&](const char *name) { return concat("__ocml_", name, "_", nameOf(type)); };
    for (const char *name :
         {"acos",  "acosh", "asin",      "asinh", "atan",   "atanh",  "ceil", "cos",
          "cosh",  "erf",   "erfc",      "erfcx", "erfinv", "exp",    "exp2", "expm1",
          "floor", "i0",    "i1",        "j0",    "j1",     "lgamma", "log",  "log10",
          "log1p", "log2",  "nearbyint", "round", "rsqrt",  "sin",    "sinh", "sqrt",
          "tan",   "tanh",  "trunc",     "y0",    "y1"}) {
      // NVIDIA's namesakes are checked on hardware, and AMD's bounds are no tighter.
      std::string twin = concat("__nv_", name[0] == 'i' ? "cyl_bessel_" : "", name);
      Interval nvidia = at(twin + (type == F32 ? "f" : ""), type, 0.625);
      Interval amd = at(symbol(name), type, 0.625);
      EXPECT_EQ(hull(amd, nvidia), amd) << name;
      EXPECT_TRUE(amd.isPoint() || amd.hi - amd.lo < 1e-5) << name;
    }
    for (const char *name : {"atan2", "copysign", "fmod", "hypot", "nextafter", "pow"})
      EXPECT_TRUE(findLibraryFunction(symbol(name), Types{type, type}, type)) << name;
    for (const char *name : {"ldexp", "pown"})
      EXPECT_TRUE(findLibraryFunction(symbol(name), Types{type, I32}, type)) << name;
    for (const char *name : {"ilogb", "isfinite", "isinf", "isnan", "signbit"})
      EXPECT_TRUE(findLibraryFunction(symbol(name), Types{type}, I32)) << name;
    EXPECT_TRUE(findLibraryFunction(symbol("fma"), Types(3, type), type));
    EXPECT_RANGE(at("__triton_hip_fabs", type, -2), Interval::point(2));
    EXPECT_RANGE(at("__triton_hip_rint", type, 2.5), Interval::point(2));
    EXPECT_EQ(library("__triton_hip_llrint", {type}, I64).evaluate({encodeFloat(3.5, type)})[0], 4);
  }
  EXPECT_TRUE(at("__triton_hip_fast_expf", F32, 1).contains(std::numbers::e_v<float>));
  EXPECT_TRUE(over("__triton_hip_fast_fdividef", F32, {{1, 1}, {4, 4}}).contains(0.25));
  EXPECT_EQ(library("__triton_hip_iabs", {I64}, I64).evaluate({-5ULL})[0], 5);
  EXPECT_EQ(library("__ockl_clz_u64", {I64}, I64).evaluate({1})[0], 63);
  EXPECT_EQ(library("__ockl_popcount_u64", {I64}, I32).evaluate({~0ULL})[0], 64);
}

TEST(Library, RefusesUnknownNamesAndTypes) {
  for (auto [name, operands, result] :
       std::initializer_list<std::tuple<const char *, Types, Scalar>>{
           {"__nv_nothing", {F32}, F32},
           {"exp", {F32}, F32},
           {"__nv_exp", {F32}, F32},
           {"__nv_expf", {F64}, F64},
           {"__nv_expf", {F32}, F64},
           {"__nv_expf", {F32}, I32},
           {"__nv_expf", {F32, F32}, F32},
           {"__nv_expf", {}, F32},
           {"__nv_fadd_rz", {F64, F64}, F64},
           {"__nv_llrintf", {F32}, I32},
           {"__ocml_exp_f64", {F32}, F32},
           {"math.exp", {F8E5M2}, F8E5M2},
           {"math.ctlz", {}, I32},
       }) {
    auto function = findLibraryFunction(name, operands, result);
    ASSERT_FALSE(function) << name;
    EXPECT_EQ(function.failure().kind, Failure::Kind::Inconclusive);
    EXPECT_THAT(function.failure().message, testing::HasSubstr(name));
  }
}

TEST(Bounds, AreTheStatedUlpsAroundTheTrueValue) {
  using namespace std::numbers;
  EXPECT_RANGE(at("__nv_expf", F32, 1), around(e, e, F32, 2));
  EXPECT_RANGE(at("__nv_exp", F64, 1), around(e, e, F64, 1));
  EXPECT_RANGE(at("__nv_logf", F32, 2), around(ln2, ln2, F32, 1));
  EXPECT_RANGE(at("math.log", F32, 2), around(ln2, ln2, F32, 2));
  EXPECT_RANGE(at("__ocml_log_f32", F32, 2), around(ln2, ln2, F32, 3));
  EXPECT_RANGE(at("math.sqrt", F32, 2), around(sqrt2, sqrt2, F32, 1));
  EXPECT_RANGE(at("math.sqrt", F16, 2), around(sqrt2, sqrt2, F16, 1));
  EXPECT_RANGE(at("math.sqrt", F64, 2), Interval::point(sqrt2));
  EXPECT_RANGE(at("tt.precise_sqrt", F32, 2), Interval::point(sqrt2_v<float>));
}

TEST(Bounds, HaveNoSlackAtZeroAtInfinityAndFarOutOfRange) {
  EXPECT_RANGE(at("math.exp", F32, -0.0), Interval::point(1));
  EXPECT_RANGE(at("math.exp", F32, -infinity), Interval::point(0));
  EXPECT_RANGE(at("math.exp", F32, -1e30F), Interval::point(0));
  EXPECT_RANGE(at("math.exp2", F32, 200), Interval::point(infinity));
  EXPECT_RANGE(at("__nv_tanhf", F32, -infinity), Interval::point(-1));
  EXPECT_RANGE(at("math.log", F32, 1), Interval::point(0));
  EXPECT_RANGE(at("math.rsqrt", F32, -0.0), Interval::point(-infinity));
}

TEST(Bounds, MathExpAllowsForItsRoundedProductAndLibdevicesDoesNot) {
  Interval op = at("math.exp", F32, 80);
  Interval symbol = at("__nv_expf", F32, 80);
  float lowered = std::exp2(80 * std::numbers::log2e_v<float>);
  EXPECT_TRUE(op.contains(lowered));
  EXPECT_FALSE(symbol.contains(lowered));
  EXPECT_EQ(hull(op, symbol), op);
}

TEST(Bounds, SubnormalPowersAllowForAnOperandThatWasNotRounded) {
  EXPECT_TRUE(at("math.exp2", F32, -126.5).contains(roundTo(std::exp2(-126.5 + 0x1p-18), F32)));
  EXPECT_FALSE(at("math.exp2", F32, -126.5).contains(roundTo(std::exp2(-126.5 + 0x1p-17), F32)));
  EXPECT_FALSE(at("__nv_exp2f", F32, -126.5).contains(roundTo(std::exp2(-126.5 + 0x1p-18), F32)));
  EXPECT_RANGE(at("math.exp2", F32, -100), around(0x1p-100, 0x1p-100, F32, 2));
  // What the code of Triton 3.6 for gfx942 gives.
  EXPECT_TRUE(at("math.exp", F32, -87.33784484863281).contains(1.1739692e-38F));
}

TEST(Bounds, PowfGetsMoreRoomAsItsResultGrows) {
  EXPECT_RANGE(over("__nv_powf", F32, {{2, 2}, {3, 3}}), around(8, 8, F32, 4));
  EXPECT_RANGE(over("__nv_powf", F32, {{2, 2}, {120, 120}}), around(0x1p120, 0x1p120, F32, 12));
}

TEST(Bounds, FollowExtremaPolesAndDomainEdges) {
  EXPECT_RANGE(over("math.sin", F32, {{1, 2}}), around(std::sin(1), 1, F32, 2));
  EXPECT_RANGE(over("math.cos", F32, {{1, 2}}), around(std::cos(2), std::cos(1), F32, 2));
  EXPECT_RANGE(over("math.tan", F32, {{1, 2}}), Interval{-infinity, infinity});
  EXPECT_RANGE(over("math.cosh", F32, {{-1, 2}}), around(1, std::cosh(2), F32, 2));
  EXPECT_RANGE(over("tt.precise_sqrt", F32, {{-1, 4}}), Interval{-0.0, 2, true});
  EXPECT_RANGE(over("__nv_powf", F32, {{-3, -2}, {2, 2}}), around(4, 9, F32, 4));
  EXPECT_RANGE(over("__nv_fmodf", F32, {{7, 8}, {3, 3}}), Interval{1, 2});
  EXPECT_RANGE(over("__nv_fmodf", F32, {{8, 10}, {3, 3}}), Interval{0, 3});
  EXPECT_RANGE(over("math.floor", F32, {{1.25, 1.75}}), Interval::point(1));
  EXPECT_RANGE(at("math.ceil", F32, 0x1p-140), Interval{0, 1});
}

TEST(Bounds, TakeEndsThatAreNotNumbersOfTheType) {
  EXPECT_RANGE(at("__nv_fabsf", F32, -1 - 0x1p-30), Interval{1, 1 + 0x1p-23});
}

/// Results of an H200 that are too rare to be in the recorded sample.
TEST(Bounds, HoldRareResultsOfTheGpu) {
  auto point = Interval::point;
  EXPECT_TRUE(at("__nv_tgammaf", F32, -31.98914337158203).contains(3.6360609368938372e-34));
  EXPECT_TRUE(at("__nv_normcdff", F32, -13.1875).contains(-0.0));
  EXPECT_TRUE(over("__nv_fdiv_ru", F32, {point(0x1p-126), point(1 + 0x1p-23)}).contains(0.0));
  EXPECT_TRUE(over("__nv_pow", F64, {point(-infinity), point(-0x1p63)}).contains(0.0));
  EXPECT_TRUE(
      over("__nv_remainder", F64, {point(7.165712535454736e-278), point(0x1p-1074)}).contains(0.0));
}

TEST(Evaluate, FastKernelsStayCloseAcrossAllOfF32) {
  Bits operands;
  for (uint64_t bits = 0; bits < uint64_t{1} << 32; bits += 32749)
    operands.push_back(bits);
  using Host = double (*)(double);
  for (auto [name, host] :
       std::initializer_list<std::pair<const char *, Host>>{{"math.exp", std::exp},
                                                            {"math.exp2", std::exp2},
                                                            {"math.log", std::log},
                                                            {"math.log2", std::log2},
                                                            {"math.tanh", std::tanh},
                                                            {"math.erf", std::erf}}) {
    Bits results = library(name, {F32}, F32).evaluateArrays({operands}, operands.size())[0];
    for (size_t i = 0; i < operands.size(); ++i) {
      double truth = host(decodeFloat(operands[i], F32));
      ASSERT_TRUE(allows(Interval::point(roundTo(truth, F32)), results[i], F32) ||
                  std::abs(decodeFloat(results[i], F32) - truth) <= 0.55 * ulpOf(truth, F32))
          << name << " of " << show(operands[i], F32);
    }
  }
}

TEST(Evaluate, ExponentialsDoNotDependOnNeighboursOrOnVectors) {
  // From zero through the subnormal results to infinity, among lanes of every other kind.
  Bits operands;
  for (int step = 0; step < 60'001; ++step)
    operands.push_back(
        encodeFloat(step % 977 ? static_cast<float>(step * 0.0053 - 159) : NAN, F32));
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::ranges::shuffle(operands.begin() + 30'000, operands.end(), std::mt19937());
  for (const char *name : {"math.exp", "math.exp2"}) {
    Subject subject = library(name, {F32}, F32);
    Bits together = subject.evaluateArrays({operands}, operands.size())[0];
    for (Vectors vectors : {Vectors::Portable, Vectors::Avx2}) {
      llvm::SaveAndRestore lowered(hostVectors, std::min(hostVectors, vectors));
      EXPECT_TRUE(subject.evaluateArrays({operands}, operands.size())[0] == together) << name;
    }
  }
}

TEST(Evaluate, IntegerOpsWorkInEveryWidth) {
  EXPECT_EQ(library("math.ctlz", {I8}, I8).evaluate({0x10})[0], 3);
  EXPECT_EQ(library("math.cttz", {I16}, I16).evaluate({0})[0], 16);
  EXPECT_EQ(library("math.ctpop", {I8}, I8).evaluate({0xff})[0], 8);
  Subject power = library("math.ipowi", {I8, I8}, I8);
  EXPECT_EQ(power.evaluate({3, 6})[0], 729 % 256);
  EXPECT_EQ(power.evaluate({0xff, 0xfd})[0], 0xff);
  EXPECT_EQ(power.evaluate({2, 0xff})[0], 0);
  EXPECT_RANGE(power.boundAt({0, 0xff})[0], legalAnything(I8));
}

TEST(Evaluate, TestsOfAFloatUseItsOwnFormat) {
  Subject isNormal = library("math.isnormal", {F16}, I1);
  EXPECT_EQ(isNormal.evaluate({0x03ff})[0], 0);
  EXPECT_EQ(isNormal.evaluate({0x0400})[0], 1);
  EXPECT_RANGE(library("math.isnan", {F32}, I1).bound({Interval{-infinity, infinity}})[0],
               IntRange::point(0));
  EXPECT_RANGE(library("__nv_signbitf", {F32}, I32).bound({Interval::nan()})[0],
               IntRange::between(0, 1));
}

} // namespace
} // namespace tilecheck::test
