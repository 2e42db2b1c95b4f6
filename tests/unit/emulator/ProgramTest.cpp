// Modules, calls and the order in which warps and blocks run.
#include "emulator/ptx/Loader.h"
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Outcome run(std::string_view body, const Shape &shape = {}, std::string_view before = {}) {
  Result<Outcome> outcome = runBody(body, shape, {}, before);
  if (!outcome)
    throw std::runtime_error(outcome.failure().summary());
  return *outcome;
}

TEST(Calls, ReturnEarlyInSomeLanesAndKeepTheCallersRegisters) {
  const char *steps = R"(
    .func (.param .b32 result) steps(.param .b32 start);
    .func (.param .b32 result) steps(.param .b32 start) {
      .reg .b32 a, t; .reg .pred p;
      ld.param.b32 a, [start]; mov.b32 t, 0;
    again:
      st.param.b32 [result], t; setp.le.u32 p, a, 1; @p ret;
      shr.u32 a, a, 1; add.u32 t, t, 1; bra again;
    })";
  std::string call = "{ .param .b32 x; .param .b32 y; st.param.b32 [x], t; st.param.b32 [y], 99;"
                     "@p call (y), steps, (x); ld.param.b32 r0, [y]; }";
  Outcome outcome = run("setp.ne.u32 p, t, 5;" + call + call + "again: mov.b32 r1, t;", {}, steps);
  for (uint32_t thread = 1; thread < 32; ++thread) {
    EXPECT_EQ(outcome.result(thread), thread == 5 ? 99 : std::bit_width(thread) - 1);
    EXPECT_EQ(outcome.result(thread, 1), thread);
  }
}

TEST(Branches, GoByAnIndexIntoAList) {
  std::string jump = "list: .branchtargets\n one,\n two,\n one; setp.ne.u32 p, t, 4;"
                     "@p brx.idx a, list; bra done; one: add.u32 r0, r0, 1; two: add.u32 r0, r0, 2;"
                     "done:";
  Outcome outcome = run("rem.u32 a, t, 3;" + jump);
  for (uint32_t thread = 0; thread < 32; ++thread)
    EXPECT_EQ(outcome.result(thread), thread == 4 ? 0 : thread % 3 == 1 ? 2 : 3);
  Result<Outcome> past = runBody("rem.u32 a, t, 4;" + jump);
  ASSERT_FALSE(past);
  EXPECT_THAT(past.failure().message, HasSubstr("past its list"));
}

TEST(Directives, LeaveTheRestOfTheirLine) {
  Outcome outcome = run(".loc 1 2 3 mov.b32 r0, 5; .loc 1 2 3, function_name $L__a + 4,"
                        "inlined_at 1 7 0 mov.b32 r1, 6;");
  EXPECT_THAT(std::span(outcome.words).first(2), ElementsAre(5, 6));
  Result<SharedProgram> kernel =
      load(".version 8.7 .target sm_90a, debug .entry k() .reqntid 64, 1 {}", "k.ptx", "k");
  ASSERT_TRUE(kernel);
  EXPECT_EQ((*kernel)->interface.target, "cuda:90");
  EXPECT_EQ((*kernel)->interface.threads, 64);
}

TEST(Variables, AParametersAddressFitsIn32Bits) {
  Outcome outcome = run("mov.b32 a, second; ld.param.u64 d0, [a]; cvt.u64.u32 d1, a;"
                        "cvta.param.u64 d1, d1; ld.u64 d1, [d1];"
                        "set.eq.u32.u64 r0, d0, out; set.eq.u32.u64 r1, d1, out;");
  EXPECT_EQ(outcome.result(0), ~0U);
  EXPECT_EQ(outcome.result(0, 1), ~0U);
}

TEST(Variables, AreReachedByNameAndThroughGenericAddresses) {
  Outcome outcome = run(".local .align 4 .b8 own[8]; .shared .b32 common;"
                        "mov.u64 d0, table; ld.global.nc.s8 r0, [d0 + 1]; ld.const.b32 r1, [half];"
                        "cvta.local.u64 d1, own; st.b32 [d1 + 4], t; ld.local.b32 r2, [own + 4];"
                        "st.shared.b32 [common], 7; st.shared.b32 [s], 8;"
                        "cvta.shared.u64 d2, common; ld.b32 r3, [d2];",
                        {}, ".global .align 1 .b8 table[3] = {1, 254}; .const .f32 half = 0.5;");
  EXPECT_THAT(std::span(outcome.words).subspan(8 * 9, 4), ElementsAre(-2U, 0x3f000000, 9, 7));
}

TEST(Blocks, MayWaitForLaterOnes) {
  Outcome outcome =
      run("@leads red.global.add.u32 [scratch], 1; again:"
          "ld.acquire.gpu.global.b32 r0, [scratch]; setp.lt.u32 p, r0, 40; @p bra again;",
          {.threads = 64, .blocks = 40});
  EXPECT_EQ(outcome.result(0), 40);
  outcome = run("mov.u32 a, %ctaid.x; setp.eq.u32 p, a, 1; @p st.global.b32 [scratch], 5; again:"
                "ld.global.b32 r0, [scratch]; setp.eq.u32 p, r0, 0; @p bra again;",
                {.blocks = 2, .isSourceRace = [](const Race &) { return true; }});
  EXPECT_EQ(outcome.result(0), 5);
}

// Triton loads a scalar in every thread, and stores it from one, with no barrier between.
TEST(Warps, KeepInStepAtGlobalMemory) {
  Outcome outcome = run("ld.global.b32 r0, [scratch]; add.u32 a, r0, 1;"
                        "@leads st.global.b32 [scratch], a; ld.global.b32 r1, [scratch];",
                        {.threads = 128, .isSourceRace = [](const Race &) { return true; }});
  EXPECT_THAT(std::span(outcome.words).subspan(8 * 127, 2), ElementsAre(0, 1));
}

TEST(Warps, LetALaneArriveWhileTheOthersWait) {
  Outcome outcome = run("@leads mbarrier.init.shared.b64 [s], 1; @leads bra late; wait:"
                        "mbarrier.try_wait.parity.shared.b64 p, [s], 0; @!p bra wait; bra done;"
                        "late: mbarrier.arrive.shared.b64 _, [s]; done:"
                        "redux.sync.add.u32 r0, t, -1;");
  EXPECT_EQ(outcome.result(0), 31 * 32 / 2);
}

TEST(Summary, NamesWhatMayDifferFromAGpu) {
  Summary summary = run("ex2.approx.f32 r0, x0; red.global.add.u32 [scratch], t; bra past;"
                        "lg2.approx.f32 r0, x0; past:")
                        .summary;
  EXPECT_THAT(summary.approximate, ElementsAre("ex2.approx.f32"));
  EXPECT_FALSE(summary.dependsOnSchedule);
  EXPECT_TRUE(run("red.global.add.f32 [scratch], x0;").summary.dependsOnSchedule);
  EXPECT_TRUE(run("atom.global.add.u32 r0, [scratch], 1;").summary.dependsOnSchedule);
}

TEST(Refusals, NameTheInstructionOnceAThreadComesToIt) {
  for (std::string statement :
       {"tcgen05.commit.cta_group::1.b64 [s]", "multimem.st.b32 [in], r0",
        "ld.global.b128 d0, [in]", "ld.global.odd.b32 r0, [in]", "shfl.sync.bfly.b32 r0, x0, 1",
        "mov.b32 r0, %nothing",
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {r0}, {x0}, {x1}, {x2}", "call far, ()",
        "call deep, ()", "brx.idx t, nowhere"}) {
    const char *deep = ".func deep() { call deep, (); }";
    Result<Outcome> outcome = runBody(statement + ";", {}, {}, deep);
    ASSERT_FALSE(outcome) << statement;
    EXPECT_EQ(outcome.failure().kind, Failure::Kind::Inconclusive);
    EXPECT_THAT(outcome.failure().message, HasSubstr(statement.substr(0, statement.find(' '))));
    EXPECT_TRUE(runBody("bra past;" + statement + "; past:", {}, {}, deep)) << statement;
  }
}

TEST(Refusals, IncludeWhatTheTargetLacks) {
  for (const char *target : {"sm_80", "sm_90a"}) {
    Result<SharedProgram> kernel =
        load(concat(".target ", target, "\n.entry k() { fence.proxy.async; }"), "k.ptx", "k");
    ASSERT_TRUE(kernel);
    GlobalMemory memory;
    EXPECT_EQ(bool(launch(**kernel, {.threads = 32}, memory)),
              (*kernel)->interface.target == "cuda:90");
  }
}

TEST(Refusals, TellWhatIsWrongWithAModule) {
  using enum Failure::Kind;
  std::string head = ".target sm_80\n.entry k() ";
  for (const auto &[text, kind, words] :
       std::initializer_list<std::tuple<std::string, Failure::Kind, const char *>>{
           {"", Error, "not a PTX module"},
           {"tt.func @k() { tt.return }", Error, "not a PTX module"},
           {".target sm_80\n.entry other() {}", Error, "no entry k, only other"},
           {head + "{ ret;", Error, "ends within `k`"},
           {head + "{\nbra gone; }", Error, "k.ptx:3: the PTX has no label `gone`"},
           {head + "{\n\nadd.u32 a, (1 << 2); }", Inconclusive, "k.ptx:4: cannot read"},
           {head + "{ add.u32\ta,", Inconclusive, "`add.u32 a,`, within which the text ends"},
           {".address_size 32\n" + head + "{}", Inconclusive, "`.address_size 64`"},
           {head + "{ .local .b8 huge[4000000000]; }", Inconclusive, "16 MiB"}}) {
    Result<SharedProgram> kernel = load(text, "k.ptx", "k");
    ASSERT_FALSE(kernel) << text;
    EXPECT_EQ(kernel.failure().kind, kind) << text;
    EXPECT_THAT(kernel.failure().summary(), HasSubstr(words));
  }
}

} // namespace
} // namespace tilecheck::emulator::ptx
