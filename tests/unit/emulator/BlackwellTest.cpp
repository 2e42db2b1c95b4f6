// The instructions that Blackwell adds, beside those on tensor memory.
#include "support/FloatFormat.h"
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Shape warp{.target = "sm_100a"};

Outcome run(const std::string &body, const Shape &shape = warp) {
  Result<Outcome> outcome = runBody(body, shape);
  EXPECT_TRUE(outcome) << outcome.failure().summary();
  return outcome ? *outcome : Outcome{.words = std::vector<uint32_t>(1024)};
}

uint64_t f32(double value) { return encodeFloat(value, Scalar::F32); }

TEST(Blackwell, HasMoreArithmetic) {
  Outcome outcome = run("cvt.rn.f32.u32 a, t; sub.f32 a, a, 20.0;"
                        "redux.sync.max.f32 r0, a, -1; redux.sync.max.abs.f32 r1, a, -1;"
                        "selp.b32 b, 0x7fc00000, a, leads; redux.sync.min.f32 r2, b, -1;"
                        "redux.sync.min.NaN.f32 r3, b, -1; max.abs.f32 r4, 3.0, a, 5.0;"
                        "mov.b16 h0, 0x3e00; fma.rn.f32.f16 r5, h0, h0, a;"
                        "mov.b64 d0, {a, r0}; mul.f32x2 d0, d0, d0; mov.b64 {r6, r7}, d0;");
  EXPECT_THAT(std::span(outcome.words).first(8),
              ElementsAre(f32(11), f32(20), f32(-19), 0x7fffffff, f32(20), f32(-17.75), f32(400),
                          f32(121)));
  EXPECT_THAT(faultOf("redux.sync.max.f32 r0, a, -1;"), HasSubstr("sm_90 does not have it"));
}

TEST(Blackwell, TransposesMatricesOfBytes) {
  // Byte i of shared memory gets i.
  std::string fill = "mad.lo.u32 a, t, 0x08080808, 0x03020100; add.u32 b, a, 0x04040404;"
                     "mad.lo.u32 c, t, 8, s; st.shared.v2.b32 [c], {a, b}; bar.sync 0;"
                     "mad.lo.u32 c, t, 16, s;";
  Outcome outcome =
      run(fill + "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {r0, r1}, [c]; bar.sync 0;"
                 "stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [c], {a}; bar.sync 0;"
                 "ld.shared.v4.b32 {r2, r3, r4, r5}, [s + 48];");
  // Lane 6 has bytes 1 and 9 of the rows 8 to 11.
  EXPECT_EQ(outcome.result(6, 0), 0xb1a19181);
  EXPECT_EQ(outcome.result(6, 1), 0xb9a99989);
  // Row 3 has byte 1 of the lanes 1, 5, ... 29, and then their byte 3.
  EXPECT_EQ(outcome.result(0, 2), 0x69492909);
  EXPECT_EQ(outcome.result(0, 4), 0x6b4b2b0b);
}

TEST(Blackwell, GathersAndScattersRows) {
  // The tensor has 8 rows of 16 words, and the box one row of 8.
  auto describe = [](std::string_view base) {
    std::string text = "st.shared.v4.b32 [c], {0, 0, 0, 0}; bar.sync 0;";
    for (const std::string &field : {concat("global_address.shared::cta.b1024.b64 [s], ", base),
                                     concat("rank.shared::cta.b1024.b32 [s], 1"),
                                     concat("elemtype.shared::cta.b1024.b32 [s], 2"),
                                     concat("global_stride.shared::cta.b1024.b64 [s], 0, 64")})
      text += concat("@leads tensormap.replace.tile.", field, ";");
    for (auto [field, values] : {std::pair{"box_dim", "0, 8"},
                                 {"box_dim", "1, 1"},
                                 {"global_dim", "0, 16"},
                                 {"global_dim", "1, 8"},
                                 {"element_stride", "0, 1"},
                                 {"element_stride", "1, 1"}})
      text += concat("@leads tensormap.replace.tile.", field, ".shared::cta.b1024.b32 [s], ",
                     values, ";");
    return text +
           "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
           " [scratch + 512], [s], 128; fence.proxy.tensormap::generic.acquire.gpu [scratch + "
           "512], 128;";
  };
  Outcome outcome = run(
      "mad.lo.u32 c, t, 16, s; mad.lo.u32 b, t, 4, s; @leads mbarrier.init.shared.b64 [s + 4096], "
      "1;" +
      describe("in") +
      "@leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 4096], 128;"
      "@leads cp.async.bulk.tensor.2d.tile::gather4.shared::cta.global.mbarrier::complete_tx::bytes"
      " [s + 1024], [scratch + 512, {4, 5, -1, 0, 7}], [s + 4096];"
      "W: mbarrier.try_wait.parity.shared.b64 p, [s + 4096], 0; @!p bra W; ld.shared.b32 r0, [b + "
      "1024];" +
      describe("scratch") +
      "@leads cp.async.bulk.tensor.2d.tile::scatter4.global.shared::cta.bulk_group"
      " [scratch + 512, {8, 2, 3, 8, 1}], [s + 1024]; cp.async.bulk.commit_group; "
      "cp.async.bulk.wait_group 0;");
  std::array<uint32_t, 4> firsts{84, 0, 4, 116};
  for (unsigned lane = 0; lane < 32; ++lane)
    EXPECT_EQ(outcome.result(lane), lane / 8 == 1 ? 0 : firsts[lane / 8] + lane % 8);
  ASSERT_FALSE(outcome.scratch.empty());
  EXPECT_EQ(outcome.scratch[2 * 64 + 32], std::byte{84});
  EXPECT_EQ(outcome.scratch[1 * 64 + 36], std::byte{117});
}

TEST(Blackwell, DoesTheWorkOfEachClusterOnceWithLaunchControl) {
  std::string wait = "W: mbarrier.try_wait.parity.shared.b64 p, [s + 16], b; @!p bra W;";
  std::string body =
      "{ .reg .b128 answer; mov.u32 a, %ctaid.x; mov.u32 b, 0;"
      "@leads mbarrier.init.shared.b64 [s + 16], 1; bar.sync 0;"
      "NEXT: mad.wide.u32 d0, a, 4, scratch; @leads red.global.add.u32 [d0], 1;"
      "@leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 16], 16;"
      "@leads clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 "
      "[s], [s + 16];" +
      wait +
      "xor.b32 b, b, 1; ld.shared.v2.b64 {d1, d2}, [s]; mov.b128 answer, {d1, d2};"
      "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 q, answer;"
      "clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 a, answer;"
      "fence.proxy.async; bar.sync 0; add.u32 r0, r0, 1; @q bra NEXT; }";
  Shape seven{.blocks = 7, .target = "sm_100a"};
  Outcome outcome = run(body, seven);
  ASSERT_FALSE(outcome.scratch.empty());
  for (unsigned block = 0; block < 8; ++block)
    EXPECT_EQ(outcome.scratch[4 * block], block < 7 ? std::byte{1} : std::byte{0});
  EXPECT_GT(outcome.result(0), 1);
  expectNeeded(body, wait, textOf(Fault::UnfinishedAsyncWork), seven);
  body.replace(body.find("@q bra"), 2, "mov.u32 a, 0; setp.lt.u32 q, r0, 5; @q");
  EXPECT_EQ(faultOf(body, seven), textOf(Fault::IllegalOperand));
}

TEST(Blackwell, ScalesTheProductOfAWarp) {
  // All factors are 1. Lane l offers the scales 2^l in byte 1, and 2^(l + 1) above it.
  std::string start = "mad.lo.u32 c, t, 0x01010100, 0x80807f00;";
  auto product = [&](std::string_view form, uint32_t ones, std::string_view selectors) {
    return run(concat(start, "mov.b32 a, ", ones, "; mma.sync.aligned.", form,
                      ".ue8m0 {r0, r1, r2, r3}, {a, a, a, a}, {a, a}, {r4, r4, r4, r4}, ",
                      selectors, ";"),
               {.target = "sm_120a"});
  };
  // Lane 5 has the rows 1 and 9, and the columns 2 and 3.
  Outcome fp8 =
      product("m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32",
              0x38383838, "c, {1, 1}, c, {1, 3}");
  EXPECT_THAT(std::span(fp8.words).subspan(8 * 5, 4),
              ElementsAre(f32(32 * 0x1p6 * 0x1p11), f32(32 * 0x1p6 * 0x1p15),
                          f32(32 * 0x1p7 * 0x1p11), f32(32 * 0x1p7 * 0x1p15)));
  Outcome fp4 =
      product("m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32",
              0x22222222, "c, {2, 0}, c, {2, 0}");
  EXPECT_EQ(fp4.result(5, 0), f32(64 * 0x1p5 * 0x1p9));
}

} // namespace
} // namespace tilecheck::emulator::ptx
