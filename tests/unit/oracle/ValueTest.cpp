// Which values are legal: each freedom of the compiler is allowed, and no more than that.
#include "tests/unit/oracle/Fixture.h"

namespace tilecheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Values, ExactArithmeticIsComparedBitForBit) {
  Kernel kernel{.body = elementwise("%r = arith.addf %a, %b : !t"),
                .x = "[1, -0.0, inf, 0.1]",
                .y = "[2, -0.0, -inf, 0.2]"};
  EXPECT_THAT(countsOf(kernel.judged("[3, -0.0, nan, 0.3]")), ElementsAre(4, 0, 0));
  EXPECT_EQ(kernel.verdict("[3, -0.0, nan, 0.3]"), "agree");
  EXPECT_EQ(kernel.verdict("[3.0000002, -0.0, nan, 0.3]"), "mismatch");
  EXPECT_EQ(kernel.verdict("[3, 0.0, nan, 0.3]"), "mismatch");
  EXPECT_EQ(kernel.verdict("[3, -0.0, inf, 0.3]"), "mismatch");
  EXPECT_EQ(kernel.verdict("[nan, -0.0, nan, 0.3]"), "mismatch");
}

TEST(Values, AMismatchNamesTheFirstAndTheWorstElementAndTheStore) {
  Kernel kernel{.body = R"(%a = tt.load %px : !p
                           tt.store %pout, %a : !p loc("copy.py":7:4))",
                .x = "[1, 2, 3, 4]"};
  Verdict verdict = kernel.judged("[1, 2.5, 3, 40]");
  EXPECT_EQ(exitCodeOf(verdict.kind), 1);
  EXPECT_THAT(detailOf(verdict), HasSubstr("out: 2 wrong of 4 elements"));
  EXPECT_THAT(detailOf(verdict), HasSubstr("first: out[1] is 2.5, but must be 2"));
  EXPECT_THAT(detailOf(verdict), HasSubstr("worst: out[3] is 40, but must be 4"));
  EXPECT_THAT(detailOf(verdict), HasSubstr("tt.store at copy.py:7:4, in program (0, 0, 0)"));
}

// (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24, and 2^-11 if the square is rounded first.
TEST(Values, AProductMayBeFusedOnlyIfTheOptionAllowsIt) {
  Kernel kernel{.body = elementwise(R"(%p = arith.mulf %a, %a : !t
                                       %r = arith.subf %p, %b : !t)"),
                .x = "full(4, 1.000244140625)",
                .y = "full(4, 1)"};
  const char *fused = "full(4, 0.000488340854644775390625)";
  EXPECT_EQ(kernel.verdict("full(4, 0.00048828125)"), "agree");
  EXPECT_EQ(kernel.verdict(fused), "agree");
  EXPECT_EQ(kernel.verdict("full(4, 0.0004884)"), "mismatch");
  kernel.options.emplace("enable_fp_fusion", false);
  EXPECT_EQ(kernel.verdict(fused), "mismatch");
}

TEST(Values, AProductMayBeFusedAcrossTheEdgeOfInlineAssembly) {
  auto assembly = [](const std::string &result, const std::string &text, const std::string &of) {
    return result + " = tt.elementwise_inline_asm \"" + text + R"( $0, $1, $2;"
      {constraints = "=f,f,f", packed_element = 1 : i32, pure = true} )" +
           of + " : !t, !t -> !t\n";
  };
  auto verdictOnFused = [](const std::string &ops) {
    Kernel kernel{.body = elementwise(ops), .x = "full(4, 1.000244140625)", .y = "full(4, 1)"};
    return kernel.verdict("full(4, 0.000488340854644775390625)");
  };
  std::string square = "%p = arith.mulf %a, %a : !t\n";
  std::string difference = "%r = arith.subf %p, %b : !t";
  EXPECT_EQ(verdictOnFused(square + assembly("%r", "sub.f32", "%p, %b")), "agree");
  EXPECT_EQ(verdictOnFused(square + assembly("%r", "sub.rn.f32", "%p, %b")), "mismatch");
  EXPECT_EQ(verdictOnFused(assembly("%p", "mul.f32", "%a, %a") + difference), "agree");
  EXPECT_EQ(verdictOnFused(assembly("%p", "mul.rn.f32", "%a, %a") + difference), "mismatch");
}

TEST(Values, ASumMayTakeAnyOrderButPlainAdditionsMayNot) {
  Kernel sum{.body =
                 elementwise(reduction("%s", "arith.addf", "%a") + "%r = tt.splat %s : !e -> !t"),
             .x = "[16777216, 1, 1, 0]"};
  EXPECT_EQ(sum.verdict("[16777216, 16777218, 16777216, 16777218]"), "agree");
  EXPECT_EQ(sum.verdict("full(4, 16777224)"), "mismatch");

  Kernel chain{.body = elementwise(R"(%s = arith.addf %a, %b : !t
                                      %r = arith.addf %s, %b : !t)"),
               .x = "full(4, 16777216)",
               .y = "full(4, 1)"};
  EXPECT_EQ(chain.verdict("full(4, 16777216)"), "agree");
  EXPECT_EQ(chain.verdict("full(4, 16777218)"), "mismatch");
}

// Each reduction is exact, but adding the two tiles lane by lane first loses the 1.
TEST(Values, ASumOfReductionsMayBeRegrouped) {
  Kernel kernel{.body = elementwise(reduction("%s", "arith.addf", "%a") +
                                    reduction("%z", "arith.addf", "%b") + R"(
                                    %both = arith.addf %s, %z : !e
                                    %r = tt.splat %both : !e -> !t)"),
                .x = "[16777216, -16777216, 0, 0]",
                .y = "[1, 0, 0, 0]"};
  EXPECT_EQ(kernel.verdict("full(4, 1)"), "agree");
  EXPECT_EQ(kernel.verdict("full(4, 0)"), "agree");
  EXPECT_EQ(kernel.verdict("full(4, 4)"), "mismatch");
}

TEST(Values, ANumberAddedToASumIsNotOneOfItsTerms) {
  Kernel kernel{.lanes = 1024,
                .body = elementwise(reduction("%s", "arith.addf", "%a") + R"(
                                    %all = tt.splat %s : !e -> !t
                                    %r = arith.addf %all, %b : !t)"),
                .x = "full(1024, 1e-5)",
                .y = "full(1024, 1000)",
                .out = "zeros(1024)"};
  EXPECT_EQ(kernel.verdict("full(1024, 1000.01024)"), "agree");
  EXPECT_EQ(kernel.verdict("full(1024, 1000.0105)"), "mismatch");
}

TEST(Values, AProductIsFusableThroughOpsThatFoldAway) {
  for (const char *identity :
       {"%q = arith.divf %p, %b : !t", "%q = arith.mulf %b, %p : !t", "%q = math.absf %p : !t",
        "%zero = arith.constant dense<0.0> : !t\n%q = arith.subf %p, %zero : !t",
        "%low = arith.constant dense<0xFF800000> : !t\n%q = arith.maxnumf %low, %p : !t",
        "%twin = arith.mulf %a, %a : !t\n%q = arith.minimumf %p, %twin : !t",
        "%bits = tt.bitcast %p : !t -> !i\n%q = tt.bitcast %bits : !i -> !t"}) {
    Kernel kernel{.body = elementwise(std::string("%p = arith.mulf %a, %a : !t\n") + identity +
                                      "\n%r = arith.subf %q, %b : !t"),
                  .x = "full(4, 1.000244140625)",
                  .y = "full(4, 1)"};
    EXPECT_EQ(kernel.verdict("full(4, 0.000488340854644775390625)"), "agree") << identity;
  }
}

TEST(Values, AProductIsFusableThroughAFlipOfItsSignBit) {
  Kernel kernel{.body = elementwise(R"(%p = arith.mulf %a, %a : !t
                                       %bits = tt.bitcast %p : !t -> !i
                                       %sign = arith.constant dense<0x80000000> : !i
                                       %flipped = arith.xori %sign, %bits : !i
                                       %q = tt.bitcast %flipped : !i -> !t
                                       %r = arith.addf %q, %b : !t)"),
                .x = "full(4, 1.000244140625)",
                .y = "full(4, 1)"};
  EXPECT_EQ(kernel.verdict("full(4, -0.00048828125)"), "agree");
  EXPECT_EQ(kernel.verdict("full(4, -0.000488340854644775390625)"), "agree");
  EXPECT_EQ(kernel.verdict("full(4, 0.00048828125)"), "mismatch");
}

// The sum is 2049 + 2^-15. In f32 that rounds to 2049, a tie in f16, and then down.
TEST(Values, AWidenedSumMayBeFusedInTheNarrowType) {
  Kernel kernel{.type = "f16",
                .body = elementwise(R"(
                  %factor = arith.constant dense<0.96973> : !t
                  %p = arith.mulf %a, %factor : !t
                  %wide = arith.extf %p : !t to tensor<4xf32>
                  %addend = arith.extf %b : !t to tensor<4xf32>
                  %sum = arith.addf %wide, %addend : tensor<4xf32>
                  %r = arith.truncf %sum : tensor<4xf32> to !t)"),
                .x = "full(4, 1.03125)",
                .y = "full(4, 2048)"};
  EXPECT_EQ(kernel.verdict("[2048, 2050, 2048, 2050]"), "agree");
  EXPECT_EQ(kernel.verdict("full(4, 2052)"), "mismatch");
}

// 1.0626 is just above a tie of e4m3, and on it once cut to f16.
TEST(Values, OnlyOlderTargetsRoundTwiceOnTheWayToFloat8) {
  Kernel kernel{.body = elementwise(R"(
                  %small = tt.fp_to_fp %a, rounding = rtne : !t -> tensor<4xf8E4M3FN>
                  %r = tt.fp_to_fp %small : tensor<4xf8E4M3FN> -> !t)"),
                .x = "full(4, 1.0626)"};
  EXPECT_EQ(kernel.verdict("full(4, 1.125)"), "agree");
  EXPECT_EQ(kernel.verdict("full(4, 1)"), "mismatch");
  kernel.target = "cuda:89";
  EXPECT_EQ(kernel.verdict("full(4, 1)"), "agree");
}

// Beside an accumulator of 2^20, 13 bits lose all 32 products of 1.
// Hopper's fp8 instruction takes 64 rows.
TEST(Values, AFloat8DotKeepsItsAccumulatorIfItsLimitSaysSo) {
  auto kernel = [](const std::string &limit) {
    return Kernel{.lanes = 512,
                  .body = elementwise(R"(
                    %left = arith.constant dense<1.0> : tensor<64x32xf8E5M2>
                    %right = arith.constant dense<1.0> : tensor<32x8xf8E5M2>
                    %c = tt.reshape %a : !t -> tensor<64x8xf32>
                    %d = tt.dot %left, %right, %c {maxNumImpreciseAcc = )" +
                                      limit + R"( : i32}
                      : tensor<64x32xf8E5M2> * tensor<32x8xf8E5M2> -> tensor<64x8xf32>
                    %r = tt.reshape %d : tensor<64x8xf32> -> !t)"),
                  .x = "full(512, 1048576)",
                  .y = "zeros(512)",
                  .out = "zeros(512)"};
  };
  EXPECT_EQ(kernel("1073741824").verdict("full(512, 1048576)"), "agree");
  EXPECT_EQ(kernel("32").verdict("full(512, 1048576)"), "mismatch");
  EXPECT_EQ(kernel("32").verdict("full(512, 1048608)"), "agree");
}

// tf32 keeps ten bits of the fraction, so 1e-42 is a zero there.
TEST(Values, ATF32DotMayMakeANaNOfAnInfinityAndATinyNumber) {
  auto kernel = [](const std::string &precision) {
    return Kernel{.lanes = 256,
                  .body = elementwise(R"(
                    %zero = arith.constant dense<0.0> : tensor<16x16xf32>
                    %left = tt.reshape %a : !t -> tensor<16x16xf32>
                    %right = tt.reshape %b : !t -> tensor<16x16xf32>
                    %d = tt.dot %left, %right, %zero, inputPrecision = )" +
                                      precision + R"(
                      : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
                    %r = tt.reshape %d : tensor<16x16xf32> -> !t)"),
                  .x = "full(256, 1e-42)",
                  .y = "full(256, inf)",
                  .out = "zeros(256)"};
  };
  EXPECT_EQ(kernel("tf32").verdict("full(256, nan)"), "agree");
  EXPECT_EQ(kernel("tf32").verdict("full(256, inf)"), "agree");
  EXPECT_EQ(kernel("tf32").verdict("full(256, 1)"), "mismatch");
  EXPECT_EQ(kernel("ieee").verdict("full(256, nan)"), "mismatch");
}

// Sixteen products of 0.75 make 12, but an accumulator of 2^24 swallows each of them.
TEST(Values, WhatIsAddedToADotMayBecomeItsAccumulator) {
  auto kernel = [](const std::string &epilogue) {
    return Kernel{.lanes = 256,
                  .body = elementwise(R"(
                    %zero = arith.constant dense<0.0> : tensor<16x16xf32>
                    %one = arith.constant dense<1.0> : tensor<16x16xf32>
                    %m = tt.reshape %a : !t -> tensor<16x16xf32>
                    %d = tt.dot %m, %one, %zero : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
                    %flat = tt.reshape %d : tensor<16x16xf32> -> !t
                    )" + epilogue),
                  .x = "full(256, 0.75)",
                  .y = "full(256, 16777216)",
                  .out = "zeros(256)"};
  };
  Kernel added = kernel("%r = arith.addf %flat, %b : !t");
  EXPECT_EQ(added.verdict("full(256, 16777228)"), "agree");
  EXPECT_EQ(added.verdict("full(256, 16777216)"), "agree");
  EXPECT_EQ(added.verdict("full(256, 16777300)"), "mismatch");
  Kernel subtracted = kernel("%r = arith.subf %b, %flat : !t");
  EXPECT_THAT(countsOf(subtracted.judged("full(256, 16777204)")), ElementsAre(256, 0, 0));
  EXPECT_EQ(subtracted.verdict("full(256, 16777216)"), "mismatch");
}

// 9 / 3 may come out just under 3, or just over.
const std::string nearlyThree = "%q = arith.divf %a, %b : !t\n";

TEST(Values, AnOpenComparisonAllowsEitherChoice) {
  Kernel kernel{.body = elementwise(nearlyThree + R"(
                  %limit = arith.constant dense<3.0> : !t
                  %less = arith.cmpf olt, %q, %limit : !t
                  %r = arith.select %less, %a, %b : !b, !t)"),
                .x = "[9, 9, 3, 30]",
                .y = "full(4, 3)"};
  EXPECT_THAT(countsOf(kernel.judged("[9, 3, 3, 3]")), ElementsAre(2, 0, 2));
  EXPECT_TRUE(kernel.isLegalButUnchecked("[9, 3, 3, 3]"));
  EXPECT_EQ(kernel.verdict("[9, 3, 3, 30]"), "mismatch");
}

TEST(Values, AnIndexThatMayGoEitherWayAllowsBothElements) {
  Kernel kernel{.body = elementwise(nearlyThree + R"(
                  %index = arith.fptosi %q : !t to !i
                  %at = tt.addptr %sx, %index : !p, !i
                  %r = tt.load %at : !p)"),
                .x = "[9, 9, 9.125, 9.25]",
                .y = "full(4, 3)"};
  EXPECT_EQ(kernel.verdict("[9.125, 9.25, 9.25, 9.25]"), "agree");
  EXPECT_EQ(kernel.verdict("[9, 9.25, 9.25, 9.25]"), "mismatch");
  EXPECT_EQ(kernel.verdict("[9.25, 9.25, 9.125, 9.25]"), "mismatch");
}

TEST(Values, AnOpenBranchLeavesWhatEitherPathStoresUndetermined) {
  Kernel kernel{.body = R"(
                  %a = tt.load %x : !tt.ptr<!e>
                  %three = arith.constant 3.0 : !e
                  %q = arith.divf %a, %three : !e
                  %less = arith.cmpf olt, %q, %three : !e
                  scf.if %less { tt.store %out, %a : !tt.ptr<!e> }
                  tt.store %y, %a : !tt.ptr<!e>)",
                .x = "[9]",
                .y = "[0]",
                .out = "[0]"};
  EXPECT_EQ(nameOf(kernel.judged("[0]", {"y=[9]"}).kind), "agree");
  EXPECT_THAT(countsOf(kernel.judged("[9]", {"y=[9]"})), ElementsAre(1, 0, 1));
  kernel.x = "[12]";
  EXPECT_EQ(nameOf(kernel.judged("[12]", {"y=[12]"}).kind), "mismatch");
}

TEST(Values, AReorderingReshapeMattersOnlyWhereOrderDoes) {
  std::string shuffled = "%m = tt.reshape %a allow_reorder : !t -> !t\n";
  Kernel total{.type = "i32",
               .body = elementwise(shuffled + "%mm = arith.muli %m, %m : !t\n" +
                                   reduction("%s", "arith.addi", "%mm") +
                                   "%r = tt.splat %s : !e -> !t"),
               .x = "[1, 2, 3, 4]"};
  EXPECT_EQ(total.verdict("full(4, 30)"), "agree");
  EXPECT_EQ(total.verdict("full(4, 31)"), "mismatch");

  Kernel byPosition{.type = "i32",
                    .body = elementwise(shuffled + "%r = arith.muli %m, %i : !t"),
                    .x = "[1, 2, 3, 4]",
                    .out = "full(4, -1)"};
  EXPECT_TRUE(byPosition.isLegalButUnchecked("[0, 1, 8, 9]"));
  EXPECT_THAT(countsOf(byPosition.judged("[0, 1, 8, 9]")), ElementsAre(1, 0, 3));
  EXPECT_EQ(byPosition.verdict("[1, 1, 8, 9]"), "mismatch");
}

TEST(Values, ACombinerThatDependsOnOrderIsUndetermined) {
  Kernel kernel{
      .type = "i32",
      .body = elementwise(reduction("%s", "arith.subi", "%a") + "%r = tt.splat %s : !e -> !t"),
      .x = "[1, 20, 300, 4000]"};
  EXPECT_EQ(kernel.verdict("full(4, 3681)"), "inconclusive");
  EXPECT_EQ(kernel.verdict("full(4, -4319)"), "inconclusive");
}

/// h[i] = h[i - 1] * x[i] + y[i]. Another order multiplies some of the x first.
Kernel recurrence(const std::string &gates, const std::string &terms) {
  return {.lanes = 8,
          .body = elementwise(R"(
            %g, %r = "tt.scan"(%a, %b) <{axis = 0 : i32, reverse = false}> ({
            ^bb0(%g1: f32, %h1: f32, %g2: f32, %h2: f32):
              %gg = arith.mulf %g1, %g2 : f32
              %kept = arith.mulf %h1, %g2 : f32
              %h = arith.addf %kept, %h2 : f32
              tt.scan.return %gg, %h : f32, f32
            }) : (!t, !t) -> (!t, !t))"),
          .x = gates,
          .y = terms,
          .out = "full(8, 7)"};
}

// With c = 1e30, lane 3 is (-c + 1) * c * c + (c + 1) in one order, and in another
// (-1) * (c * c * c) + (c * c + c + 1), which is -inf + inf.
TEST(Values, ACombinerThatOverflowsMayGiveNaN) {
  Kernel kernel = recurrence("[1, 1e30, 1e30, 1e30, 1, 1, 1, 1]", "[-1, 1, 1, 1, 1, 1, 1, 1]");
  EXPECT_TRUE(kernel.isLegalButUnchecked("[-1, -1e30, -inf, -inf, -inf, -inf, -inf, -inf]"));
  EXPECT_TRUE(kernel.isLegalButUnchecked("[-1, -1e30, -inf, nan, nan, nan, nan, nan]"));
  EXPECT_THAT(countsOf(kernel.judged("[-1, -1e30, -inf, nan, nan, nan, nan, nan]")),
              ElementsAre(1, 1, 6));
  EXPECT_EQ(kernel.verdict("[-1, nan, -inf, nan, nan, nan, nan, nan]"), "mismatch");
}

// Of all runs of neighbouring gates, only the three of 1e13 overflow, and then meet a zero.
TEST(Values, ACombinerMayOverflowInARareOrderAlone) {
  Kernel kernel = recurrence("[1, 1e-9, 1e13, 1e13, 1e13, 1e-9, 1, 1]", "[0, 0, 0, 0, 0, 1, 1, 1]");
  EXPECT_EQ(kernel.verdict("[0, 0, 0, 0, 0, 1, 2, 3]"), "agree");
  EXPECT_EQ(kernel.verdict("[0, 0, 0, 0, nan, nan, nan, nan]"), "inconclusive");
  EXPECT_EQ(kernel.verdict("[0, 0, 0, nan, nan, nan, nan, nan]"), "mismatch");
}

// Only the three gates of 1e-16 underflow, and then wipe out the 1e30 that h has reached.
TEST(Values, ACombinerMayUnderflowInARareOrderAlone) {
  Kernel kernel =
      recurrence("[1, 1e30, 1e-16, 1e-16, 1e-16, 1e18, 1, 1]", "[1, 0, 0, 0, 0, 0, 0, 0]");
  EXPECT_EQ(kernel.verdict("[1, 1e30, 1e14, 1e-2, 1e-18, 1, 1, 1]"), "agree");
  EXPECT_NE(kernel.verdict("[1, 1e30, 1e14, 1e-2, 0, 0, 0, 0]"), "mismatch");
  EXPECT_EQ(kernel.verdict("[1, 1e30, 1e14, 0, 0, 0, 0, 0]"), "mismatch");
}

// 0x41800000 is 16.
TEST(Values, TheBitsOfProductsCanBeReduced) {
  Kernel kernel{.type = "i32",
                .body = elementwise(R"(
                  %f = arith.sitofp %a : !t to tensor<4xf32>
                  %squares = arith.mulf %f, %f : tensor<4xf32>
                  %bits = tt.bitcast %squares : tensor<4xf32> -> !t
                  %s = "tt.reduce"(%bits) <{axis = 0 : i32}> ({
                  ^bb0(%u: i32, %v: i32):
                    %more = arith.cmpi sgt, %u, %v : i32
                    %w = arith.select %more, %u, %v : i32
                    tt.reduce.return %w : i32
                  }) : (!t) -> i32
                  %r = tt.splat %s : i32 -> !t)"),
                .x = "[1, -4, 3, 2]"};
  EXPECT_THAT(countsOf(kernel.judged("full(4, 0x41800000)")), ElementsAre(4, 0, 0));
  EXPECT_EQ(kernel.verdict("full(4, 0x41800000)"), "agree");
}

TEST(Values, OnlyTheLowBitsOfAnAddressAreKnown) {
  auto kernel = [](const std::string &op, const std::string &number) {
    return Kernel{.type = "i64",
                  .body = elementwise("%n = arith.constant dense<" + number + R"(> : !t
                                       %address = tt.ptr_to_int %px : !p -> !t
                                       %r = )" +
                                      op + " %address, %n : !t")};
  };
  EXPECT_EQ(kernel("arith.andi", "255").verdict("[0, 8, 16, 24]"), "agree");
  EXPECT_EQ(kernel("arith.andi", "255").verdict("[8, 8, 16, 24]"), "mismatch");
  EXPECT_EQ(kernel("arith.andi", "511").verdict("[256, 264, 272, 280]"), "inconclusive");
  EXPECT_EQ(kernel("arith.addi", "1").verdict("[1, 2, 3, 4]"), "inconclusive");
}

TEST(Values, ANaNMayHaveAnyBits) {
  Kernel kernel{.type = "i32",
                .body = elementwise(R"(%f = arith.bitcast %a : !t to tensor<4xf32>
                                       %n = arith.subf %f, %f : tensor<4xf32>
                                       %r = arith.bitcast %n : tensor<4xf32> to !t)"),
                .x = "[0x7f800000, 0x7f800000, 1, 2]",
                .out = "full(4, -1)"};
  EXPECT_TRUE(kernel.isLegalButUnchecked("[0x7fffffff, 0xffc00000, 0, 0]"));
  EXPECT_THAT(countsOf(kernel.judged("[0x7fffffff, 0xffc00000, 0, 0]")), ElementsAre(2, 0, 2));
  EXPECT_EQ(kernel.verdict("[0x7fffffff, 0xffc00000, 0, 1]"), "mismatch");
}

TEST(Values, FlushingThatIsNotModelledIsNotBlamedOnTheCompiler) {
  Kernel kernel{.body = elementwise("%r = arith.addf %a, %b : !t"), .x = "full(4, 1e-40)"};
  EXPECT_EQ(kernel.verdict("zeros(4)"), "mismatch");
  kernel.options.emplace("allow_flush_denorm", true);
  EXPECT_EQ(kernel.verdict("zeros(4)"), "mismatch");
  kernel.target = "hip:gfx942";
  EXPECT_EQ(kernel.verdict("zeros(4)"), "inconclusive");
}

} // namespace
} // namespace tilecheck
