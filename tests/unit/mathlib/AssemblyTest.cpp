// Inline assembly: binding, ranges, and the text that it refuses.
#include "tests/unit/mathlib/Harness.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace tilecheck::test {
namespace {

using enum Scalar;

Legal onFloats(std::string_view text, const std::vector<Legal> &operands, Scalar result = F32) {
  std::string constraints = "=r";
  for (size_t i = 0; i < operands.size(); ++i)
    constraints += ",f";
  return assembly(text, constraints, Types(operands.size(), F32), {result}).bound(operands)[0];
}

TEST(Assembly, PacksLanesWithTheFirstInTheLowestBits) {
  Subject unpack = assembly("prmt.b32 $0, ${2}, 0, 0x4140; prmt.b32 $1, $2, 0, 0x4342;",
                            "=r, =&r, r, ~{memory}", {I8}, {I16}, 4);
  Bits bytes(4 * 37);
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = 255 - i;
  EXPECT_EQ(unpack.evaluateArrays({bytes}, bytes.size())[0], bytes);
}

TEST(Assembly, TakesPredicatesAndImmediates) {
  Subject subject = assembly("setp.lt.and.s32 $0, $1, $2, $3;", "=b,r,n,b", {I32, I32, I1}, {I1});
  EXPECT_EQ(subject.evaluate({1, 2, 1})[0], 1);
  EXPECT_EQ(subject.evaluate({1, 2, 0})[0], 0);
  EXPECT_RANGE(
      subject.bound({IntRange::between(-90, 1), IntRange::point(2), IntRange::point(-1)})[0],
      IntRange::point(-1));
}

TEST(Assembly, KeepsANaNsPayloadWhenRunAndKnowsNothingOfItInRanges) {
  Subject bits = assembly("mov.b16 $0, $1;", "=h,h", {F16}, {I16});
  EXPECT_EQ(bits.evaluate({0xfc01})[0], 0xfc01);
  EXPECT_RANGE(bits.boundAt({0xfc01})[0], legalAnything(I16));
}

TEST(Assembly, WhatNothingWroteIsUndetermined) {
  EXPECT_RANGE(assembly("mov.u64 $0, %globaltimer;", "=l", {}, {I64}).bound({})[0],
               legalAnything(I64));
  EXPECT_RANGE(assembly("griddepcontrol.wait; // $0", "=r", {}, {I32}).bound({})[0],
               legalAnything(I32));
  EXPECT_RANGE(assembly("mov.u32 $0, %smid; and.b32 $0, $0, 6;", "=r", {}, {I32}).bound({})[0],
               IntRange{0, 6, 0, 6});
  EXPECT_RANGE(assembly("mov.b32 $0, $1;", "=r,r", {I8}, {I32}).boundAt({1})[0],
               IntRange{INT32_MIN + 1, 0x7fffff01, 1, ~uint64_t{0xff}});
  EXPECT_RANGE(assembly("div.u32 $0, 1, $1;", "=r,r", {I32}, {I32}).boundAt({0})[0],
               legalAnything(I32));
}

TEST(Assembly, IntervalsSurviveMovesPackingAndOpenConditions) {
  Interval x{-1, 2};
  EXPECT_RANGE(onFloats("{ .reg .b32 t, u; .reg .b16 h; cvt.rn.f16x2.f32 t, $1, $2; mov.b32 u, t;"
                        "add.rn.f16x2 u, u, u; mov.b32 {_, h}, u; cvt.f32.f16 $0, h; }",
                        {x, Interval::nan()}),
               Interval{-2, 4});
  const char *clamp = ".reg .pred p; setp.gt.f32 p, $1, $2; mov.b32 $0, $1; @p mov.f32 $0, 5.0;";
  EXPECT_RANGE(onFloats(clamp, {x, Interval::point(3)}), x);
  EXPECT_RANGE(onFloats(clamp, {x, Interval::point(-3)}), Interval::point(5));
  EXPECT_RANGE(onFloats(clamp, {x, Interval::point(0)}), Interval{-1, 5});
  EXPECT_RANGE(onFloats("cvt.rni.s32.f32 $0, $1;", {x}, I32), IntRange::between(-1, 2));
}

TEST(Assembly, EachLaneTakesItsOwnBranchesAndTrips) {
  Subject gcd = assembly("{ .reg .pred p; .reg .b32 b, r; mov.b32 $0, $1; mov.b32 b, $2;"
                         "again: setp.eq.u32 p, b, 0; @p bra done; rem.u32 r, $0, b;"
                         "mov.b32 $0, b; mov.b32 b, r; bra again; done: add.u32 $0, $0, 1000; }",
                         "=r,r,r", {I32, I32}, {I32});
  Bits a, b, expected;
  for (uint64_t i = 0; i < 70; ++i) {
    a.push_back(i * i);
    b.push_back(i * 12 % 90);
    expected.push_back(std::gcd(a[i], b[i]) + 1000);
    EXPECT_RANGE(gcd.boundAt({a[i], b[i]})[0], IntRange::point(expected[i]));
  }
  EXPECT_EQ(gcd.evaluateArrays({a, b}, a.size())[0], expected);
  EXPECT_RANGE(gcd.bound({IntRange::point(6), IntRange::between(0, 4)})[0], legalAnything(I32));
}

TEST(Assembly, ALabelBelongsToItsScopeAndAnOpenBranchGivesBothWays) {
  std::string step = "{ .reg .pred p; setp.lt.f32 p, $0, $2; @p bra skip; mov.f32 $0, 5.0; skip: }";
  std::string twice = "mov.f32 $0, $1;" + step + step;
  EXPECT_RANGE(onFloats(twice, {Interval{-1, 2}, Interval::point(3)}), Interval{-1, 2});
  EXPECT_RANGE(onFloats(twice, {Interval{-1, 2}, Interval::point(0)}), Interval{-1, 5});
}

TEST(Assembly, AnEndlessLoopIsGivenUp) {
  EXPECT_THROW(assembly("spin: bra spin; // $0", "=r", {}, {I32}).evaluate({}), std::runtime_error);
}

TEST(Assembly, UnknownBitsMayBeAnyNumberOfAFormatWithNoInfinity) {
  Subject widen =
      assembly(".reg .b32 w; cvt.rn.f16x2.e4m3x2 w, $1; mov.b32 {$0, _}, w;", "=h,h", {I16}, {F16});
  EXPECT_RANGE(widen.bound({legalAnything(I16)})[0], Interval{-448, 448, true});
}

TEST(Assembly, ApproximateInstructionsGetTheirErrorAndNoMore) {
  EXPECT_RANGE(onFloats("ex2.approx.ftz.f32 $0, $1;", {Interval{1, 3}}),
               widenedByUlps({2, 8}, F32, 2));
  EXPECT_RANGE(onFloats("ex2.approx.ftz.f32 $0, $1;", {Interval::point(-140)}), Interval::point(0));
  EXPECT_RANGE(onFloats("rcp.approx.f32 $0, $1;", {Interval::point(4)}),
               widenedByUlps({0.25, 0.25}, F32, 1));
  auto sine = std::get<Interval>(onFloats("sin.approx.f32 $0, $1;", {Interval::point(1)}));
  EXPECT_LT(sine.hi - sine.lo, 2e-6);
}

TEST(Assembly, OnlyAProductWithNoRoundingModeMayBeFused) {
  double a = 1 + 0x1p-12;
  std::vector<Legal> operands{Interval::point(a), Interval::point(-1 - 0x1p-11)};
  auto fusable = std::get<Interval>(onFloats("mul.f32 $0, $1, $1; add.f32 $0, $0, $2;", operands));
  EXPECT_TRUE(fusable.contains(0) && fusable.contains(0x1p-24));
  EXPECT_RANGE(onFloats("mul.rn.f32 $0, $1, $1; add.f32 $0, $0, $2;", operands),
               Interval::point(0));
  auto fuses = [](const char *text) {
    return assembly(text, "=f,f", {F32}, {F32}).function->fusesOperands();
  };
  EXPECT_TRUE(fuses("add.f32 $0, $1, $1;"));
  EXPECT_FALSE(fuses("add.rn.f32 $0, $1, $1;"));
}

/// An H200 gave these, which are too rare to be in the recorded sample.
TEST(Assembly, AResultThatRoundsUpToANormalNumberMayStillBeFlushed) {
  EXPECT_EQ(assembly("mul.rn.ftz.f16 $0, $1, $2;", "=h,h,h", {F16, F16}, {F16})
                .evaluate({0x0619, 0x393f})[0],
            0);
  EXPECT_EQ(assembly("div.rp.ftz.f32 $0, $1, $2;", "=f,f,f", {F32, F32}, {F32})
                .evaluate({0x00800000, 0x3f800001})[0],
            0);
}

TEST(Assembly, AScaleComesFromTheLowByte) {
  Subject scale = assembly("cvt.rp.satfinite.ue8m0x2.f32 $0, 0.0, $1;", "=h,r", {F32}, {I16});
  EXPECT_RANGE(scale.bound({Interval{2.5, 3.5}})[0], IntRange::point(129));
}

TEST(Assembly, NamesWhatItRefuses) {
  using Kind = Failure::Kind;
  struct Row {
    const char *text;
    const char *constraints;
    unsigned pack;
    Kind kind;
    const char *message;
  };
  for (const Row &row : std::initializer_list<Row>{
           {"ld.global.u32 $0, [$1];", "=r,l", 1, Kind::Inconclusive, "`ld.global.u32`"},
           {"vote.sync.ballot.b32 $0, 1, -1;", "=r,l", 1, Kind::Inconclusive, "`vote.sync"},
           {"mov.u32 $0, %laneid;", "=r,l", 1, Kind::Inconclusive, "`%laneid`"},
           {"mov.u32 $0, $2;", "=r,l", 1, Kind::Inconclusive, "`$2`"},
           {" v_mov_b32 $0, $1", "=v,v", 1, Kind::Inconclusive, "AMD instruction `v_mov_b32`"},
           {"", "=r,r", 1, Kind::Inconclusive, "`r` for a value of 64 bits"},
           {"", "=r,q", 1, Kind::Inconclusive, "`q`"},
           {"", "=r,7", 1, Kind::Inconclusive, "`7`"},
           {"", "=r,l", 1U << 31, Kind::Inconclusive, "limits"},
           {"", "=r,l", 0, Kind::Error, "at least 1"},
           {"", "=r,l", 2, Kind::Error, "2 constraints"},
           {"", "=r,l,l", 1, Kind::Error, "3 constraints"},
           {"", "l,=r", 1, Kind::Error, "2 constraints"},
       }) {
    auto function =
        compileInlineAssembly(row.text, row.constraints, row.pack, Types{I64}, Types{I32});
    ASSERT_FALSE(function) << row.message;
    EXPECT_EQ(function.failure().kind, row.kind) << row.message;
    EXPECT_THAT(function.failure().message, testing::HasSubstr(row.message));
  }
}

/// Splices words of the recorded assembly into each other, which also makes forms that PTX lacks.
TEST(Assembly, DamagedTextIsRefusedOrRunsWithinItsBounds) {
  std::vector<const Probe *> probes;
  for (const Probe &probe : recordedProbes())
    if (!probe.constraints.empty())
      probes.push_back(&probe);
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): tests must repeat.
  auto cut = [&](const std::string &text) {
    size_t from = random() % text.size();
    return random() % 8 == 0 ? from : std::min(text.find_first_of(". ", from), text.size());
  };
  size_t accepted = 0;
  for (int trial = 0; trial < 100000; ++trial) {
    Probe probe = *probes[random() % probes.size()];
    const std::string &other = probes[random() % probes.size()]->text;
    probe.text = other.substr(0, cut(other)) + probe.text.substr(cut(probe.text));
    auto function = compileInlineAssembly(probe.text, probe.constraints, probe.pack,
                                          probe.operandTypes, probe.resultTypes);
    if (!function)
      continue;
    ++accepted;
    Subject subject{*function, probe.operandTypes, probe.resultTypes};
    Bits operands = gather(probe.operands(), random() % probe.lanes / 4 * 4, probe.pack);
    Bits results = subject.evaluate(operands);
    std::vector<Legal> bounds = subject.boundAt(operands);
    for (size_t i = 0; i < results.size(); ++i)
      ASSERT_TRUE(allows(bounds[i], results[i], subject.resultType(i)))
          << probe.text << " on " << testing::PrintToString(operands);
  }
  EXPECT_GT(accepted, 1000);
}

} // namespace
} // namespace tilecheck::test
