// An op gives the same on tiles that are held as affine forms as on the same lanes from memory.
#include "interp/Interpreter.h"
#include "interp/engine/Machine.h"
#include "interp/lower/Lower.h"
#include "support/Text.h"

#include <gtest/gtest.h>

namespace tilecheck::test {
namespace {

/// `%NAME` is a tile of 4 x 8 that counts along each dimension from a base.
std::string affineTile(const std::string &name, Random &random) {
  auto pick = [&](const auto &choices) { return choices[random.below(std::size(choices))]; };
  constexpr std::array bases{0,        0, 1, 3, 8, 16, 31, 32, 64, 100, -1, -8, -40, INT32_MAX - 9,
                             INT32_MIN};
  constexpr std::array strides{0, 0, 0, 0, 1, 1, 1, 2, 8, 16, -1, 1 << 29};
  auto constant = [&](const char *part, int value) {
    return concat(name, part, " = arith.constant dense<", value, "> : !t\n");
  };
  std::string text = constant("_base", pick(bases));
  text += constant("_down", pick(strides));
  text += constant("_across", pick(strides));
  return concat(text, name, "_0 = arith.muli %row, ", name, "_down : !t\n", name,
                "_1 = arith.muli %column, ", name, "_across : !t\n", name, "_2 = arith.addi ", name,
                "_0, ", name, "_1 : !t\n", name, "_form = arith.addi ", name, "_2, ", name,
                "_base : !t\n");
}

/// `%result` is made of `%a` and `%b`.
std::string randomOp(Random &random) {
  constexpr std::array ops{"addi",  "subi",  "muli",  "shli",  "divsi",
                           "divui", "remsi", "remui", "minsi", "maxsi"};
  constexpr std::array predicates{"eq",  "ne",  "slt", "sle", "sgt",
                                  "sge", "ult", "ule", "ugt", "uge"};
  auto sizes = [&] {
    int first = 1 << random.below(2) * random.below(6);
    return concat("dense<[", first, ", ", 1 << random.below(2) * random.below(6),
                  "]> : tensor<2xi32>");
  };
  switch (random.below(4)) {
  case 0:
    return concat("%holds = arith.cmpi ", predicates[random.below(predicates.size())],
                  ", %a, %b : !t\n%result = arith.extui %holds : tensor<4x8xi1> to !t\n");
  case 1:
    return concat("%zero = arith.constant dense<0> : !t\n%result = arith.addi %a, %zero {tt.",
                  std::array{"contiguity", "constancy", "divisibility"}[random.below(3)], " = ",
                  sizes(), "} : !t\n");
  default: return concat("%result = arith.", ops[random.below(ops.size())], " %a, %b : !t\n");
  }
}

/// What is said of the launch, and what it stores.
std::pair<std::string, Bytes> outcomeOf(const std::string &body) {
  Result<Plan> plan =
      planKernel({.text = concat(R"(!t = tensor<4x8xi32>
    !p = tensor<4x8x!tt.ptr<i32>>
    tt.func public @k(%x: !tt.ptr<i32>) {
    %four = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
    %eight = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
    %tall = tt.expand_dims %four {axis = 1 : i32} : tensor<4xi32> -> tensor<4x1xi32>
    %wide = tt.expand_dims %eight {axis = 0 : i32} : tensor<8xi32> -> tensor<1x8xi32>
    %row = tt.broadcast %tall : tensor<4x1xi32> -> !t
    %column = tt.broadcast %wide : tensor<1x8xi32> -> !t
    %width = arith.constant dense<8> : !t
    %starts = arith.muli %row, %width : !t
    %index = arith.addi %starts, %column : !t
    %base = tt.splat %x : !tt.ptr<i32> -> !p
    %places = tt.addptr %base, %index : !p, !t
    %loaded = tt.load %places : !p
    %none = arith.constant dense<0> : !t
    )",
                                 body, "tt.store %places, %result : !p\ntt.return\n}\n"),
                  .path = "kernel.ttir"});
  EXPECT_TRUE(plan) << plan.failure().summary();
  Launch launch{{1, 1, 1}, {{"x", Scalar::I32, false, {32}, Bytes(32 * sizeof(int32_t))}}, {{0}}};
  Result<RunReport> report = interpret(*plan, launch, {});
  std::string said = report ? "" : report.failure().summary();
  for (const Warning &warning : report ? report->warnings : std::vector<Warning>())
    said += warning.message;
  return {said, launch.buffers[0].bytes};
}

TEST(AffineTiles, GiveWhatTheirLanesWould) {
  constexpr uint64_t trials = 3000;
  uint64_t quiet = 0;
  for (uint64_t seed = 0; seed < trials; ++seed) {
    Random random(seed);
    std::string operands = affineTile("%a", random);
    operands += affineTile("%b", random);
    std::string op = randomOp(random);
    SCOPED_TRACE(operands + op);
    // The zeros that are loaded make a tile forget its form.
    auto plus = [&](const char *zeros) {
      return outcomeOf(concat(operands, "%a = arith.addi %a_form, ", zeros,
                              " : !t\n%b = arith.addi %b_form, ", zeros, " : !t\n", op));
    };
    auto [said, stored] = plus("%none");
    auto [saidOfLanes, storedOfLanes] = plus("%loaded");
    // A tile that is constant along a dimension names no lane there.
    ASSERT_EQ(said.substr(0, said.find("lane")), saidOfLanes.substr(0, saidOfLanes.find("lane")));
    ASSERT_TRUE(stored == storedOfLanes);
    quiet += said.empty();
  }
  EXPECT_GT(quiet, trials / 2);
  EXPECT_LT(quiet, trials - trials / 20);
}

} // namespace
} // namespace tilecheck::test
