// What the memory instructions move, by the manuals' rules for addresses and ranges.
#include "support/Text.h"
#include "tests/unit/amdgcn/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::amdgcn {
namespace {

template <typename ValueAt>
Words wordsOf(size_t count, ValueAt valueAt) {
  Words words(count);
  for (uint32_t index = 0; index < count; ++index)
    words[index] = valueAt(index);
  return words;
}

/// Word `i` is `i + 1000`.
const Words counting = wordsOf(256, [](uint32_t index) { return index + 1000; });

/// What `body` leaves in v2. It starts with four times the lane in v1.
Words resultOf(const std::string &body, const Shape &shape = {}, const Words &input = counting) {
  Result<Outcome> outcome =
      runBody(concat("v_lshlrev_b32 v1, 2, v0\n", body,
                     "\ns_waitcnt vmcnt(0) lgkmcnt(0)\nglobal_store_dword v1, v2, s[6:7]"),
              {input, Words(64)}, shape);
  EXPECT_EQ(faultOf(outcome), "none");
  return outcome ? outcome->buffers[1] : Words();
}

/// In s[20:23], for the first buffer.
std::string resourceOf(uint32_t bytes) {
  return concat("s_mov_b64 s[20:21], s[4:5]\ns_mov_b32 s22, ", bytes, "\ns_mov_b32 s23, 0x27000\n");
}

TEST(Buffers, ALanePastTheEndReadsZeroAndTheScalarOffsetIsNotChecked) {
  EXPECT_EQ(resultOf(resourceOf(48) + "buffer_load_dword v2, v1, s[20:23], 16 offen offset:8"),
            wordsOf(64, [](uint32_t lane) { return lane < 10 ? lane + 1006 : 0; }));
}

TEST(Buffers, TheRangeIsCheckedWordByWord) {
  EXPECT_EQ(resultOf(resourceOf(48) + "buffer_load_dwordx4 v[2:5], v1, s[20:23], 0 offen"),
            wordsOf(64, [](uint32_t lane) { return lane < 12 ? lane + 1000 : 0; }));
}

TEST(Buffers, AResourceWithNoFormatIsNotBound) {
  EXPECT_EQ(
      resultOf(resourceOf(256) + "s_mov_b32 s23, 0\nbuffer_load_dword v2, v1, s[20:23], 0 offen"),
      Words(64, 0));
}

TEST(Buffers, AStoreOrAnAtomicPastTheEndIsDropped) {
  std::string readBack = " v0, v1, s[20:23], 0 offen\nglobal_load_dword v2, v1, s[4:5]";
  EXPECT_EQ(resultOf(resourceOf(16) + "buffer_store_dword" + readBack),
            wordsOf(64, [](uint32_t lane) { return lane < 4 ? lane : lane + 1000; }));
  EXPECT_EQ(resultOf(resourceOf(16) + "buffer_atomic_add" + readBack),
            wordsOf(64, [](uint32_t lane) { return (lane < 4 ? 2 * lane : lane) + 1000; }));
}

TEST(Global, NarrowLoadsExtendAndThreeWordsAreLoaded) {
  Words input(256, 0x7f80fe01);
  EXPECT_EQ(resultOf("global_load_sbyte v2, v1, s[4:5] offset:1", {}, input), Words(64, -2));
  EXPECT_EQ(resultOf("global_load_ushort v2, v1, s[4:5] offset:1", {}, input), Words(64, 0x80fe));
  EXPECT_EQ(
      resultOf("global_load_dwordx3 v[4:6], v1, s[4:5]\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v6"),
      wordsOf(64, [](uint32_t lane) { return lane + 1002; }));
}

TEST(Global, AnInactiveLaneKeepsItsRegister) {
  EXPECT_EQ(resultOf(R"(
      v_mov_b32 v2, 7
      s_mov_b32 exec_hi, 1
      global_load_dword v2, v1, s[4:5]
      s_mov_b32 exec_hi, -1)"),
            wordsOf(64, [](uint32_t lane) { return lane <= 32 ? lane + 1000 : 7; }));
}

TEST(Global, AtomicsTellSignsAndSwapOnlyWhatTheyExpect) {
  std::string readBack = ", s[4:5]\nglobal_load_dword v2, v1, s[4:5]";
  EXPECT_EQ(resultOf("v_mov_b32 v3, -1\nglobal_atomic_smax v1, v3" + readBack),
            Words(counting.begin(), counting.begin() + 64));
  EXPECT_EQ(resultOf("v_mov_b32 v3, -1\nglobal_atomic_umax v1, v3" + readBack), Words(64, -1));
  EXPECT_EQ(
      resultOf("v_mov_b32 v4, 9\nv_mov_b32 v5, 1040\nglobal_atomic_cmpswap v1, v[4:5]" + readBack),
      wordsOf(64, [](uint32_t lane) { return lane == 40 ? 9 : lane + 1000; }));
}

TEST(Global, DeferredAtomicsOfManyBlocksAllArrive) {
  Result<Outcome> outcome = runBody("v_mov_b32 v1, 0\nglobal_atomic_add v1, v0, s[4:5]", {Words(1)},
                                    {.blocks = 100, .cores = 2});
  ASSERT_EQ(faultOf(outcome), "none");
  EXPECT_EQ(outcome->buffers[0], Words{100 * 63 * 64 / 2});
}

/// Word `i` of LDS gets word `i` of the buffer, for 256 of them.
const std::string fillLds = R"(
    v_lshlrev_b32 v3, 4, v0
    global_load_dwordx4 v[4:7], v3, s[4:5]
    s_waitcnt vmcnt(0)
    ds_write_b128 v3, v[4:7]
)";

TEST(Lds, TwoOffsetsCountElements) {
  std::string second = "\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v2, v5";
  EXPECT_EQ(resultOf(fillLds + "ds_read2_b32 v[4:5], v1 offset0:1 offset1:3" + second),
            wordsOf(64, [](uint32_t lane) { return lane + 1003; }));
  EXPECT_EQ(resultOf(fillLds + "ds_read2st64_b32 v[4:5], v1 offset1:2" + second),
            wordsOf(64, [](uint32_t lane) { return lane + 1128; }));
}

TEST(Lds, AFlatAddressReachesIt) {
  EXPECT_EQ(resultOf(fillLds + R"(
      s_mov_b64 s[20:21], src_shared_base
      v_mov_b32 v4, v1
      v_mov_b32 v5, s21
      flat_load_dword v2, v[4:5] offset:4)"),
            wordsOf(64, [](uint32_t lane) { return lane + 1001; }));
}

TEST(Lds, ATransposedReadGivesEachLaneAColumn) {
  // Each half is its own number. 16 lanes read four rows of 16.
  Words halves = wordsOf(256, [](uint32_t word) { return 2 * word | (2 * word + 1) << 16; });
  EXPECT_EQ(
      resultOf(fillLds + "v_lshlrev_b32 v3, 3, v0\nds_read_b64_tr_b16 v[2:3], v3", cdna4, halves),
      wordsOf(64, [](uint32_t lane) {
        uint32_t top = lane / 16 * 64 + lane % 16;
        return top | (top + 16) << 16;
      }));
}

TEST(Lds, ADirectLoadAddsItsOffsetOnBothSides) {
  std::string load = "global_load_lds_dword v1, s[4:5] offset:8\ns_waitcnt vmcnt(0)\n";
  EXPECT_EQ(resultOf("s_mov_b32 m0, 512\n" + load + "ds_read_b32 v2, v1 offset:520"),
            wordsOf(64, [](uint32_t lane) { return lane + 1002; }));
  EXPECT_EQ(resultOf(fillLds + "s_mov_b32 m0, 0x7fffffff\n" + load + "ds_read_b32 v2, v1"),
            wordsOf(64, [](uint32_t lane) { return lane + 1000; }));
}

TEST(Scratch, EachLaneHasItsOwnAtAnyAddress) {
  EXPECT_EQ(resultOf(R"(
      v_lshlrev_b32 v4, 16, v0
      v_mov_b32 v5, 0x0102
      scratch_store_dwordx2 off, v[4:5], off offset:4
      v_mov_b32 v3, 6
      scratch_load_dword v2, v3, off)",
                     {.scratchBytes = 12}),
            wordsOf(64, [](uint32_t lane) { return 0x01020000 | lane; }));
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
