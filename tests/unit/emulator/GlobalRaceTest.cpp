// Races in global memory. What must be ordered, and by what, follows PTX's memory model.
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::ptx {
namespace {

using testing::HasSubstr;

const Shape threeBlocks{.threads = 64, .blocks = 3};

std::string race() { return textOf(Fault::GlobalRace); }

/// `d1` is the thread's own word of `scratch`, and `d2` that of a thread in the other warp.
const std::string words = "add.u32 c, t, 1; mad.wide.u32 d1, t, 4, scratch; xor.b32 b, t, 32;"
                          "mad.wide.u32 d2, b, 4, scratch;";

/// Each thread adds to its word, under a lock that the first thread takes and frees.
std::string locked(std::string_view take, std::string_view unlock) {
  return concat(words, "@!leads bra held; lock:", take, "setp.ne.u32 p, a, 0; @p bra lock;",
                "held: bar.sync 0; ld.global.b32 r0, [d1]; add.u32 r0, r0, 1;"
                "st.global.b32 [d1], r0; bar.sync 1; @!leads bra done;",
                unlock, "done:");
}
std::string take(std::string_view order) {
  return concat("atom.global", order, ".cas.b32 a, [scratch + 512], 0, 1;");
}
std::string give(std::string_view order) {
  return concat("atom.global", order, ".exch.b32 a, [scratch + 512], 0;");
}

TEST(GlobalRaces, ALockNeedsItsOrdersItsScopesAndItsBarriers) {
  std::string sound = locked(take(".acquire.gpu"), give(".release.sys"));
  for (const char *part : {".acquire", ".release", "bar.sync 0;", "bar.sync 1;"})
    expectNeeded(sound, part, race(), threeBlocks);
  EXPECT_EQ(faultOf(locked(take(".acquire.cta"), give(".release.gpu")), threeBlocks), race());
  EXPECT_EQ(faultOf(locked(take(".acquire.gpu"), give(".release.cluster")), threeBlocks), race());
  EXPECT_EQ(faultOf(locked("mov.b32 a, 0;", ""), threeBlocks), race());
}

TEST(GlobalRaces, AreFoundInAnInputThatIsPutBackAsItWas) {
  EXPECT_EQ(faultOf("ld.global.b32 r0, [in]; bar.sync 0; @!leads bra done; st.global.b32 [in], 7;"
                    "st.global.b32 [in], r0; done:",
                    threeBlocks),
            race());
}

TEST(GlobalRaces, ALockThatDoesNotWaitShowsOnceBlocksAreInterleaved) {
  Shape shape{.threads = 64, .blocks = 9, .interleavesBlocks = true};
  std::string body = locked(take(".acquire"), give(".release"));
  expectNeeded(body, "@p bra lock;", race(), shape);
  Result<Outcome> outcome = runBody(body, shape);
  ASSERT_TRUE(outcome);
  std::set<uint32_t> counts;
  for (size_t block = 0; block < shape.blocks; ++block)
    counts.insert(outcome->result(64 * block));
  EXPECT_THAT(counts, testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
}

TEST(GlobalRaces, APollThatGivesUpStillCountsAsItsFenceSays) {
  for (auto [fence, scope] : {std::pair{"fence.acq_rel.sys;", Scope::System},
                              {"fence.acq_rel.gpu;", Scope::Device},
                              {"fence.release.sys;", Scope::None}}) {
    Result<Outcome> outcome =
        runBody(concat("ld.relaxed.sys.global.b32 a, [scratch]; setp.ne.u32 p, a, 7; @p bra late;",
                       fence, "late:"));
    ASSERT_TRUE(outcome);
    ASSERT_EQ(outcome->summary.strongAccesses.size(), 1U);
    EXPECT_EQ(outcome->summary.strongAccesses.front().acquires, scope);
  }
}

TEST(GlobalRaces, FencesMakeRelaxedAccessesReleaseAndAcquire) {
  std::string store = "st.volatile.global.b32 [scratch + 512], 0;";
  auto fenced = [&](const std::string &after, const std::string &before) {
    return faultOf(locked(take("") + after, before + store), threeBlocks);
  };
  EXPECT_EQ(fenced("fence.acq_rel.gpu;", "membar.gl;"), "none");
  EXPECT_EQ(fenced("", "membar.gl;"), race());
  EXPECT_EQ(fenced("fence.sc.gpu;", ""), race());
  EXPECT_EQ(fenced("fence.acq_rel.cta;", "membar.gl;"), race());
  EXPECT_EQ(fenced("fence.acq_rel.gpu;", "membar.cta;"), race());
}

TEST(GlobalRaces, TheLastBlockToCountSeesAllBeforeIt) {
  std::string body =
      "@!leads bra done; mov.u32 c, %ctaid.x; mad.wide.u32 d1, c, 4, scratch;"
      "st.global.b32 [d1], 1; atom.global.release.add.u32 a, [scratch + 512], 1;"
      "setp.ne.u32 p, a, 39; @p bra done; ld.global.acquire.gpu.b32 a, [scratch + 512];"
      "ld.global.v2.b32 {r0, r1}, [scratch]; ld.global.b32 r2, [scratch + 100]; done:";
  expectNeeded(body, ".release", race(), {.blocks = 40});
  expectNeeded(body, "ld.global.acquire.gpu.b32 a, [scratch + 512];", race(), {.blocks = 40});
}

TEST(GlobalRaces, OrderPassesThroughAThirdBlock) {
  std::string body = "@!leads bra done; mov.u32 c, %ctaid.x; mad.wide.u32 d1, c, 4, scratch;"
                     "setp.eq.u32 p, c, 0; @p st.global.b32 [scratch + 512], 5; @p bra pass;"
                     "wait: ld.acquire.gpu.global.b32 a, [d1]; setp.eq.u32 q, a, 0; @q bra wait;"
                     "setp.eq.u32 q, c, 2; @q ld.global.b32 r0, [scratch + 512]; pass:"
                     "setp.eq.u32 q, c, 1; @!q fence.acq_rel.gpu; @q membar.gl;"
                     "st.relaxed.gpu.global.b32 [d1 + 4], 1; done:";
  expectNeeded(body, "@q membar.gl;", race(), threeBlocks);
}

TEST(GlobalRaces, AtomicsRaceOnlyOutsideTheirScope) {
  EXPECT_EQ(faultOf("red.global.gpu.add.u32 [scratch], 1;", threeBlocks), "none");
  EXPECT_EQ(faultOf("red.global.cta.add.u32 [scratch], 1;", twoWarps), "none");
  EXPECT_EQ(faultOf("red.global.cta.add.u32 [scratch], 1;", threeBlocks), race());
  expectNeeded("red.global.add.u32 [scratch], 1; ld.volatile.global.b32 r0, [scratch];",
               ".volatile", race(), {.threads = 1, .blocks = 2});
}

TEST(GlobalRaces, WarpsAndLanesNeedABarrier) {
  const char *write = "st.global.b32 [d1], c;";
  for (const char *second : {"ld.global.b32 r0, [d2];", "st.global.b32 [d2], c;"})
    expectNeeded(concat(words, write, "bar.sync 0;", second), "bar.sync 0;", race());
  expectNeeded(concat(words, "ld.global.b32 r0, [d2]; bar.sync 0;", write), "bar.sync 0;", race());
  expectNeeded(concat(words, write, "bar.sync 0; ld.global.b32 r0, [d1 + 4];"), "bar.sync 0;",
               race(), {});
}

TEST(GlobalRaces, EqualValuesDoNotRace) {
  EXPECT_EQ(
      faultOf(words + "st.global.b32 [d1], c; st.global.b32 [scratch + 512], 7;", threeBlocks),
      "none");
}

TEST(GlobalRaces, ThoseOfTheSourceExcuseOnlyTheirKindAndTheirBytes) {
  Shape shape = twoWarps;
  shape.isSourceRace = [](const Race &each) {
    return each.kind == Race::Kind::ReadThenWrite && each.offset < 4;
  };
  std::string update = "ld.global.b64 d0, [scratch]; add.u64 d0, d0, 1;";
  std::string store = "@leads st.global.b64 [scratch], d0;";
  EXPECT_EQ(faultOf(update + store, shape), "none");
  EXPECT_EQ(faultOf(update + "not.b64 d0, d0; xor.b64 d0, d0, 1;" + store, shape), race());
  expectNeeded(update + store + "bar.sync 0; ld.global.b32 r0, [scratch];", "bar.sync 0;", race(),
               shape);
  // The second warp could load what the first has stored, and add to that.
  expectNeeded(update + store, "@leads", race(), shape);
  // A load that comes first in the code may come late.
  EXPECT_EQ(faultOf("setp.lt.u32 p, t, 32; @p bra on; ld.global.b32 a, [in]; ld.global.b32 a, [in];"
                    "on:" +
                        update + store,
                    shape),
            "none");
}

TEST(GlobalRaces, ABulkStoreLastsUntilAWaitForItsWrites) {
  std::string store = "@!leads bra done; mov.u32 c, %ctaid.x; setp.ne.u32 p, c, 0; @p bra read;"
                      "cp.async.bulk.global.shared::cta.bulk_group [scratch], [s], 16;"
                      "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;";
  const char *wait = "cp.async.bulk.wait_group 0;";
  const char *load = "ld.global.b32 r0, [scratch]; done:";
  expectNeeded(concat(store, wait, "read:", load), wait, textOf(Fault::UnfinishedAsyncWork));
  expectNeeded(concat(store, wait, "red.release.gpu.global.add.u32 [scratch + 512], 1; exit; read:",
                      "ld.acquire.gpu.global.b32 a, [scratch + 512];", load),
               wait, textOf(Fault::UnfinishedAsyncWork), threeBlocks);
}

TEST(GlobalRaces, ACopyReadsItsSourceUntilItsWait) {
  expectNeeded(words + "mad.lo.u32 a, t, 4, s; cp.async.ca.shared.global [a], [d1], 4;"
                       "cp.async.wait_all; bar.sync 0; st.global.b32 [d2], c;",
               "cp.async.wait_all;", textOf(Fault::UnfinishedAsyncWork));
}

TEST(GlobalRaces, TheReportHasBothBlocksAndBothLines) {
  Result<Outcome> outcome =
      runBody("ld.global.b32 a, [scratch + 8];\nmov.u32 a, %ctaid.y; setp.eq.u32 p, x0, 16;\n"
              "@p st.global.b32 [scratch + 8], 1;",
              {.threads = 1, .blocks = 2});
  ASSERT_FALSE(outcome);
  EXPECT_THAT(outcome.failure().message,
              HasSubstr("block (1, 0, 0) writes byte 8 of scratch, which warp 0 of block (0, 0, 0) "
                        "reads"));
  ASSERT_EQ(outcome.failure().quotes.size(), 2);
  EXPECT_EQ(outcome.failure().quotes[0].line, outcome.failure().quotes[1].line + 2);
}

} // namespace
} // namespace tilecheck::emulator::ptx
