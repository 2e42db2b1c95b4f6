// Tensor memory, and the `tcgen05` instructions on it.
#include "support/FloatFormat.h"
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::ptx {
namespace {

const Shape block{.threads = 128, .sharedBytes = 16384, .target = "sm_100a"};
const std::string unfinished = textOf(Fault::UnfinishedAsyncWork);
const std::string illegal = textOf(Fault::IllegalOperand);
const std::string outside = textOf(Fault::OutOfBounds);

/// `c` is the address of 32 columns, and `b` that of the warp's lanes of them. `q` holds in the
/// first warp. An mbarrier lies at `s + 8200`.
const std::string allocate =
    "setp.lt.u32 q, t, 32;"
    "@q tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [s + 8192], 32;"
    "@leads mbarrier.init.shared.b64 [s + 8200], 1; bar.sync 0; ld.shared.b32 c, [s + 8192];"
    "and.b32 b, t, 96; mad.lo.u32 b, b, 65536, c;";
const std::string release = "@q tcgen05.dealloc.cta_group::1.sync.aligned.b32 c, 32;";
const std::string awaitLoads = "tcgen05.wait::ld.sync.aligned;";
const std::string awaitStores = "tcgen05.wait::st.sync.aligned;";
const std::string eight = "{r0, r1, r2, r3, r4, r5, r6, r7}";
const std::string load = "tcgen05.ld.sync.aligned.32x32b.x8.b32 " + eight + ", [b];";
/// Column n of lane m gets 16 m + n.
const std::string store =
    "tcgen05.st.sync.aligned.32x32b.x16.b32 [b], {x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11,"
    " x12, x13, x14, x15};";
const std::string commit =
    "@leads tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [s + 8200];";
const std::string await = "W: mbarrier.try_wait.parity.shared.b64 p, [s + 8200], 0; @!p bra W;";

std::string within(const std::string &body) {
  return allocate + body + awaitLoads + "bar.sync 1;" + release;
}

std::string replaced(std::string text, std::string_view part, std::string_view with) {
  return text.replace(text.find(part), part.size(), with);
}

TEST(TensorMemory, GivesEachShapeItsCells) {
  auto cellsOf = [](const std::string &shape, const std::string &rest, unsigned thread) {
    Result<Outcome> outcome =
        runBody(within(concat(store, awaitStores, "tcgen05.ld.sync.aligned.", shape,
                              ".b32 {r0, r1, r2, r3}, [b]", rest, ";")),
                block);
    std::string cells = outcome ? "" : outcome.failure().summary();
    for (unsigned index = 0; outcome && index < 4; ++index)
      cells += concat(outcome->result(thread, index) / 16, ":", outcome->result(thread, index) % 16,
                      " ");
    return cells;
  };
  // As CUTLASS's copy traits have them, for lane 23 of the second warp.
  EXPECT_EQ(cellsOf("32x32b.x4", "", 55), "55:0 55:1 55:2 55:3 ");
  EXPECT_EQ(cellsOf("16x64b.x4", "", 55), "45:1 45:3 45:5 45:7 ");
  EXPECT_EQ(cellsOf("16x128b.x2", "", 55), "37:3 45:3 37:7 45:7 ");
  EXPECT_EQ(cellsOf("16x256b.x1", "", 55), "37:6 37:7 45:6 45:7 ");
  EXPECT_EQ(cellsOf("16x32bx2.x4", ", 2", 55), "39:2 39:3 39:4 39:5 ");
  EXPECT_EQ(cellsOf("16x32bx2.x4", ", 8", 55), "39:8 39:9 39:10 39:11 ");
}

TEST(TensorMemory, UnpacksAtEvenColumnsOnly) {
  auto faultOf = [](const std::string &place) {
    Result<Outcome> outcome =
        runBody(within("tcgen05.st.sync.aligned.16x32bx2.x1.unpack::16b.b32 " + place + ", {t};" +
                       awaitStores),
                block);
    return outcome ? "none" : outcome.failure().summary();
  };
  EXPECT_EQ(faultOf("[b + 2], 2"), "none");
  EXPECT_NE(faultOf("[b + 2], 1").find("odd column"), std::string::npos);
  EXPECT_NE(faultOf("[b + 1], 2").find("odd column"), std::string::npos);
}

TEST(TensorMemory, PacksAndReduces) {
  Result<Outcome> outcome = runBody(
      within(store + awaitStores +
             "tcgen05.ld.sync.aligned.32x32b.x1.pack::16b.b32 {r0}, [b + 2];"
             "tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 {r1, r2}, {r3}, [b + 4];" +
             awaitLoads + "tcgen05.st.sync.aligned.32x32b.x1.unpack::16b.b32 [b], {0x00070009};" +
             awaitStores + "tcgen05.ld.sync.aligned.32x32b.x2.b32 {r4, r5}, [b];"),
      block);
  ASSERT_TRUE(outcome) << outcome.failure().summary();
  EXPECT_EQ(outcome->result(1, 0), 19 << 16 | 18);
  EXPECT_EQ(outcome->result(1, 3), 21);
  EXPECT_EQ(outcome->result(1, 4), 9);
  EXPECT_EQ(outcome->result(1, 5), 7);
}

TEST(TensorMemory, TakesTheSameStoreFromTwoWarpsThoughItsHalvesOverlap) {
  Shape twoGroups = block;
  twoGroups.threads = 256;
  auto storing = [](std::string_view value) {
    return within(
        concat("tcgen05.st.sync.aligned.16x32bx2.x1.b32 [b], 0, {", value, "};", awaitStores));
  };
  EXPECT_EQ(faultOf(storing("%laneid"), twoGroups), "none");
  EXPECT_EQ(faultOf(storing("t"), twoGroups), unfinished);
}

TEST(TensorMemory, NeedsItsWaits) {
  expectNeeded(within(store + awaitStores + load), awaitStores, unfinished, block);
  expectNeeded(within(load + awaitLoads + store + awaitStores), awaitLoads, unfinished, block);
  expectNeeded(within(load), awaitLoads, unfinished, block);
  // The first warp frees the columns before the others have read them.
  expectNeeded(within(load), "bar.sync 1;", outside, block);
}

TEST(TensorMemory, LivesFromItsAllocationUntilItIsFreed) {
  expectNeeded(within(load), release, illegal, block);
  EXPECT_EQ(faultOf(within("") + "bar.sync 0;" + load, block), outside);
  EXPECT_EQ(faultOf(within("") + release, block), illegal);
  EXPECT_EQ(faultOf(within(replaced(load, "[b]", "[b + 24]")), block), "none");
  EXPECT_EQ(faultOf(within(replaced(load, "[b]", "[b + 25]")), block), outside);
  EXPECT_EQ(faultOf(within(replaced(load, "[b]", "[c]")), block), outside);
  EXPECT_EQ(faultOf(replaced(within(""), "8192], 32", "8192], 48"), block), illegal);
  EXPECT_EQ(
      faultOf("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" + within(""), block),
      illegal);
  EXPECT_EQ(faultOf(within(replaced(allocate, "8192], 32", "8192], 512")), block),
            textOf(Fault::Deadlock));
}

/// A is 128 by 8 and lies at `s`. Row m has m + 1 at place m % 8 along K. B is 8 by 8 and lies at
/// `s + 4096`. It has k + 8 n. Both are tf32 with no swizzle, and `d1` and `d2` describe them.
const std::string factors =
    "shr.u32 a, t, 3; and.b32 r0, t, 7; mad.lo.u32 a, a, 256, s; mad.lo.u32 a, r0, 16, a;"
    "st.shared.v4.b32 [a], {0, 0, 0, 0}; st.shared.v4.b32 [a + 128], {0, 0, 0, 0};"
    "shr.u32 r1, r0, 2; and.b32 r2, r0, 3; mad.lo.u32 r1, r1, 32, r2; mad.lo.u32 a, r1, 4, a;"
    "add.u32 r2, t, 1; cvt.rn.f32.u32 r2, r2; st.shared.b32 [a], r2;"
    "shr.u32 a, t, 3; mad.lo.u32 a, a, 16, s; mad.lo.u32 a, r1, 4, a; cvt.rn.f32.u32 r2, t;"
    "setp.lt.u32 p, t, 64; @p st.shared.b32 [a + 4096], r2;"
    "shr.u32 a, s, 4; and.b32 a, a, 0x3fff; cvt.u64.u32 d1, a; or.b64 d1, d1, 0x401000080000;"
    "add.u64 d2, d1, 256; fence.proxy.async; bar.sync 2;";

constexpr uint32_t describe(unsigned m, unsigned n) { return m / 16 << 24 | n / 8 << 17 | 0x910; }

std::string multiply(uint32_t descriptor = describe(128, 8), std::string_view left = "d1",
                     int accumulates = 0) {
  return concat("@leads tcgen05.mma.cta_group::1.kind::tf32 [c], ", left, ", d2, ", descriptor,
                ", ", accumulates, ";");
}

/// Of `times` products, at row m and column n.
uint64_t productAt(unsigned m, unsigned n, unsigned times = 1) {
  return encodeFloat(times * (m + 1) * (m % 8 + 8 * n), Scalar::F32);
}

TEST(TensorCores, PutEachRowInItsLane) {
  std::string copy = "@leads tcgen05.cp.cta_group::1.128x256b [c + 16], d1;";
  Result<Outcome> full =
      runBody(within(factors + multiply() + copy + multiply(describe(128, 8), "[c + 16]", 1) +
                     commit + await + load),
              block);
  Result<Outcome> half =
      runBody(within(factors + multiply(describe(64, 8)) + commit + await + load), block);
  ASSERT_TRUE(full && half) << (full ? half : full).failure().summary();
  for (unsigned m = 0; m < 128; ++m)
    for (unsigned n = 0; n < 8; ++n) {
      EXPECT_EQ(full->result(m, n), productAt(m, n, 2));
      EXPECT_TRUE(m >= 64 || half->result(m / 16 * 32 + m % 16, n) == productAt(m, n));
    }
}

TEST(TensorCores, NeedTheirCommitTheirWaitAndTheirFence) {
  std::string body = within(factors + multiply() + commit + await + load);
  expectNeeded(body, await, unfinished, block);
  expectNeeded(body, commit, textOf(Fault::Deadlock), block);
  expectNeeded(body, "fence.proxy.async;", textOf(Fault::MissingFence), block);
  EXPECT_EQ(faultOf(within(factors + commit + multiply() + await + load), block), unfinished);
  EXPECT_EQ(
      faultOf(within(factors + multiply() + commit + "bar.sync 0; st.shared.b32 [s], 5;" + await),
              block),
      unfinished);
  expectNeeded(within(store + awaitStores + factors + multiply() + commit + await), awaitStores,
               unfinished, block);
}

TEST(TensorCores, NeedAWaitForEachPhase) {
  std::string second = replaced(replaced(replaced(await, "], 0", "], 1"), "W:", "V:"), "W;", "V;");
  std::string first = factors + multiply() + commit;
  std::string rest = multiply() + commit + second + load;
  EXPECT_EQ(faultOf(within(first + await + "bar.sync 3;" + rest), block), "none");
  // A wait for the second phase passes at once while the first goes on.
  EXPECT_EQ(faultOf(within(first + rest), block), unfinished);
  // A slow warp would find both phases over, and wait for a third.
  EXPECT_NE(faultOf(within(first + await + rest), block), "none");
}

TEST(TensorCores, UseTheirMBarrierUntilTheyEnd) {
  std::string elsewhere = replaced(commit, "8200", "8208");
  std::string start = "@leads mbarrier.init.shared.b64 [s + 8208], 1;" + factors + multiply();
  std::string end = "@leads mbarrier.inval.shared.b64 [s + 8208];";
  EXPECT_EQ(faultOf(within(start + elsewhere + commit + await + end), block), "none");
  EXPECT_EQ(faultOf(within(start + elsewhere + commit + end + await), block), unfinished);
}

TEST(TensorCores, KeepTheirAccumulatorApartFromA) {
  auto faultWith = [](unsigned n) {
    return faultOf(within(factors + "@leads tcgen05.cp.cta_group::1.128x256b [c + 8], d1;" +
                          multiply(describe(128, n), "[c + 8]") + commit + await),
                   block);
  };
  EXPECT_EQ(faultWith(8), "none");
  EXPECT_EQ(faultWith(16), textOf(Fault::Race));
}

TEST(TensorCores, RunTheWorkOfTwoWarpsInTheOrderOfItsStarts) {
  std::string other = replaced(multiply() + commit, "@leads", "setp.eq.u32 leads, t, 32; @leads");
  expectNeeded(within(factors + multiply() + "bar.sync 3;" + other + await + load), "bar.sync 3;",
               unfinished, block);
}

TEST(TensorCores, RefuseWhatTheManualDoesNotAllow) {
  auto faultWith = [](const std::string &product) {
    return faultOf(within(factors + product + commit + await), block);
  };
  for (uint32_t descriptor : {describe(32, 8), describe(256, 8), describe(128, 0),
                              describe(128, 8) | 1 << 6, describe(128, 8) ^ 1 << 7})
    EXPECT_EQ(faultWith(multiply(descriptor)), illegal) << descriptor;
  EXPECT_EQ(faultWith("xor.b64 d1, d1, 0x800000000000;" + multiply()), illegal);
  auto collecting = [](const std::string &use, std::string_view left = "d1") {
    return replaced(multiply(describe(128, 8), left), "tf32", "tf32.collector::a::" + use);
  };
  EXPECT_EQ(faultWith(collecting("fill") + collecting("use") + collecting("lastuse")), "none");
  EXPECT_EQ(faultWith(collecting("fill") + collecting("lastuse") + collecting("use")), illegal);
  EXPECT_EQ(faultWith(collecting("fill") + collecting("use", "d2")), illegal);
  EXPECT_EQ(faultWith(multiply(describe(128, 40))), outside);
  EXPECT_EQ(faultWith(multiply(describe(64, 8), "[c + 0x100010]")), textOf(Fault::Misaligned));
}

TEST(TensorCores, ShareAProductInAPairOfBlocks) {
  Shape pair = block;
  pair.blocks = pair.cluster = 2;
  std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
  auto bodyFor = [&](unsigned m) {
    std::string body =
        within(factors + meet + "mov.u32 a, %cluster_ctarank; setp.eq.and.u32 leads, a, 0, leads;" +
               multiply(describe(m, 16)) +
               replaced(commit, ".b64 [s + 8200]", ".multicast::cluster.b64 [s + 8200], 3") +
               await + replaced(load, "[b]", m == 256 ? "[b + 8]" : "[b]"));
    while (body.find("group::1") != std::string::npos)
      body = replaced(body, "group::1", "group::2");
    return body;
  };
  // Both blocks have the same factors, so the second half of the columns repeats the first.
  for (unsigned m : {128, 256}) {
    Result<Outcome> outcome = runBody(bodyFor(m), pair);
    ASSERT_TRUE(outcome) << outcome.failure().summary();
    for (unsigned thread = 0; thread < 256; ++thread)
      EXPECT_EQ(outcome->result(thread, 3), productAt(thread % (m / 2), 3));
  }
  EXPECT_NE(faultOf(replaced(bodyFor(256), meet, ""), pair), "none");
  EXPECT_EQ(faultOf(bodyFor(256), block), illegal);
}

} // namespace
} // namespace tilecheck::emulator::ptx
