#include "oracle/check/Checker.h"
#include "oracle/verdict/Render.h"
#include "tests/unit/case/Fixtures.h"

#include "llvm/Support/FileSystem.h"

namespace tilecheck {
namespace {

bool areSame(const std::string &known, const std::string &seen) {
  Verdict verdict{Verdict::Kind::Crash};
  verdict.signature = BugSignature::parse(seen);
  return Expectation{.signature = BugSignature::parse(known)}.isMetBy(verdict);
}

TEST(Expectation, WhatChangesWithTheBuildIsIgnored) {
  EXPECT_TRUE(areSame("failure in p: UNREACHABLE executed at /project/lib/Dot.cpp:120!",
                      "failure in p: UNREACHABLE executed at /home/me/triton-2/lib/Dot.cpp:N!"));
  EXPECT_TRUE(areSame("failure in p: a fault in libtriton.so+0x1a2b, called from f",
                      "failure in p: it gave no reason, as after a segmentation fault"));
  EXPECT_TRUE(areSame("failure in p: Assertion `x' failed, called from f",
                      "failure in p: Assertion `x' failed, called from g"));
  EXPECT_TRUE(areSame("wrong result after a-b", "undefined kernel after c-d, a-b"));
}

TEST(Expectation, AnotherPlaceOrCauseIsAnotherFailure) {
  EXPECT_FALSE(areSame("failure in p: UNREACHABLE executed at /lib/Dot.cpp:N!",
                       "failure in p: UNREACHABLE executed at /lib/Scan.cpp:N!"));
  EXPECT_FALSE(areSame("failure in p: a fault in f", "failure in p: Assertion `x' failed"));
  EXPECT_FALSE(areSame("failure in p", "failure in p-q: a fault in f"));
  EXPECT_FALSE(areSame("failure in p", "hang in p"));
  EXPECT_FALSE(areSame("wrong result", "wrong result after a-b"));
  EXPECT_FALSE(areSame("wrong result after a-b", "wrong result"));
}

TEST(GpuExecutor, AKernelIsCompiledOnceForItsLaunches) {
  llvm::SmallString<128> made;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("replay", made));
  std::string folder(made), ptxas = joinPath(folder, "ptxas");
  // It writes a binary for the mock, and leaves a mark.
  ASSERT_TRUE(succeeds(writeFile(ptxas, R"(#!/bin/sh
case "$*" in *--version*) echo "release 12.8"; exit; esac
for last; do :; done
if rm "$0.kills"; then kill -9 $PPID; exit; fi
printf '\010\010\010\010' > "$last"
printf x >> "$0.runs"
)")));
  ASSERT_FALSE(llvm::sys::fs::setPermissions(ptxas, llvm::sys::fs::owner_all));
  setenv("TRITON_PTXAS_PATH", ptxas.c_str(), 1);
  setenv("TILECHECK_CUDA_LIBRARY", MOCK_CUDA, 1);

  Notes notes;
  Checker checker({}, notes);
  Case source{.kernelPath = "poke.ttir", .kernelText = R"(
    tt.func public @poke(%p: !tt.ptr<i8>, %n: i64) {
      %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
      %value = arith.constant 7 : i8
      tt.store %at, %value : !tt.ptr<i8>
      tt.return
    })"};
  auto compilationsAfter = [&](const char *index) {
    Result<Subject> subject = prepare(source, {.grid = "1", .arguments = {"p=zeros(4)", index}},
                                      CaseBuffers::Keep, notes);
    EXPECT_TRUE(succeeds(subject));
    Verdict verdict = checker.check(*subject, Against::Gpu);
    EXPECT_EQ(verdict.kind, Verdict::Kind::Agree) << messageOf(verdict);
    return readFile(ptxas + ".runs", 100)->size();
  };
  EXPECT_EQ(compilationsAfter("n=1"), 1U);
  EXPECT_EQ(compilationsAfter("n=2"), 1U);
  source.options.emplace("num_warps", 2);
  EXPECT_EQ(compilationsAfter("n=2"), 2U);

  // A compiler that was killed once is asked again.
  source.options.clear();
  ASSERT_TRUE(succeeds(writeFile(ptxas + ".kills", "")));
  EXPECT_FALSE(checker.compiler.buildOf(source, Target()).binary());
  size_t before = readFile(ptxas + ".runs", 100)->size();
  EXPECT_EQ(compilationsAfter("n=2"), before + 1);
  EXPECT_FALSE(llvm::sys::fs::remove_directories(folder));
}

} // namespace
} // namespace tilecheck
