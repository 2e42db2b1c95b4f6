// What a plan says besides what it computes. The lit tests under run/ check its values.
#include "interp/plan/Opcode.h"
#include "tests/unit/ir/Kernels.h"

#include <algorithm>

namespace tilecheck {
namespace {

using testing::ElementsAre;

Plan planOf(std::string_view text) {
  Result<Plan> result = plan(text);
  EXPECT_TRUE(result) << result.failure().summary();
  return result ? std::move(*result) : Plan();
}

std::vector<Instruction> all(const Plan &plan, Opcode opcode) {
  std::vector<Instruction> found;
  std::ranges::copy_if(plan.code, std::back_inserter(found),
                       [&](const Instruction &one) { return one.opcode == opcode; });
  return found;
}

TEST(Lower, DescribesParameters) {
  Plan plan = planOf(kernel("%p: !tt.ptr<bf16> {tt.divisibility = 16 : i32} loc(\"X\"), "
                            "%d: !tt.tensordesc<tensor<32xui8>> loc(\"d\"), %d_0: i32 loc(\"d\"), "
                            "%0: i64, %scale: f32",
                            ""));
  const std::vector<Parameter> &parameters = plan.signature.parameters;
  std::vector<std::string> names;
  std::ranges::transform(parameters, std::back_inserter(names), &Parameter::name);
  ASSERT_THAT(names, ElementsAre("X", "d", "d_0", "arg3", "scale"));
  EXPECT_EQ(parameters[0].kind, Parameter::Kind::Pointer);
  EXPECT_EQ(parameters[0].type, Scalar::BF16);
  EXPECT_EQ(parameters[0].divisibility, 16U);
  EXPECT_EQ(parameters[1].kind, Parameter::Kind::Descriptor);
  EXPECT_EQ(parameters[1].type, Scalar::I8);
  EXPECT_THAT(parameters[1].blockShape, ElementsAre(32));
  EXPECT_TRUE(plan.parameters[1].padsWithNaN);
  EXPECT_EQ(parameters[4].kind, Parameter::Kind::Value);
}

TEST(Lower, SitesListTheCallsOfLocationsAndOfInlining) {
  Plan plan = planOf(R"(tt.func private @f(%x: f32) {
      %y = arith.negf %x : f32 loc(callsite("y"("a.py":1:2) at "z"("b.py":3:4)))
      tt.return
    })" + kernel("%x: f32", R"(tt.call @f(%x) : (f32) -> () loc(fused["c.py":5:6, "d.py":7:8])
      %y = math.absf %x : f32)"));
  const Site &inlined = plan.sites.at(all(plan, Opcode::NegF).at(0).site);
  EXPECT_EQ(inlined.op, "arith.negf");
  EXPECT_EQ(inlined.source.text(), "a.py:1:2");
  EXPECT_EQ(inlined.variable, "y");
  EXPECT_EQ(inlined.ir.text(), "k.ttir:2:12");
  EXPECT_THAT(inlined.callers, ElementsAre(SourceLoc("b.py", 3, 4), SourceLoc("c.py", 5, 6)));
  EXPECT_EQ(plan.sites.at(all(plan, Opcode::AbsF).at(0).site).source, "");
}

TEST(Lower, OneValueIsOneRegisterAcrossCallsAndCasts) {
  Plan plan = planOf(R"(tt.func private @product(%a: f32, %b: f32) {
      %c = arith.mulf %a, %b : f32
      tt.return
    })" + kernel("%x: f32", R"(%y = tt.bitcast %x : f32 -> f32
      tt.call @product(%x, %y) : (f32, f32) -> ())"));
  Register x = plan.parameters.at(0).value;
  EXPECT_THAT(all(plan, Opcode::MulF).at(0).operands, ElementsAre(x, x));
}

TEST(Lower, HintsFitTheirTile) {
  auto hintsOf = [](std::string_view hints) {
    return all(planOf(kernel("%p: !tt.ptr<f16>", concat("%t = tt.splat %p {", hints,
                                                        "} : !tt.ptr<f16> -> "
                                                        "tensor<4x8x!tt.ptr<f16>>"))),
               Opcode::Hint);
  };
  Promise promise = hintsOf("tt.contiguity = dense<[1, 64]> : tensor<2xi32>, tt.divisibility = 16")
                        .at(0)
                        .get<Promise>();
  EXPECT_THAT(promise.contiguity, ElementsAre(1, 8));
  EXPECT_THAT(promise.divisibility, ElementsAre(16, 16));
  EXPECT_EQ(promise.step, 2);
  for (const char *useless :
       {"tt.constancy = dense<2> : tensor<1xi32>", "tt.constancy = 3", "tt.divisibility = 0"})
    EXPECT_TRUE(hintsOf(useless).empty()) << useless;
}

TEST(Lower, OnlyAReshapeWithNoFixedLayoutIsAShuffle) {
  auto shuffles = [](std::string_view flags) {
    std::string body = concat("%x = ub.poison : tensor<4xi8>\n%y = tt.reshape %x ", flags,
                              " : tensor<4xi8> -> tensor<2x2xi8>");
    return all(planOf(kernel("", body)), Opcode::Shuffle).size();
  };
  EXPECT_EQ(shuffles(""), 0U);
  EXPECT_EQ(shuffles("allow_reorder"), 1U);
  EXPECT_EQ(shuffles("allow_reorder efficient_layout"), 0U);
}

TEST(Lower, OnlyABarrierOnGlobalMemoryIsOne) {
  auto barriers = [](std::string_view op) {
    return all(planOf(kernel("", op)), Opcode::Barrier).size();
  };
  EXPECT_EQ(barriers("gpu.barrier"), 1U);
  EXPECT_EQ(barriers("ttg.barrier all"), 1U);
  EXPECT_EQ(barriers("ttg.barrier local|global_read|global_write"), 1U);
  EXPECT_EQ(barriers("ttg.barrier local"), 0U);
}

TEST(Lower, ABodyHoldsOnlyScalars) {
  auto reduction = [](std::string_view use) {
    return kernel("", concat(R"(%x = ub.poison : tensor<4xf32>
      %r = "tt.reduce"(%x) <{axis = 0 : i32}> ({
      ^b(%a: f32, %b: f32):
        %t = tt.splat %a : f32 -> tensor<1xf32>
        %u = arith.addf %t, %t : tensor<1xf32>
        )",
                             use, " tt.reduce.return %a : f32 }) : (tensor<4xf32>) -> f32"));
  };
  EXPECT_TRUE(all(planOf(reduction("")), Opcode::AddF).empty());
  EXPECT_EQ(all(planOf(reduction("%s = tt.unsplat %u : tensor<1xf32>")), Opcode::AddF).size(), 1U);
  expectRefusal(reduction("%s = tt.cat %u, %u : tensor<1xf32> -> tensor<2xf32>"),
                Failure::Kind::Inconclusive, "tensor in the body");
}

TEST(Lower, ControlFlowKeepsThePlansInvariants) {
  // The blocks are out of order, one is unreachable, and two form a loop with two entries.
  Plan plan = planOf(R"(tt.func private @f(%n: i32, %c: i1) -> i32 {
      cf.cond_br %c, ^left(%n : i32), ^right(%n : i32)
    ^done:
      tt.return %sum : i32
    ^never:
      "novel.op"() : () -> ()
      cf.br ^done
    ^left(%a: i32):
      cf.switch %a : i32, [default: ^right(%a : i32), 1: ^early]
    ^right(%b: i32):
      %sum = arith.addi %b, %b : i32
      cf.cond_br %c, ^left(%sum : i32), ^done
    ^early:
      tt.return %n : i32
    })" + kernel("%n: i32, %c: i1", R"(
      %r = scf.for %i = %n to %n step %n iter_args(%x = %n) -> i32 : i32 {
        %y = scf.if %c -> i32 {
          %z = tt.call @f(%x, %c) : (i32, i1) -> i32
          scf.yield %z : i32
        } else {
          scf.yield %i : i32
        }
        scf.yield %y : i32
      })"));
  ASSERT_FALSE(plan.code.empty());
  EXPECT_EQ(all(plan, Opcode::Merge).size(), 3U);
  EXPECT_EQ(all(plan, Opcode::Return).size(), 1U);
  EXPECT_EQ(plan.code.back().opcode, Opcode::Return);

  std::vector<std::optional<Opcode>> writers(plan.registers.size());
  for (const ParameterRegisters &parameter : plan.parameters)
    writers[parameter.value] = Opcode::Constant;
  for (Label label = 0; label < plan.code.size(); ++label) {
    const Instruction &instruction = plan.code[label];
    for (Register operand : instruction.operands)
      EXPECT_TRUE(writers[operand]) << label;
    for (Register result : instruction.results) {
      bool isShared = instruction.opcode == Opcode::Move && writers[result] == Opcode::Move;
      EXPECT_TRUE(!writers[result] || isShared) << label;
      writers[result] = instruction.opcode;
    }
    if (const auto *fork = std::get_if<Fork>(&instruction.attribute)) {
      EXPECT_EQ(plan.code.at(fork->merge).opcode, Opcode::Merge);
      for (Label inside : {label, fork->ifTrue, fork->ifFalse})
        EXPECT_TRUE(fork->begin <= inside && inside <= fork->merge) << label;
    }
  }
}

} // namespace
} // namespace tilecheck
