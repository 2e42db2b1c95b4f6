#include "oracle/reference/NormalForm.h"

#include "interp/lower/Lower.h"
#include "oracle/reference/SamePlan.h"
#include "support/Text.h"

#include <gtest/gtest.h>

namespace tilecheck {
namespace {

bool doTheSame(const std::string &a, const std::string &b) {
  auto formOf = [](const std::string &body) {
    Result<Plan> plan = planKernel(
        {.text = concat("tt.func public @k(%p: !tt.ptr<i32>, %q: !tt.ptr<i32>, %n: i32) {\n",
                        "%c0 = arith.constant 0 : i32\n%c1 = arith.constant 1 : i32\n", body,
                        "\ntt.return\n}\n"),
         .path = "kernel.ttir"});
    EXPECT_TRUE(plan) << plan.failure().summary();
    return normalFormOf(*plan);
  };
  return isSamePlan(formOf(a), formOf(b));
}

std::string loop(const std::string &before, const std::string &body) {
  return concat(before,
                "\n%r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %n) -> i32 : i32 {\n", body,
                "\nscf.yield %t : i32\n}\ntt.store %p, %r : !tt.ptr<i32>");
}

const std::string square = "%m = arith.muli %n, %n : i32\n",
                  load = "%m = tt.load %q : !tt.ptr<i32>\n", add = "%t = arith.addi %s, %m : i32\n",
                  store = "tt.store %q, %s : !tt.ptr<i32>\n";

TEST(NormalForm, IgnoresWhereAndHowOftenAValueIsComputed) {
  EXPECT_TRUE(doTheSame(loop("", square + add), loop(square, add)));
  EXPECT_TRUE(doTheSame(loop(square, add + "%dead = arith.subi %s, %i : i32"), loop(square, add)));
  EXPECT_TRUE(doTheSame(square + "%o = arith.muli %n, %n : i32\n%r = arith.addi %m, %o : "
                                 "i32\ntt.store %p, %r : !tt.ptr<i32>",
                        square + "%r = arith.addi %m, %m : i32\ntt.store %p, %r : !tt.ptr<i32>"));
}

TEST(NormalForm, KeepsTheOrderOfAccesses) {
  EXPECT_FALSE(doTheSame(loop("", load + store + add), loop(load, store + add)));
  EXPECT_FALSE(doTheSame(loop("", load + store + add), loop("", store + load + add)));
}

TEST(NormalForm, TellsOperandsAndAttributesApart) {
  std::string same = loop(square, add);
  EXPECT_FALSE(doTheSame(same, loop(square, "%t = arith.addi %i, %m : i32")));
  EXPECT_FALSE(doTheSame(same, loop(square, "%t = arith.addi %n, %m : i32")));
  EXPECT_FALSE(doTheSame(same, loop(square, "%t = arith.addi %s, %m overflow<nsw> : i32")));
  EXPECT_FALSE(doTheSame(loop("%m = arith.constant 2 : i32", add),
                         loop("%m = arith.constant 3 : i32", add)));
}

} // namespace
} // namespace tilecheck
