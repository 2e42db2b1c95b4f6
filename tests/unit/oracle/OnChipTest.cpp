// Shared and tensor memory keep what is known of a tile: its ranges, expressions and taints.
#include "support/Text.h"
#include "tests/unit/oracle/Fixture.h"

#include <regex>

namespace tilecheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// `ops`, in which SHARED(shape) and TENSOR(shape) are the types of buffers.
std::string withBuffers(std::string ops) {
  ops = std::regex_replace(
      ops, std::regex(R"(SHARED\((\w+)\))"),
      "!ttg.memdesc<$1xf32, #ttg.swizzled_shared<{}>, #ttg.shared_memory, mutable>");
  return elementwise(std::regex_replace(ops, std::regex(R"(TENSOR\((\w+)\))"),
                                        "!ttg.memdesc<$1xf32, #ttng.tensor_memory_encoding<blockM "
                                        "= 64>, #ttng.tensor_memory, mutable>"));
}

// The last addition may become the accumulator, which only the dot's Expr can tell.
TEST(OnChip, ADotHasTheSameBoundsInEveryUnit) {
  auto boundsOf = [](const std::string &dot) {
    Kernel kernel{.lanes = 256,
                  .body = withBuffers(concat(R"(
                    %true = arith.constant true
                    %false = arith.constant false
                    %zero = arith.constant dense<0.0> : tensor<16x16xf32>
                    %ratio = arith.divf %a, %b : !t
                    %m = tt.reshape %ratio : !t -> tensor<16x16xf32>
                    %s = ttg.local_alloc %m : (tensor<16x16xf32>) -> SHARED(16x16)
                    )",
                                             dot, R"(
                    %flat = tt.reshape %d : tensor<16x16xf32> -> !t
                    %r = arith.addf %flat, %b : !t)")),
                  .x = "uniform(256,-1,1)",
                  .y = "uniform(256,100,1000,seed=1)",
                  .out = "zeros(256)"};
    Verdict verdict = kernel.judged("zeros(256)");
    EXPECT_THAT(countsOf(verdict), ElementsAre(0, 256, 0));
    return messageOf(verdict);
  };
  std::string expected = boundsOf("%d = tt.dot %m, %m, %zero, inputPrecision = tf32 : "
                                  "tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>");
  EXPECT_THAT(expected, HasSubstr("256 wrong elements"));
  EXPECT_EQ(expected, boundsOf(R"(
    %0 = ttng.warp_group_dot %s, %s, %m, %false {inputPrecision = 0 : i32, isAsync = true}
        : SHARED(16x16) * SHARED(16x16) -> tensor<16x16xf32>
    %d = ttng.warp_group_dot_wait %0 {pendings = 0 : i32} : tensor<16x16xf32>)"));
  EXPECT_EQ(expected, boundsOf(R"(
    %one = arith.constant 1 : i32
    %both = ttng.tmem_alloc : () -> TENSOR(2x16x16)
    %c = ttg.memdesc_index %both[%one] : TENSOR(2x16x16) -> TENSOR(16x16)
    ttng.tc_gen5_mma %s, %s, %c, %false, %true : SHARED(16x16), SHARED(16x16), TENSOR(16x16)
    %d = ttng.tmem_load %c : TENSOR(16x16) -> tensor<16x16xf32>)"));
}

// 9.25 / 9.25 need not be 1 on a GPU, so the store may or may not happen.
TEST(OnChip, AWriteBehindAnOpenBranchLeavesTheBufferUndetermined) {
  Kernel kernel{.body = withBuffers(R"(
                  %s = ttg.local_alloc %b : (!t) -> SHARED(4)
                  %first = tt.load %x : !tt.ptr<f32>
                  %ratio = arith.divf %first, %first : f32
                  %one = arith.constant 1.0 : f32
                  %differs = arith.cmpf one, %ratio, %one : f32
                  scf.if %differs {
                    ttg.local_store %a, %s : !t -> SHARED(4)
                  }
                  %r = ttg.local_load %s : SHARED(4) -> !t)"),
                .x = "full(4, 9.25)"};
  EXPECT_THAT(countsOf(kernel.judged("zeros(4)")), ElementsAre(0, 0, 4));
  kernel.x = "full(4, 2)";
  EXPECT_THAT(countsOf(kernel.judged("zeros(4)")), ElementsAre(4, 0, 0));
}

// The late stages have no `scf`. The store that no open branch decides stays determined.
TEST(OnChip, AnOpenBranchBetweenBlocksDecidesOnlyUpToWhereItsPathsMeet) {
  auto countsAfter = [](const std::string &stored) {
    Kernel kernel{.body = concat(R"(
      %a = tt.load %px : !p
      %first = tt.load %x : !tt.ptr<f32>
      %ratio = arith.divf %first, %first : f32
      %one = arith.constant 1.0 : f32
      %false = arith.constant false
      %differs = arith.cmpf one, %ratio, %one : f32
      cf.cond_br %differs, ^join(%a : !t), ^negate
    ^negate:
      %negated = arith.negf %a : !t
      cf.br ^join(%negated : !t)
    ^join(%chosen: !t):
      cf.br ^test(%a, %differs : !t, i1)
    ^test(%carried: !t, %again: i1):
      cf.cond_br %again, ^body, ^exit
    ^body:
      %doubled = arith.addf %carried, %carried : !t
      cf.br ^test(%doubled, %false : !t, i1)
    ^exit:
      tt.store %pout, )",
                                 stored, " : !p"),
                  .x = "full(4, 9.25)"};
    return countsOf(kernel.judged("full(4, 9.25)"));
  };
  EXPECT_THAT(countsAfter("%a"), ElementsAre(4, 0, 0));
  EXPECT_THAT(countsAfter("%chosen"), ElementsAre(0, 0, 4));
  EXPECT_THAT(countsAfter("%carried"), ElementsAre(0, 0, 4));
}

} // namespace
} // namespace tilecheck
