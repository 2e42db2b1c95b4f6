// What a GPU hides. Each fault has a twin that is mended, or that only looks like it.
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::ptx {
namespace {

using testing::HasSubstr;

/// `a` is the thread's own word of shared memory, and `b` that of a thread in the other warp.
const std::string words = "mad.lo.u32 a, t, 4, s; xor.b32 b, t, 32; mad.lo.u32 b, b, 4, s;";

TEST(Bounds, EachSpaceEndsWhereItEnds) {
  for (const auto &[last, past] : std::initializer_list<std::pair<const char *, const char *>>{
           {"ld.global.b32 a, [scratch + 1020];", "ld.global.b32 a, [scratch + 1024];"},
           {"st.global.b8 [scratch], 1;", "st.global.b8 [scratch + -1], a;"},
           {"st.shared.b32 [s + 8188], 0;", "st.shared.b32 [s + 8192], 0;"},
           {"ld.shared.b32 a, [s];", "ld.shared.b32 a, [s + -4];"},
           {"red.global.add.u32 [scratch + 1020], 1;", "red.global.add.u32 [0], 1;"},
           {".local .b32 l[4]; st.local.b32 [l + 12], a;",
            ".local .b32 l[4]; st.local.b32 [l + 16], a;"},
           {"cp.async.ca.shared.global [s], [scratch + 1024], 4, 0;",
            "cp.async.ca.shared.global [s], [scratch + 1024], 4, 1;"}}) {
    EXPECT_EQ(faultOf(last), "none") << last;
    EXPECT_EQ(faultOf(past), textOf(Fault::OutOfBounds)) << past;
  }
  expectNeeded("setp.eq.u32 p, t, 99; @p ld.global.b32 a, [0];", "@p", textOf(Fault::OutOfBounds));
}

TEST(Bounds, AnAccessStaysInItsVariable) {
  for (const char *space : {"local", "shared"})
    expectNeeded(concat(".", space, " .b32 one[4], two[4]; st.", space, ".b32 [one + 16 + -4], 1;"),
                 "+ -4", textOf(Fault::OutOfBounds));
  expectNeeded("ld.param.b32 a, [first + 8 + -4];", "+ -4", textOf(Fault::OutOfBounds));
}

TEST(Bounds, ParametersAndConstantsAreOnlyRead) {
  EXPECT_EQ(faultOf("st.param.b32 [first], 1;"), textOf(Fault::IllegalOperand));
  const char *store = "cvta.const.u64 d0, v; st.b32 [d0], 1;";
  EXPECT_TRUE(runBody(store, {}, {}, ".global .b32 v;"));
  Result<Outcome> outcome = runBody(store, {}, {}, ".const .b32 v;");
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.failure().signature.kind(), Fault::IllegalOperand);
}

TEST(Bounds, ANarrowAtomicMayReachTheRestOfItsWordButNotChangeIt) {
  auto outcomeOf = [](const std::string &body) {
    Result<Outcome> outcome = runBody(body, {.threads = 1}, std::vector<std::byte>(1026));
    return outcome ? "none" : outcome.failure().signature.text();
  };
  std::string swap = "ld.relaxed.gpu.global.b32 a, [in + 1024]; xor.b32 b, a, r1;"
                     "atom.global.cas.b32 r0, [in + 1024], a, b;";
  EXPECT_EQ(outcomeOf("mov.b32 r1, 0xffff;" + swap), "none");
  EXPECT_EQ(outcomeOf("mov.b32 r1, 0x10000;" + swap), textOf(Fault::OutOfBounds));
  EXPECT_EQ(outcomeOf("ld.global.b32 a, [in + 1024];"), textOf(Fault::OutOfBounds));
  EXPECT_EQ(outcomeOf("atom.global.add.u32 a, [in + 1024], 0;"), textOf(Fault::OutOfBounds));
}

TEST(Bounds, AVectorIsAlignedAsAWhole) {
  expectNeeded("ld.global.v4.b32 {r0, r1, r2, r3}, [in + 8 + 8];", "+ 8",
               textOf(Fault::Misaligned));
  expectNeeded("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [s + 8 + 8];", "+ 8",
               textOf(Fault::Misaligned));
}

TEST(Bounds, TheReportHasBothLinesAndTheBuffer) {
  Result<Outcome> outcome = runBody(".loc 1 12 5\nld.global.b32  a, [scratch + 1028]; // why", {},
                                    {}, ".file 1 \"my kernel.py\"\n");
  ASSERT_FALSE(outcome);
  std::string frame = readTestFile("frame.ptx");
  int line = 3 + std::count(frame.begin(), frame.begin() + frame.find("// BODY"), '\n');
  EXPECT_EQ(outcome.failure().place.text(), concat("frame.ptx:", line));
  EXPECT_THAT(outcome.failure().message, HasSubstr("byte 1028 of scratch, which has 1024 bytes"));
  EXPECT_THAT(outcome.failure().explanation(),
              HasSubstr("ld.global.b32 a, [scratch + 1028];\n  from my kernel.py:12:5\n"));
}

TEST(Races, EachKindOfPairNeedsItsBarrier) {
  const char *write = "st.shared.b32 [a], t;";
  for (const char *second :
       {"ld.shared.b32 r0, [b];", "st.shared.b32 [b], t;", "red.shared.add.u32 [b], 1;"})
    expectNeeded(concat(words, write, "bar.sync 0;", second), "bar.sync 0;", textOf(Fault::Race));
  for (const char *first : {"ld.shared.b32 r0, [b];", "red.shared.add.u32 [b], 1;"})
    expectNeeded(concat(words, first, "bar.sync 0;", write), "bar.sync 0;", textOf(Fault::Race));
  expectNeeded(words + "red.shared.add.u32 [b], 1; bar.sync 0; ld.shared.b32 r0, [a];",
               "bar.sync 0;", textOf(Fault::Race));
}

TEST(Races, ShowEvenIfTheScheduleWasKind) {
  // The global load keeps the warps in step, so every read gets the value that was meant.
  expectNeeded(words + "st.shared.b32 [a], t; ld.global.b32 c, [in]; bar.sync 0;"
                       "ld.shared.b32 r0, [b];",
               "bar.sync 0;", textOf(Fault::Race));
}

TEST(Races, BenignPatternsRaiseNothing) {
  EXPECT_EQ(faultOf("st.shared.b32 [s], 7; ld.shared.b32 r0, [s];"), "none");
  EXPECT_EQ(faultOf("add.u32 a, s, t; st.shared.b8 [a], t; red.shared.add.u32 [s + 64], t;"),
            "none");
  // One value from all, and then another from one, needs all the first writes to be over.
  expectNeeded("st.shared.b32 [s], 7; ld.global.b32 c, [in]; bar.sync 0;"
               "setp.eq.u32 p, t, 63; @p st.shared.b32 [s], 8;",
               "bar.sync 0;", textOf(Fault::Race));
}

TEST(Races, OnlyTheLaneThatWinsInEachWarpHasToAgree) {
  EXPECT_EQ(faultOf("and.b32 a, t, 1; st.shared.b32 [s], a;"), "none");
  EXPECT_EQ(faultOf("and.b32 a, t, 33; st.shared.b32 [s], a;"), textOf(Fault::Race));
}

TEST(Races, ABarrierOrdersOnlyThoseWhoTakePart) {
  std::string start = "shr.u32 c, t, 6; add.u32 c, c, 1; mad.lo.u32 a, t, 4, s;"
                      "st.shared.b32 [a], t; bar.sync c, 64;";
  EXPECT_EQ(faultOf(start + "xor.b32 a, a, 128; ld.shared.b32 r0, [a];", warpGroup), "none");
  EXPECT_EQ(faultOf(start + "xor.b32 a, a, 256; ld.shared.b32 r0, [a];", warpGroup),
            textOf(Fault::Race));
}

TEST(Races, AStrongAccessRacesWithAWeakOneOnly) {
  expectNeeded(words + "st.shared.b32 [a], t; bar.sync 0; ld.volatile.shared.b32 r0, [b];",
               "bar.sync 0;", textOf(Fault::Race));
  expectNeeded("st.relaxed.cta.shared.b32 [s], t; ld.volatile.shared.b32 r0, [s];", ".volatile",
               textOf(Fault::Race));
  expectNeeded("st.relaxed.cta.shared.b32 [s], t;", ".relaxed.cta", textOf(Fault::Race));
}

TEST(Races, AFlagOrdersDataIfItIsReleasedAndAcquired) {
  auto pass = [](const char *set, const char *get, const char *after = "") {
    return faultOf(concat("st.shared.b32 [s], 0; bar.sync 0; @leads st.shared.b32 [s + 4], 7;", set,
                          "again:", get, "setp.eq.u32 p, a, 0; @p bra again;", after,
                          "ld.shared.b32 r0, [s + 4];"));
  };
  const char *release = "@leads st.release.cta.shared.b32 [s], 1;";
  const char *acquire = "ld.acquire.cta.shared.b32 a, [s];";
  const char *poll = "ld.volatile.shared.b32 a, [s];";
  EXPECT_EQ(pass(release, acquire), "none");
  EXPECT_EQ(pass("@leads red.release.cta.shared.add.u32 [s], 1;",
                 "atom.acquire.cta.shared.or.b32 a, [s], 0;"),
            "none");
  EXPECT_EQ(pass("membar.cta; @leads st.volatile.shared.b32 [s], 1;", poll, "membar.cta;"), "none");
  EXPECT_EQ(pass(release, poll), textOf(Fault::Race));
  EXPECT_EQ(pass("@leads st.relaxed.cta.shared.b32 [s], 1;", acquire), textOf(Fault::Race));
}

TEST(Races, LanesOfOneWarpNeedToMeetToo) {
  std::string own = "mad.lo.u32 a, t, 4, s; xor.b32 b, a, 4;";
  const char *meet = "bar.warp.sync -1;";
  expectNeeded(concat(own, "st.shared.b32 [a], t;", meet, "ld.shared.b32 r0, [b];"), meet,
               textOf(Fault::Race));
  expectNeeded(concat(own, "ld.shared.b8 r0, [b + 3];", meet, "st.shared.b32 [a], t;"), meet,
               textOf(Fault::Race));
  EXPECT_EQ(faultOf(own + "st.shared.b16 [a], 1; ld.shared.b32 r0, [a]; ld.shared.b8 r1, [b + 2];"),
            "none");
}

TEST(Races, AFenceCountsWhereItStands) {
  std::string body = "st.shared.b32 [s], 0; bar.sync 0; @leads st.shared.b32 [s + 4], 7;"
                     "membar.cta; @leads st.volatile.shared.b32 [s], 1; again:"
                     "ld.volatile.shared.b32 a, [s]; setp.eq.u32 p, a, 0; @p bra again;"
                     "fence.acq_rel.cta; ld.shared.b32 r0, [s + 4];";
  for (const char *fence : {"membar.cta;", "fence.acq_rel.cta;"})
    expectNeeded(body, fence, textOf(Fault::Race));
}

TEST(Races, AreRememberedThroughManyAccesses) {
  expectNeeded(words + "st.shared.b32 [a], t; again: st.shared.b32 [a + 512], r1;"
                       "add.u32 r1, r1, 1; setp.lt.u32 p, r1, 9000; @p bra again;"
                       "bar.sync 0; ld.shared.b32 r0, [b];",
               "bar.sync 0;", textOf(Fault::Race));
}

TEST(Unfinished, ACopyNeedsItsCommitItsWaitAndABarrier) {
  std::string body = words + "cp.async.ca.shared.global [a], [in + 4], 4; cp.async.commit_group;"
                             "cp.async.ca.shared.global [a + 256], [in], 4; cp.async.commit_group ;"
                             "cp.async.wait_group 1; bar.sync 0; ld.shared.b32 r0, [b];";
  for (const char *guard : {"cp.async.commit_group ;", "cp.async.wait_group 1;", "bar.sync 0;"})
    expectNeeded(body, guard, textOf(Fault::UnfinishedAsyncWork));
  EXPECT_EQ(faultOf(body + "ld.shared.b32 r0, [a + 256];"), textOf(Fault::UnfinishedAsyncWork));
}

const std::string product =
    "bfe.u32 a, s, 4, 14; cvt.u64.u32 d0, a; wgmma.fence.sync.aligned;"
    "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {r0, r1, r2, r3}, d0, d0, 1, 1, 1;";
const std::string commit = "wgmma.commit_group.sync.aligned;";
const std::string wait = "wgmma.wait_group.sync.aligned 0;";

TEST(Unfinished, AProductHoldsItsResultAndItsFactors) {
  std::string moved = "mov.b32 c, r0; mov.b32 x1, r1; mov.b32 x2, r2; mov.b32 x3, r3;"
                      "mov.b32 r0, 0; mov.b32 r1, 0; mov.b32 r2, 0; mov.b32 r3, 0;";
  expectNeeded(product + product + commit + wait, wait, textOf(Fault::UnfinishedAsyncWork),
               warpGroup);
  expectNeeded(product + commit + moved + wait + "add.f32 c, c, c;", wait,
               textOf(Fault::UnfinishedAsyncWork), warpGroup);
  std::string overwrite = "bar.sync 0; @leads st.shared.b32 [s], 1;";
  expectNeeded(product + commit + moved + wait + overwrite, wait,
               textOf(Fault::UnfinishedAsyncWork), warpGroup);
  EXPECT_EQ(faultOf(product + "add.f32 c, r0, r0;" + commit + wait, warpGroup), "none");
}

// PTX makes a group "per warpgroup". Triton adds a barrier after the wait only with more than four
// warps, and in CUTLASS's clusters one thread of a warpgroup frees a buffer after it.
TEST(Unfinished, AWaitForAProductCoversItsWarpGroupAndNoOther) {
  std::string overwrite = "@leads st.shared.b32 [s], 1;";
  expectNeeded(product + commit + wait + overwrite, wait, textOf(Fault::UnfinishedAsyncWork),
               warpGroup);
  expectNeeded(product + commit + "bar.sync 0;" + wait + "bar.sync 1;" + overwrite, "bar.sync 1;",
               textOf(Fault::UnfinishedAsyncWork), {.threads = 256});
  std::string older = "wgmma.wait_group.sync.aligned 1;";
  EXPECT_EQ(faultOf(product + commit + product + commit + older + overwrite + wait, warpGroup),
            textOf(Fault::UnfinishedAsyncWork));
}

const std::string bulkLoad =
    "@leads mbarrier.init.shared.b64 [s + 4096], 1; bar.sync 0;"
    "@leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 4096], 128 ;"
    "@leads cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [in], 128,"
    "[s + 4096]; ld.global.b32 c, [in];";
const std::string phaseWait =
    "wait: mbarrier.try_wait.parity.shared.b64 p, [s + 4096], 0; @!p bra wait;";

TEST(Unfinished, ABulkCopyEndsWithItsPhaseOrItsGroup) {
  expectNeeded(bulkLoad + phaseWait + "ld.shared.b32 r0, [s];", phaseWait,
               textOf(Fault::UnfinishedAsyncWork));
  expectNeeded(bulkLoad + phaseWait, "bar.sync 0;", textOf(Fault::Race));
  expectNeeded(bulkLoad, "@leads mbarrier.init.shared.b64 [s + 4096], 1;",
               textOf(Fault::IllegalOperand));
  expectNeeded("@leads cp.async.bulk.global.shared::cta.bulk_group [scratch], [s], 16;"
               "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
               "@leads st.shared.b32 [s], 1;",
               "cp.async.bulk.wait_group.read 0;", textOf(Fault::UnfinishedAsyncWork));
}

TEST(Unfinished, OneTestOfAPhaseIsEnoughOnlyIfItMustBeOver) {
  expectNeeded(bulkLoad + phaseWait + "ld.shared.b32 r0, [s];", "@!p bra wait;",
               textOf(Fault::UnfinishedAsyncWork));
  expectNeeded("@leads mbarrier.init.shared.b64 [s], 64; bar.sync 0;"
               "mbarrier.arrive.shared.b64 _, [s]; ld.global.b32 c, [in]; bar.sync 1;"
               "mbarrier.test_wait.parity.shared.b64 p, [s], 0; @!p trap;",
               "bar.sync 1;", textOf(Fault::Trap));
}

TEST(Unfinished, ABlockOutlivesTheCopiesFromItsSharedMemory) {
  expectNeeded("@leads cp.async.bulk.global.shared::cta.bulk_group [scratch], [s], 16;"
               "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
               "cp.async.bulk.wait_group.read 0;", textOf(Fault::UnfinishedAsyncWork));
}

TEST(Unfinished, OneLaneCannotWaitForAnothersCopy) {
  std::string copy = "cp.async.ca.shared.global [a], [in], 4; @leads cp.async.wait_all;";
  EXPECT_EQ(faultOf(words + "@leads " + copy), "none");
  EXPECT_THAT(faultOf(words + copy), HasSubstr("only some of the lanes"));
}

TEST(Operands, AnMBarrierAndDataDoNotShareBytes) {
  std::string start = "@leads mbarrier.init.shared.b64 [s], 64; bar.sync 0;";
  expectNeeded(start +
                   "st.shared.b8 [s + 7 + 1], 0; bar.sync 0; mbarrier.arrive.shared.b64 _, [s];",
               "+ 1", textOf(Fault::IllegalOperand));
  expectNeeded("st.shared.b32 [s], 5; bar.sync 0; @leads mbarrier.init.shared.b64 [s + 8], 1;"
               "bar.sync 0; ld.shared.b32 a, [s]; setp.ne.u32 p, a, 5; @p trap;",
               "+ 8", textOf(Fault::Trap));
}

TEST(Operands, ThoseWhoMeetAgreeOnWhoTheyAre) {
  expectNeeded("shfl.sync.idx.b32 r0, t, 0, 31, -1;", "-", textOf(Fault::IllegalOperand));
  EXPECT_EQ(faultOf("setp.lt.u32 p, t, 32; selp.b32 a, 64, 96, p; bar.sync 1, a;"),
            textOf(Fault::IllegalOperand));
  EXPECT_THAT(faultOf("@leads bar.sync 0;"), HasSubstr("guard holds back"));
}

TEST(Operands, WhatIsUndefinedIsNotZero) {
  std::string check = "setp.ne.u32 p, c, 0; @p trap;";
  expectNeeded("mov.b32 c, 0;" + check, "mov.b32 c, 0;", textOf(Fault::Trap));
  expectNeeded(".local .b32 l; st.local.b32 [l], 0; ld.local.b32 c, [l];" + check,
               "st.local.b32 [l], 0;", textOf(Fault::Trap));
  std::string twenty = "setp.gt.u32 p, t, 19; @p exit;";
  EXPECT_EQ(faultOf(twenty + "shfl.sync.idx.b32 c, r0, 19, 31, -1;" + check), "none");
  EXPECT_EQ(faultOf(twenty + "shfl.sync.idx.b32 c, r0, 20, 31, -1;" + check), textOf(Fault::Trap));
}

TEST(Deadlocks, OfBarriersPhasesAndLocks) {
  expectNeeded("setp.lt.u32 p, t, 32; @p bar.arrive 1, 64; @!p bar.sync 1, 64;",
               "@p bar.arrive 1, 64;", textOf(Fault::Deadlock));
  expectNeeded(bulkLoad + phaseWait,
               "@leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 4096], 128 ;",
               textOf(Fault::Deadlock), {.threads = 64, .blocks = 1000});
  expectNeeded("@!leads bra done; lock: atom.global.cas.b32 a, [scratch], 0, 1;"
               "setp.ne.u32 p, a, 0; @p bra lock; st.volatile.global.b32 [scratch], 0; done:",
               "st.volatile.global.b32 [scratch], 0;", textOf(Fault::Deadlock), {.blocks = 3});
}

TEST(Deadlocks, LanesOfOneWarpMayWaitForEachOther) {
  expectNeeded("lock: atom.global.cas.b32 a, [scratch], 0, 1; setp.ne.u32 p, a, 0; @p bra lock;"
               "atom.global.exch.b32 a, [scratch], 0;",
               "atom.global.exch.b32 a, [scratch], 0;", textOf(Fault::Deadlock));
}

TEST(Deadlocks, AreNotMistakenForLongRunsOrEarlyExits) {
  EXPECT_EQ(faultOf("setp.lt.u32 p, t, 40; @p exit; bar.sync 0;"), "none");
  EXPECT_THAT(faultOf("again: add.u32 a, a, 1; bra again;"), HasSubstr("limit of 4194304"));
  EXPECT_EQ(faultOf("again: xor.b32 a, a, 1; bra again;"), textOf(Fault::Deadlock));
}

TEST(Traps, OnlyInLanesThatComeToThem) {
  expectNeeded("setp.eq.u32 p, t, 99; @p trap;", "@p", textOf(Fault::Trap));
  expectNeeded("setp.eq.u32 p, t, 99; @p call __assertfail, ();", "@p", textOf(Fault::Trap));
}

TEST(Races, CountOnlyTheRowThatWinsInAMatrixStore) {
  // All rows have one address, and each has other values.
  std::string store = "stmatrix.sync.aligned.m8n8.x1.shared.b16 [s], {a};";
  EXPECT_EQ(faultOf("mov.u32 a, %laneid;" + store), "none");
  EXPECT_EQ(faultOf("mov.u32 a, t;" + store), textOf(Fault::Race));
}

} // namespace
} // namespace tilecheck::emulator::ptx
