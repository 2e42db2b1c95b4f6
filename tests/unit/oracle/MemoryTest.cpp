// What may be in memory afterwards: stray writes, aliasing, atomics, locks and races.
#include "tests/unit/oracle/Fixture.h"

namespace tilecheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string constants = R"(%c0 = arith.constant 0 : i32
                                 %c1 = arith.constant 1 : i32
                                 %c2 = arith.constant 2 : i32
                                 )";

std::string atomic(const std::string &result, const std::string &kind, const std::string &pointer,
                   const std::string &value) {
  return result + " = tt.atomic_rmw " + kind + ", acq_rel, gpu, " + pointer + ", " + value +
         " : (!tt.ptr<!e>, !e) -> !e\n";
}

/// `ops` under a lock in `y`.
std::string locked(const std::string &ops) {
  return constants + R"(
    scf.while : () -> () {
      %old = tt.atomic_cas acq_rel, gpu, %y, %c0, %c1 : (!tt.ptr<!e>, i32, i32) -> i32
      %taken = arith.cmpi ne, %old, %c0 : i32
      scf.condition(%taken)
    } do { scf.yield }
    )" + ops +
         "\ngpu.barrier\n" + atomic("%released", "exch", "%y", "%c0");
}

const std::string addProgramId = R"(%seen = tt.load %pout : !p
                                    %mine = tt.splat %pid : i32 -> !t
                                    %sum = arith.addi %seen, %mine : !t
                                    tt.store %pout, %sum : !p)";

TEST(Memory, AWriteWhereTheKernelStoresNothingIsAMismatch) {
  Kernel kernel{.type = "i32", .body = "tt.store %pout, %i : !p", .out = "zeros(6)"};
  EXPECT_EQ(kernel.verdict("[0, 1, 2, 3, 0, 0]"), "agree");
  EXPECT_THAT(messageOf(kernel.judged("[0, 1, 2, 3, 0, 5]")),
              HasSubstr("out[5] is 5, but must stay 0"));
  EXPECT_EQ(nameOf(kernel.judged("[0, 1, 2, 3, 0, 0]", {"x=[0, 0, 1, 0]"}).kind), "mismatch");
}

TEST(Memory, AKernelThatStoresNothingIsInconclusive) {
  EXPECT_EQ(Kernel{}.verdict("zeros(4)"), "inconclusive");
}

// 9 / 6 lies within two ulps of 1.5, which is 0x3fc00000.
TEST(Memory, ARangeSurvivesAStoreAndAPartialOverwrite) {
  Kernel kernel{.lanes = 1,
                .body = elementwise("%r = arith.divf %a, %b : !t") + R"(
                  gpu.barrier
                  %bytes = tt.bitcast %out : !tt.ptr<f32> -> !tt.ptr<i8>
                  %three = arith.constant 3 : i32
                  %top = tt.addptr %bytes, %three : !tt.ptr<i8>, i32
                  %byte = tt.load %top : !tt.ptr<i8>
                  %one = arith.constant 1 : i8
                  %next = arith.addi %byte, %one : i8
                  tt.store %top, %next : !tt.ptr<i8>)",
                .x = "[9]",
                .y = "[6]",
                .out = "[0]"};
  EXPECT_TRUE(kernel.isLegalButUnchecked("[6]"));
  EXPECT_TRUE(kernel.isLegalButUnchecked("[5.9999995]"));
  EXPECT_EQ(kernel.verdict("[1.5]"), "mismatch");
}

TEST(Memory, OneOfTheLanesThatStoreToAnAddressStays) {
  Kernel kernel{.type = "i32",
                .body = R"(%index = tt.load %px : !p
                           %value = tt.load %py : !p
                           %at = tt.addptr %sout, %index : !p, !i
                           tt.store %at, %value : !p)",
                .x = "[0, 0, 1, 1]",
                .y = "[4, 6, 7, 7]"};
  EXPECT_THAT(countsOf(kernel.judged("[4, 7, 0, 0]")), ElementsAre(2, 0, 0));
  EXPECT_EQ(kernel.verdict("[5, 7, 0, 0]"), "mismatch");
  EXPECT_EQ(kernel.verdict("[6, 7, 0, 0]"), "agree");
  EXPECT_EQ(kernel.verdict("[6, 8, 0, 0]"), "mismatch");
}

TEST(Memory, EachTicketIsHandedOutOnce) {
  Kernel kernel{.type = "i32",
                .body = constants + atomic("%ticket", "add", "%y", "%c1") + R"(
                  %mine = tt.addptr %out, %pid : !tt.ptr<!e>, i32
                  tt.store %mine, %ticket : !tt.ptr<!e>)",
                .y = "[0]",
                .programs = 4};
  Verdict verdict = kernel.judged("[2, 0, 3, 1]", {"y=[4]"});
  EXPECT_EQ(nameOf(verdict.kind), "agree");
  EXPECT_THAT(countsOf(verdict), ElementsAre(5, 0, 0));
  EXPECT_EQ(nameOf(kernel.judged("[2, 0, 3, 3]", {"y=[4]"}).kind), "mismatch");
  EXPECT_EQ(nameOf(kernel.judged("[0, 1, 2, 3]", {"y=[3]"}).kind), "mismatch");
}

// In the few schedules that are tried, most programs never come first.
TEST(Memory, ElementsOnWhichSchedulesAgreeByChanceAreNotTrusted) {
  Kernel kernel{.type = "i32",
                .body = constants + atomic("%ticket", "add", "%y", "%c1") + R"(
                  %isFirst = arith.cmpi eq, %ticket, %c0 : i32
                  scf.if %isFirst {
                    %mine = tt.addptr %out, %pid : !tt.ptr<!e>, i32
                    tt.store %mine, %c1 : !tt.ptr<!e>
                  })",
                .y = "[0]",
                .out = "zeros(24)",
                .programs = 24};
  for (int winner = 0; winner < 24; ++winner) {
    std::string actual;
    for (int program = 0; program < 24; ++program)
      actual += std::string(program ? "," : "[") + (program == winner ? "1" : "0");
    EXPECT_EQ(nameOf(kernel.judged(actual + "]", {"y=[24]"}).kind), "inconclusive") << winner;
  }
}

TEST(Memory, FloatAtomicsMayAddInAnyOrder) {
  Kernel kernel{.body = R"(%a = tt.load %px : !p
                           %old = tt.atomic_rmw fadd, relaxed, gpu, %sout, %a : (!p, !t) -> !t)",
                .x = "[16777216, 1, 1, 0]",
                .out = "[0]"};
  EXPECT_EQ(kernel.verdict("[16777216]"), "agree");
  EXPECT_EQ(kernel.verdict("[16777218]"), "agree");
  EXPECT_EQ(kernel.verdict("[16777224]"), "mismatch");
}

TEST(Memory, AtomicsOfDifferentKindsDependOnTheSchedule) {
  Kernel kernel{.type = "i32",
                .body = constants + atomic("%first", "add", "%out", "%c1") +
                        atomic("%second", "max", "%out", "%c2"),
                .out = "[0]",
                .programs = 2};
  EXPECT_EQ(kernel.verdict("[2]"), "inconclusive");
  EXPECT_EQ(kernel.verdict("[3]"), "inconclusive");
}

TEST(Memory, TheTwoHalvesOfAFloatMaximumCommute) {
  auto kernelWith = [](const std::string &forMax, const std::string &forUMin) {
    return Kernel{.type = "i32",
                  .body = "%a = arith.constant " + forMax + " : i32\n%b = arith.constant " +
                          forUMin + " : i32\n" + atomic("%first", "max", "%out", "%a") +
                          atomic("%second", "umin", "%out", "%b"),
                  .out = "[-1]",
                  .programs = 2};
  };
  Verdict verdict = kernelWith("5", "-7").judged("[5]");
  EXPECT_EQ(verdict.kind, Verdict::Kind::Agree);
  EXPECT_EQ(verdict.elements.value().agreeingSchedules, 0U);
  EXPECT_EQ(kernelWith("5", "-7").verdict("[-7]"), "mismatch");
  // With other signs, the one that comes last decides.
  EXPECT_GT(kernelWith("5", "3").judged("[3]").elements.value().agreeingSchedules, 0U);
  EXPECT_GT(kernelWith("-3", "-7").judged("[-7]").elements.value().agreeingSchedules, 0U);
}

TEST(Memory, ASumUnderALockIsDetermined) {
  Kernel kernel{.type = "i32", .body = locked(addProgramId), .programs = 5};
  EXPECT_EQ(kernel.verdict("full(4, 10)"), "agree");
  EXPECT_EQ(kernel.verdict("[10, 10, 7, 10]"), "mismatch");
  kernel.programs = 3000;
  EXPECT_EQ(kernel.verdict("full(4, 4498500)"), "agree");
}

TEST(Memory, TheLastProgramToTakeALockIsNotKnown) {
  Kernel kernel{.type = "i32",
                .body = locked("tt.store %out, %pid : !tt.ptr<!e>"),
                .out = "[0]",
                .programs = 5};
  // The lock itself is determined, but it ends as it began and so proves nothing.
  for (const char *actual : {"[0]", "[2]", "[4]"})
    EXPECT_EQ(kernel.verdict(actual), "inconclusive");
}

// Program p adds x[p]. Whoever comes after the large term is lost, unless two have joined first.
TEST(Memory, AFloatSumUnderALockMayTakeAnyOrder) {
  Kernel kernel{.type = "i32",
                .body = locked(R"(%terms = tt.bitcast %x : !tt.ptr<i32> -> !tt.ptr<f32>
                                  %total = tt.bitcast %out : !tt.ptr<i32> -> !tt.ptr<f32>
                                  %mine = tt.addptr %terms, %pid : !tt.ptr<f32>, i32
                                  %term = tt.load %mine : !tt.ptr<f32>
                                  %seen = tt.load %total : !tt.ptr<f32>
                                  %sum = arith.addf %seen, %term : f32
                                  tt.store %total, %sum : !tt.ptr<f32>)"),
                .x = "[0x4b800000, 0x3f800000, 0x3f800000]",
                .out = "[0]",
                .programs = 3};
  EXPECT_EQ(kernel.verdict("[0x4b800000]"), "agree");
  EXPECT_EQ(kernel.verdict("[0x4b800001]"), "agree");
  EXPECT_EQ(kernel.verdict("[0x4b800004]"), "mismatch");
}

TEST(Memory, ARacyReadIsAFaultOnlyIfItsValueIsUsed) {
  auto kernel = [](const std::string &stored) {
    return Kernel{.type = "i32",
                  .body = constants + R"(
                    %neighbour = arith.xori %pid, %c1 : i32
                    %theirs = tt.addptr %out, %neighbour : !tt.ptr<!e>, i32
                    %seen = tt.load %theirs : !tt.ptr<!e>
                    %mine = tt.addptr %out, %pid : !tt.ptr<!e>, i32
                    %isFirst = arith.cmpi eq, %pid, %c0 : i32
                    %onlyInFirst = arith.select %isFirst, %seen, %c2 : i32
                    tt.store %mine, )" +
                          stored + " : !tt.ptr<!e>",
                  .out = "[5, 6]",
                  .programs = 2};
  };
  EXPECT_EQ(kernel("%c2").verdict("[2, 2]"), "agree");
  EXPECT_EQ(kernel("%onlyInFirst").verdict("[6, 2]"), "undefined");
  EXPECT_THAT(messageOf(kernel("%onlyInFirst").judged("[6, 2]")), HasSubstr("in a race with"));
}

TEST(Memory, APlainStoreCanRaiseAFlag) {
  Kernel kernel{.type = "i32",
                .body = constants + R"(
                  %isProducer = arith.cmpi eq, %pid, %c1 : i32
                  scf.if %isProducer {
                    tt.store %x, %c2 : !tt.ptr<!e>
                    gpu.barrier
                    tt.store %y, %c1 : !tt.ptr<!e>
                  } else {
                    scf.while : () -> () {
                      %flag = tt.load %y {isVolatile = true} : !tt.ptr<!e>
                      %isUnset = arith.cmpi eq, %flag, %c0 : i32
                      scf.condition(%isUnset)
                    } do { scf.yield }
                    %message = tt.load %x : !tt.ptr<!e>
                    tt.store %out, %message : !tt.ptr<!e>
                  })",
                .x = "[0]",
                .y = "[0]",
                .out = "[0]",
                .programs = 2};
  EXPECT_EQ(nameOf(kernel.judged("[2]", {"x=[2]", "y=[1]"}).kind), "agree");
  // Nothing orders the message after the flag, so a GPU may load it early.
  EXPECT_THAT(messageOf(kernel.judged("[0]", {"x=[2]", "y=[1]"})),
              HasSubstr("are not a release and an acquire"));
  EXPECT_EQ(nameOf(kernel.judged("[2]", {"x=[3]", "y=[1]"}).kind), "mismatch");
}

// One thread stores the scalar while others may still have to load it.
TEST(Memory, AScalarThatAllThreadsUseNeedsABarrierBeforeItChanges) {
  std::string increment = constants + R"(%old = tt.load %y : !tt.ptr<!e>
                                         %new = arith.addi %old, %c1 : i32
                                         tt.store %y, %new : !tt.ptr<!e>
                                         )";
  Kernel alone{.type = "i32", .body = increment, .y = "[5]"};
  EXPECT_EQ(nameOf(alone.judged("zeros(4)", {"y=[7]"}).kind), "mismatch");
  Kernel spread = alone;
  spread.body += "%all = tt.splat %old : i32 -> !t\ntt.store %pout, %all : !p";
  EXPECT_EQ(nameOf(spread.judged("[5, 5, 6, 6]", {"y=[6]"}).kind), "inconclusive");
}

// 9 / 3 may or may not be less than 3.
TEST(Memory, AnAtomicWhoseMaskIsOpenAffectsOnlyItsOwnPlace) {
  Kernel kernel{.body = R"(%a = tt.load %px : !p
                           %three = arith.constant dense<3.0> : !t
                           %q = arith.divf %a, %three : !t
                           %less = arith.cmpf olt, %q, %three : !t
                           %old = tt.atomic_rmw fadd, relaxed, gpu, %pout, %a, %less : (!p, !t, !b) -> !t)",
                .x = "[9, 1, 2, 30]"};
  EXPECT_TRUE(kernel.isLegalButUnchecked("[9, 1, 2, 0]"));
  EXPECT_TRUE(kernel.isLegalButUnchecked("[0, 1, 2, 0]"));
  EXPECT_THAT(countsOf(kernel.judged("[0, 1, 2, 0]")), ElementsAre(2, 0, 1));
  EXPECT_EQ(kernel.verdict("[0, 1, 3, 0]"), "mismatch");
}

TEST(Memory, ProgramsThatAllLoopForEverShareOneLimit) {
  Kernel kernel{.type = "i32",
                .body = constants + "scf.while : () -> () {\n" +
                        atomic("%old", "add", "%y", "%c2") + R"(
                  %goesOn = arith.cmpi ne, %old, %c1 : i32
                  scf.condition(%goesOn)
                } do { scf.yield })",
                .programs = 50};
  kernel.settings.run.maxSteps = 20000;
  EXPECT_THAT(messageOf(kernel.judged("zeros(4)")), HasSubstr("none of 50 programs has finished"));
}

TEST(Memory, TheSameSumWithoutTheLockIsARace) {
  Verdict verdict =
      Kernel{.type = "i32", .body = addProgramId, .programs = 5}.judged("full(4, 10)");
  EXPECT_EQ(nameOf(verdict.kind), "undefined");
  EXPECT_THAT(messageOf(verdict), HasSubstr("out[0] in a race with the tt.store"));
}

TEST(Memory, ProgramsMayAllStoreTheSameValue) {
  Kernel kernel{.type = "i32", .body = "tt.store %pout, %i : !p", .programs = 3};
  EXPECT_THAT(countsOf(kernel.judged("[0, 1, 2, 3]")), ElementsAre(4, 0, 0));
}

TEST(Memory, AProgramMayWaitForALaterOne) {
  Kernel kernel{.type = "i32",
                .body = constants + R"(
                  %isLast = arith.cmpi eq, %pid, %c2 : i32
                  scf.if %isLast {
                    tt.store %x, %c2 : !tt.ptr<!e>
                    )" + atomic("%set", "exch", "%y", "%c1") +
                        R"(
                  }
                  scf.while : () -> () {
                    )" + atomic("%flag", "add", "%y", "%c0") +
                        R"(
                    %isUnset = arith.cmpi eq, %flag, %c0 : i32
                    scf.condition(%isUnset)
                  } do { scf.yield }
                  gpu.barrier
                  %message = tt.load %x : !tt.ptr<!e>
                  %mine = tt.addptr %out, %pid : !tt.ptr<!e>, i32
                  tt.store %mine, %message : !tt.ptr<!e>)",
                .x = "[0]",
                .y = "[0]",
                .out = "zeros(3)",
                .programs = 3};
  EXPECT_EQ(nameOf(kernel.judged("[2, 2, 2]", {"x=[2]", "y=[1]"}).kind), "agree");
  EXPECT_EQ(nameOf(kernel.judged("[0, 2, 2]", {"x=[2]", "y=[1]"}).kind), "mismatch");

  kernel.programs = 2;
  kernel.settings.run.maxSteps = 10000;
  Verdict stuck = kernel.judged("zeros(3)");
  EXPECT_EQ(nameOf(stuck.kind), "inconclusive");
  EXPECT_THAT(messageOf(stuck), HasSubstr("waits for a value that no program writes"));
}

TEST(Memory, AMissingBarrierIsNotBlamedOnTheCompiler) {
  auto reversal = [](const std::string &barrier) {
    return Kernel{.type = "i32",
                  .body = R"(%a = tt.load %pout : !p
                             %last = arith.constant dense<3> : !i
                             %mirror = arith.subi %last, %i : !i
                             %at = tt.addptr %sout, %mirror : !p, !i
                             )" +
                          barrier + "\ntt.store %at, %a : !p",
                  .out = "[1, 2, 3, 4]"};
  };
  EXPECT_EQ(reversal("gpu.barrier").verdict("[1, 2, 2, 1]"), "mismatch");
  EXPECT_TRUE(reversal("gpu.barrier").judged("[4, 3, 2, 1]").warnings.empty());

  Kernel racy = reversal("");
  EXPECT_EQ(racy.verdict("[1, 2, 2, 1]"), "inconclusive");
  EXPECT_EQ(racy.verdict("[4, 3, 2, 1]"), "agree");
  racy.settings.isStrict = true;
  EXPECT_THAT(messageOf(racy.judged("[4, 3, 2, 1]")),
              HasSubstr("with no barrier after the tt.load"));
  EXPECT_EQ(racy.verdict("[4, 3, 2, 1]"), "undefined");
}

// On an H100, a row of 119 floats is written as 120.
TEST(Memory, ADescriptorStoreMayFillItsLastSixteenBytes) {
  Kernel kernel{.type = "i32",
                .lanes = 16,
                .body = constants + R"(
                  %five = arith.constant 5 : i32
                  %stride = arith.constant 1 : i64
                  %d = tt.make_tensor_descriptor %out, [%five], [%stride] : <i32>, <tensor<16xsi32>>
                  tt.descriptor_store %d[%c0], %i : !tt.tensordesc<tensor<16xsi32>>, !i)",
                .out = "full(9, -1)"};
  EXPECT_TRUE(kernel.isLegalButUnchecked("[0, 1, 2, 3, 4, -1, -1, -1, -1]"));
  EXPECT_TRUE(kernel.isLegalButUnchecked("[0, 1, 2, 3, 4, 5, 6, 7, -1]"));
  EXPECT_THAT(countsOf(kernel.judged("[0, 1, 2, 3, 4, 5, 6, 7, -1]")), ElementsAre(5, 0, 3));
  EXPECT_EQ(kernel.verdict("[0, 1, 2, 3, 4, 5, 6, 7, 8]"), "mismatch");
  EXPECT_EQ(kernel.judged("[0, 1, 2, 3, 4, 5, 6, 7, -1]").warnings.size(), 1U);
}

TEST(Memory, OnlyTheLanesThatBreakAHintAreUndetermined) {
  Kernel kernel{.type = "i32",
                .body = R"(%three = arith.constant dense<3> : !i
                           %index = arith.remsi %i, %three {tt.contiguity = dense<4> : tensor<1xi32>} : !i
                           %at = tt.addptr %sx, %index : !p, !i
                           %a = tt.load %at : !p
                           tt.store %pout, %a : !p)",
                .x = "[5, 6, 7, 8]"};
  EXPECT_TRUE(kernel.isLegalButUnchecked("[5, 6, 7, 5]"));
  EXPECT_THAT(countsOf(kernel.judged("[5, 6, 7, 8]")), ElementsAre(3, 0, 1));
  EXPECT_EQ(kernel.verdict("[5, 6, 6, 5]"), "mismatch");
}

} // namespace
} // namespace tilecheck
