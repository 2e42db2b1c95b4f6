// Whose fault it is when a synthesized launch fails, and the hints that a launch has to keep.
#include "case/Override.h"
#include "interp/lower/Lower.h"
#include "interp/synthesize/Synthesize.h"
#include "support/Text.h"

#include <gmock/gmock.h>

namespace tilecheck {
namespace {

using testing::HasSubstr;
using Kind = Failure::Kind;

struct Outcome {
  Case source;
  Synthesized synthesized;
  Result<RunReport> run;

  int64_t number(size_t position) const {
    return std::get<int64_t>(std::get<Number>(source.arguments[position].value));
  }
  std::string excuse() const { return synthesized.excuse ? synthesized.excuse->message : ""; }
};

/// `body` may use the constants `%c0`, `%c1`, `%c7` and `%c16`, and `%pid`.
Outcome synthesize(const std::string &parameters, const std::string &body,
                   const std::vector<std::string> &arguments = {}, const std::string &grid = "") {
  std::string text = concat("tt.func public @k(%out: !tt.ptr<i32>", parameters, ") {\n");
  for (int constant : {0, 1, 7, 16})
    text += concat("%c", constant, " = arith.constant ", constant, " : i32\n");
  text += concat("%pid = tt.get_program_id x : i32\n", body, "\ntt.return\n}");
  Result<Plan> plan = planKernel({.text = text, .path = "k.ttir"});
  if (!plan)
    throw std::invalid_argument(plan.failure().summary());
  Case source;
  for (const std::string &argument : arguments)
    EXPECT_TRUE(applyArgument(source, plan->signature, argument));
  EXPECT_TRUE(grid.empty() || applyGrid(source, grid));
  Synthesized synthesized = *synthesizeInputs(source, *plan, {.hasGrid = !grid.empty()});
  EXPECT_TRUE(!synthesized.excuse || synthesized.excuse->kind == Kind::Inconclusive);
  Launch launch = *bind(source, plan->signature);
  return {source, synthesized,
          interpret(*plan, launch, {.maxSteps = 100'000, .checksRaces = true})};
}

void expectWorks(const Outcome &outcome) {
  EXPECT_EQ(outcome.excuse(), "");
  ASSERT_TRUE(outcome.run) << outcome.run.failure().summary();
  EXPECT_THAT(outcome.run->wasStored, testing::Contains(true));
}

void expectOwnFault(const Outcome &outcome, const std::string &text) {
  EXPECT_EQ(outcome.excuse(), "");
  ASSERT_FALSE(outcome.run);
  EXPECT_EQ(outcome.run.failure().kind, Kind::Undefined);
  EXPECT_THAT(outcome.run.failure().message, HasSubstr(text));
}

const std::string storeN = "\ntt.store %out, %n : !tt.ptr<i32>";

TEST(Inputs, AssumptionsAndHintsAreKept) {
  Outcome outcome = synthesize(", %n: i32 {tt.divisibility = 4 : i32}, %m: i32", R"(
    %big = arith.constant 700 : i32
    %a = arith.cmpi sgt, %n, %big : i32
    llvm.intr.assume %a : i1
    %r = arith.remsi %m, %c7 : i32
    %b = arith.cmpi eq, %r, %c0 : i32
    tt.assert %b, "sevens" : i1)" + storeN);
  expectWorks(outcome);
  EXPECT_GT(outcome.number(1), 700);
  EXPECT_EQ(outcome.number(1) % 4, 0);
  EXPECT_EQ(outcome.number(2) % 7, 0);
}

TEST(Inputs, AFailedSearchIsNotTheKernelsFault) {
  std::string body = R"(
    %square = arith.muli %n, %n : i32
    %wanted = arith.constant 1522756 : i32
    %a = arith.cmpi eq, %square, %wanted : i32
    tt.assert %a, "square" : i1)" +
                     storeN;
  std::string excuse = synthesize(", %n: i32, %unused: i32", body).excuse();
  EXPECT_THAT(excuse, HasSubstr("assertion failed: square"));
  EXPECT_THAT(excuse, testing::EndsWith("give --arg for n"));
  expectWorks(synthesize(", %n: i32", body, {"n=1234"}));
  expectOwnFault(synthesize(", %n: i32", body, {"n=1233"}), "square");
}

TEST(Inputs, AFaultThatNoInputAvoidsIsTheKernels) {
  expectOwnFault(synthesize(", %n: i32", R"(
    %a = arith.cmpi sgt, %pid, %c0 : i32
    tt.assert %a, "not first" : i1)" + storeN),
                 "not first");
  expectOwnFault(synthesize(", %n: i32", R"(
    %q = arith.divsi %n, %c0 : i32
    tt.store %out, %q : !tt.ptr<i32>)"),
                 "poison");
  expectOwnFault(synthesize(", %n: i32", R"(
    %at = tt.addptr %out, %c7 : !tt.ptr<i32>, i32
    tt.store %at, %n : !tt.ptr<i32>)",
                            {"out=zeros(7)"}),
                 "out of bounds");
}

TEST(Inputs, TheGridAvoidsARaceUnlessItIsGiven) {
  std::string body = "tt.store %out, %pid : !tt.ptr<i32>";
  Outcome outcome = synthesize("", body);
  expectWorks(outcome);
  EXPECT_EQ(outcome.source.grid[0], 1U);
  expectOwnFault(synthesize("", body, {}, "2"), "race");
}

TEST(Inputs, DivisorsAreNotZeroAndShiftsAreInRange) {
  expectWorks(synthesize(", %x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %n: i32", R"(
    %a = tt.load %x : !tt.ptr<i32>
    %b = tt.load %y : !tt.ptr<i32>
    %q = arith.divsi %c16, %a : i32
    %s = arith.shli %q, %b : i32
    %r = arith.remsi %s, %n : i32
    tt.store %out, %r : !tt.ptr<i32>)"));
}

TEST(Inputs, APointerThatIsReadBackwardsLiesInsideItsBuffer) {
  Outcome outcome = synthesize(", %x: !tt.ptr<i32> {tt.divisibility = 16 : i32}", R"(
    %back = arith.constant -100 : i32
    %at = tt.addptr %x, %back : !tt.ptr<i32>, i32
    %n = tt.load %at : !tt.ptr<i32>)" + storeN);
  expectWorks(outcome);
  EXPECT_THAT(outcome.synthesized.notes, testing::Contains(HasSubstr("x points 512 bytes into")));
}

TEST(Inputs, StoringNothingIsInconclusive) {
  EXPECT_THAT(synthesize(", %n: i32", "").excuse(), HasSubstr("no op that stores"));
  EXPECT_THAT(synthesize(", %n: i32", R"(
    %never = arith.cmpi ne, %n, %n : i32
    tt.store %out, %n, %never : !tt.ptr<i32>)")
                  .excuse(),
              HasSubstr("nothing is stored"));
}

TEST(Inputs, LimitsAreNamed) {
  EXPECT_THAT(synthesize(", %n: i32", R"(
    %far = arith.constant 2000000000 : i32
    %at = tt.addptr %out, %far : !tt.ptr<i32>, i32
    tt.store %at, %n : !tt.ptr<i32>)")
                  .excuse(),
              HasSubstr("limit of 512 MiB"));
  EXPECT_THAT(synthesize(", %table: !tt.ptr<i64>", R"(
    %address = tt.load %table : !tt.ptr<i64>
    %at = tt.int_to_ptr %address : i64 -> !tt.ptr<i32>
    tt.store %at, %c1 : !tt.ptr<i32>)")
                  .excuse(),
              HasSubstr("takes addresses from table"));
}

} // namespace
} // namespace tilecheck
