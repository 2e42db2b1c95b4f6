// The fences between proxies, and those around the registers of a `wgmma`.
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::ptx {
namespace {

std::string missing() { return textOf(Fault::MissingFence); }

const std::string own = "mad.lo.u32 a, t, 4, s; bfe.u32 b, s, 4, 14; cvt.u64.u32 d0, b;";
const std::string store = "st.shared.b32 [a], t;";
const std::string proxyFence = "fence.proxy.async.shared::cta;";
const std::string barrier = "bar.sync 0;";
const std::string fence = "wgmma.fence.sync.aligned;";
const std::string product = "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {r0, r1, r2, r3},"
                            "{x0, x1, x2, x3}, d0, 1, 1, 1; wgmma.commit_group.sync.aligned;";
const std::string await = "wgmma.wait_group.sync.aligned 0;";

TEST(ProxyFences, StandBetweenAStoreAndAnAsynchronousRead) {
  std::string copy = "@leads cp.async.bulk.global.shared::cta.bulk_group [scratch], [s], 512;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;";
  for (const std::string &read : {concat(fence, product, await), copy}) {
    expectNeeded(concat(own, store, proxyFence, barrier, read), proxyFence, missing(), warpGroup);
    expectNeeded(concat(own, store, barrier, proxyFence, read), proxyFence, missing(), warpGroup);
    EXPECT_EQ(faultOf(concat(own, proxyFence, store, barrier, read), warpGroup), missing());
    EXPECT_EQ(faultOf(concat(own, store, "fence.proxy.async.global;", barrier, read), warpGroup),
              missing());
  }
  EXPECT_EQ(faultOf(concat(own, store, "@leads ", proxyFence, barrier, copy), warpGroup),
            missing());
}

TEST(ProxyFences, StandBetweenALoadAndAnAsynchronousWrite) {
  expectNeeded(concat(own, "@leads mbarrier.init.shared.b64 [s + 4096], 1; ld.shared.b32 r0, [a];",
                      proxyFence, barrier,
                      "@leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 4096], 128;"
                      "@leads cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
                      "[s], [in], 128, [s + 4096];"),
               proxyFence, missing());
}

// The pipelined products of Triton 3.6 have none there, and Hopper computes them right.
TEST(ProxyFences, AreNotNeededAfterALanesCopy) {
  EXPECT_EQ(faultOf(concat(own, "cp.async.ca.shared.global [a], [in], 4; cp.async.wait_all;",
                           barrier, fence, product, await),
                    warpGroup),
            "none");
}

TEST(TensorMapFences, EachMapIsReleasedAndAcquired) {
  std::string make = "mad.lo.u32 a, t, 4, s; st.shared.b32 [a], 0; bar.warp.sync -1;";
  for (const char *field :
       {"global_address.shared::cta.b1024.b64 [s], in", "box_dim.shared::cta.b1024.b32 [s], 0, 16",
        "global_dim.shared::cta.b1024.b32 [s], 0, 16",
        "element_stride.shared::cta.b1024.b32 [s], 0, 1"})
    make += concat("@leads tensormap.replace.tile.", field, ";");
  auto publish = [](int offset) {
    return concat("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync."
                  "aligned [scratch + ",
                  offset, "], [s], 128;");
  };
  auto acquire = [](int offset) {
    return concat("fence.proxy.tensormap::generic.acquire.gpu [scratch + ", offset, "], 128;");
  };
  std::string use = "@leads cp.async.bulk.tensor.1d.global.shared::cta.bulk_group"
                    "[scratch, {r0}], [s + 1024];"
                    "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
  expectNeeded(concat(make, publish(0), acquire(0), publish(128), acquire(128), use), acquire(0),
               missing(), {});
  EXPECT_EQ(faultOf(concat(make, acquire(0), publish(0), use), {}), missing());
  const char *release = "fence.proxy.tensormap::generic.release.gpu;";
  expectNeeded(concat(make, "bar.warp.sync -1; ld.shared.b32 b, [a];",
                      "mad.wide.u32 d1, t, 4, scratch; st.global.b32 [d1], b;", release, acquire(0),
                      use),
               release, missing(), {});
}

TEST(ProductFences, ComeFirstAndAfterOtherUsesOfTheRegisters) {
  std::string first = concat(own, fence, product, await);
  expectNeeded(first, fence, missing(), warpGroup);
  const char *again = "wgmma.fence.sync.aligned ;";
  for (const char *use : {"add.f32 r1, r1, r1;", "add.f32 c, r1, r1;", "mov.b32 x2, 0;"})
    expectNeeded(concat(first, use, again, product, await), again, missing(), warpGroup);
  EXPECT_EQ(faultOf(concat(first, "add.u32 c, t, t;", product, await), warpGroup), "none");
}

TEST(ProductRegisters, AreNotOverwrittenBeforeTheWait) {
  for (const char *overwrite : {"mov.b32 x1, 0;", "ld.global.b32 x3, [in];", "mov.b32 r2, 0;"})
    expectNeeded(concat(own, fence, product, await, overwrite, await), await,
                 textOf(Fault::UnfinishedAsyncWork), warpGroup);
  EXPECT_EQ(faultOf(concat(own, fence, product, "add.u32 c, x1, x1;", await), warpGroup), "none");
}

} // namespace
} // namespace tilecheck::emulator::ptx
