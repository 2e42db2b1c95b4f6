// What orders the blocks of a cluster. HardwareTest.cpp has the values of their instructions.
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::ptx {
namespace {

const Shape pair{.threads = 64, .blocks = 4, .cluster = 2};
const std::string race = textOf(Fault::Race);
const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
/// The same, spelled otherwise so that a test can cut it out.
const std::string needed = "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;";
/// `b` is a thread's word of shared memory and `c` the same in the other block. `q` holds in the
/// first block.
const std::string places = "mad.lo.u32 b, t, 4, s; xor.b32 c, b, 0x1000000;"
                           "mov.u32 r7, %cluster_ctarank; setp.eq.u32 q, r7, 0;";
const std::string publish = places + "st.shared.b32 [b], x0;";
const std::string fetch = "ld.shared::cluster.b32 r0, [c];";

std::string waitFor(std::string_view label) {
  return concat(label, ": mbarrier.try_wait.parity.shared.b64 p, [s + 4096], 0; @!p bra ", label,
                ";");
}

TEST(Clusters, NeedTheirBarrierAroundAnAccessToAnotherBlock) {
  expectNeeded(publish + "bar.sync 0;" + needed + fetch + meet, needed, race, pair);
  expectNeeded(publish + meet + fetch + needed + "st.shared.b32 [b], x1;" + meet, needed, race,
               pair);
  // Only the block that is read has to stay.
  expectNeeded(publish + meet + fetch + needed, needed, race, pair);
}

TEST(Clusters, OrderNothingBetweenAnArrivalAndItsWait) {
  EXPECT_EQ(faultOf(places +
                        "barrier.cluster.arrive; st.shared.b32 [b], x0; barrier.cluster.wait;" +
                        fetch + meet,
                    pair),
            race);
}

TEST(Clusters, NeedAFenceBeforeARelaxedArrival) {
  std::string relaxed = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
  auto sendWith = [&](std::string_view fence) {
    return concat(places, meet, "st.shared::cluster.b32 [c], x0;", fence, relaxed,
                  "ld.shared.b32 r0, [b];", meet);
  };
  expectNeeded(sendWith("fence.acq_rel.cluster;"), "fence.acq_rel.cluster;", race, pair);
  EXPECT_EQ(faultOf(sendWith("fence.acq_rel.cta;"), pair), race);
  // A block's own shared memory needs none.
  expectNeeded(publish + relaxed + fetch + meet, relaxed, race, pair);
}

TEST(Clusters, WaitOnlyForWarpsThatHaveNotExited) {
  EXPECT_EQ(faultOf(places + "@q ret;" + meet + meet, pair), "none");
  EXPECT_EQ(faultOf("barrier.cluster.wait;", pair), textOf(Fault::Deadlock));
  EXPECT_EQ(faultOf("barrier.cluster.arrive; barrier.cluster.arrive;", pair),
            textOf(Fault::IllegalOperand));
}

TEST(Clusters, ReachOnlyTheirOwnBlocks) {
  std::string outside = textOf(Fault::OutOfBounds);
  EXPECT_EQ(faultOf(publish + meet + "mapa.shared::cluster.u32 c, b, 2;" + fetch + meet, pair),
            outside);
  expectNeeded(publish + meet + fetch + meet, "::cluster", outside, pair);
}

TEST(Clusters, SignalEachOtherThroughMBarriers) {
  std::string start = places + "@leads mbarrier.init.shared.b64 [s + 4096], 64;";
  std::string relaxed = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
  std::string arrive =
      "xor.b32 a, s, 0x1000000; mbarrier.arrive.shared::cluster.b64 _, [a + 4096];";
  std::string body = start + relaxed + "st.shared::cluster.b32 [c], x0;" + arrive + waitFor("W") +
                     "ld.shared.b32 r0, [b];" + meet;
  expectNeeded(body, waitFor("W"), race, pair);
  EXPECT_NE(faultOf(start + "bar.sync 0;" + arrive + waitFor("W") + meet, pair), "none");
  body.insert(body.find(".shared::cluster.b64"), ".relaxed.cluster");
  EXPECT_EQ(faultOf(body, pair), race);
}

TEST(Clusters, WaitForAMulticastInEachBlock) {
  auto multicast = [](int mask) {
    return concat(places, "@leads mbarrier.init.shared.b64 [s + 4096], 1;", needed,
                  "@leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 4096], 256;"
                  "and.pred q, q, leads; @q cp.async.bulk.shared::cluster.global"
                  ".mbarrier::complete_tx::bytes.multicast::cluster [s], [in], 256, [s + 4096], ",
                  mask, ";", waitFor("W"), "ld.shared.b32 r0, [b];");
  };
  EXPECT_EQ(runBody(multicast(3), pair)->result(64 + 5), 5);
  EXPECT_NE(faultOf(multicast(3).erase(multicast(3).find(needed), needed.size()), pair), "none");
  expectNeeded(multicast(3), waitFor("W"), textOf(Fault::UnfinishedAsyncWork), pair);
  EXPECT_EQ(faultOf(multicast(1), pair), textOf(Fault::Deadlock));
  EXPECT_EQ(faultOf(multicast(7), pair), textOf(Fault::IllegalOperand));
}

TEST(Clusters, HaveTheirOwnScope) {
  Shape one{.threads = 32, .blocks = 2, .cluster = 2};
  std::string globalRace = textOf(Fault::GlobalRace);
  EXPECT_EQ(faultOf("red.cluster.global.add.u32 [scratch], 1;", one), "none");
  EXPECT_EQ(faultOf("red.cta.global.add.u32 [scratch], 1;", one), globalRace);
  EXPECT_EQ(faultOf("red.cluster.global.add.u32 [scratch], 1;", pair), globalRace);

  auto handOver = [](std::string_view release, std::string_view acquire) {
    return concat(places, "@!q bra W; st.global.b32 [scratch + 4], 7; st.release.", release,
                  ".global.b32 [scratch], 1; ret; W: ld.acquire.", acquire,
                  ".global.b32 a, [scratch]; setp.eq.u32 p, a, 0; @p bra W;"
                  "ld.global.b32 r0, [scratch + 4];");
  };
  for (auto [release, acquire] :
       {std::pair{"cluster", "cluster"}, {"gpu", "cluster"}, {"cluster", "gpu"}})
    EXPECT_EQ(faultOf(handOver(release, acquire), one), "none") << release << acquire;
  for (auto [release, acquire] : {std::pair{"cta", "gpu"}, {"gpu", "cta"}})
    EXPECT_EQ(faultOf(handOver(release, acquire), one), globalRace) << release << acquire;

  std::string store = places + "@q st.global.b32 [scratch], 7; bar.sync 0;";
  expectNeeded(store + needed + "ld.global.b32 r0, [scratch];", needed, globalRace, one);
}

} // namespace
} // namespace tilecheck::emulator::ptx
