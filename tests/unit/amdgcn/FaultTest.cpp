// What a GPU hides. Each kernel is run as it should be, and with one thing missing.
#include "support/Text.h"
#include "tests/unit/amdgcn/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::amdgcn {
namespace {

using testing::HasSubstr;

std::string kindOf(Fault fault) { return BugSignature(fault).text(); }
const std::string unfinished = kindOf(Fault::UnfinishedAsyncWork);
const std::string offsets = "v_lshlrev_b32 v1, 2, v0\n";

std::string faultIn(const std::string &body, const Shape &shape = {}) {
  return faultOf(runBody(offsets + body, {Words(256), Words(256)}, shape));
}

TEST(Waits, VectorLoadsEndInOrderAndStoresCountToo) {
  auto with = [](int left, const char *used) {
    return faultIn(concat(R"(
        global_load_dword v2, v1, s[4:5]
        global_store_dword v1, v0, s[6:7]
        global_load_dword v3, v1, s[4:5]
        s_waitcnt vmcnt()",
                          left, ")\nv_mov_b32 v4, ", used));
  };
  EXPECT_EQ(with(2, "v2"), "none");
  EXPECT_EQ(with(3, "v2"), unfinished);
  EXPECT_EQ(with(0, "v3"), "none");
  EXPECT_EQ(with(1, "v3"), unfinished);
}

TEST(Waits, TheFaultNamesTheRegisterAndBothInstructions) {
  Result<Outcome> outcome = runBody(
      offsets + "ds_read_b64 a[2:3], v1\ns_waitcnt vmcnt(0)\nv_accvgpr_read_b32 v4, a3", {});
  ASSERT_FALSE(outcome);
  EXPECT_THAT(outcome.failure().message, HasSubstr("uses a3 before an `s_waitcnt` of lgkmcnt"));
  ASSERT_EQ(outcome.failure().quotes.size(), 2);
  EXPECT_EQ(outcome.failure().quotes[0].text, "v_accvgpr_read_b32 v4, a3");
  EXPECT_EQ(outcome.failure().quotes[1].text, "ds_read_b64 a[2:3], v1");
}

TEST(Waits, ScalarLoadsEndInAnyOrder) {
  std::string loads = "s_load_dword s20, s[4:5], 0\ns_load_dword s21, s[4:5], 4\n";
  EXPECT_EQ(faultIn(loads + "s_waitcnt lgkmcnt(0)\ns_mov_b32 s22, s20"), "none");
  EXPECT_EQ(faultIn(loads + "s_waitcnt lgkmcnt(1)\ns_mov_b32 s22, s20"), unfinished);
  // One of them may have ended first, so it does not help an access to LDS along.
  EXPECT_EQ(faultIn("ds_read_b32 v2, v1\n" + loads + "s_waitcnt lgkmcnt(2)\nv_mov_b32 v3, v2"),
            unfinished);
}

TEST(Waits, OnlyALaterLoadOfTheSameKindMayOverwriteAResult) {
  std::string load = "global_load_dword v2, v1, s[4:5]\n";
  EXPECT_EQ(faultIn(load + load), "none");
  EXPECT_EQ(faultIn(load + load + "s_waitcnt vmcnt(1)\nv_mov_b32 v3, v2"), unfinished);
  EXPECT_EQ(faultIn(load + "ds_read_b32 v2, v1"), unfinished);
  EXPECT_EQ(faultIn(load + "v_mov_b32 v2, 0"), unfinished);
}

TEST(Waits, APermuteAndAnAtomicsResultAreAwaitedToo) {
  EXPECT_EQ(faultIn("ds_bpermute_b32 v2, v1, v0\nv_mov_b32 v3, v2"), unfinished);
  EXPECT_EQ(faultIn("global_atomic_add v2, v1, v0, s[4:5] sc0\nv_mov_b32 v3, v2"), unfinished);
  EXPECT_EQ(faultIn("scratch_load_dword v2, off, off\nv_mov_b32 v3, v2", {.scratchBytes = 4}),
            unfinished);
}

TEST(Waits, AFlatAccessEndsInAnyOrder) {
  std::string loads =
      "v_mov_b64 v[4:5], s[4:5]\nflat_load_dword v2, v[4:5]\nflat_load_dword v3, v[4:5]\n";
  EXPECT_EQ(faultIn(loads + "s_waitcnt vmcnt(0)\nv_mov_b32 v6, v2"), "none");
  EXPECT_EQ(faultIn(loads + "s_waitcnt vmcnt(1)\nv_mov_b32 v6, v2"), unfinished);
}

TEST(Races, ABarrierOrdersOnlyTheAccessesToLdsThatHaveEnded) {
  auto between = [](const char *first, const char *order, const char *second) {
    return faultIn(concat("v_xor_b32 v2, 256, v1\n", first, "\n", order, "\n", second), twoWaves);
  };
  for (auto [first, second] : {std::pair("ds_write_b32 v1, v0", "ds_read_b32 v3, v2"),
                               std::pair("ds_read_b32 v3, v2", "ds_write_b32 v1, v0")}) {
    EXPECT_EQ(between(first, "s_waitcnt lgkmcnt(0)\ns_barrier", second), "none");
    EXPECT_EQ(between(first, "s_waitcnt lgkmcnt(0)", second), kindOf(Fault::Race));
    EXPECT_EQ(between(first, "s_barrier\ns_waitcnt lgkmcnt(0)", second), kindOf(Fault::Race));
  }
}

TEST(Races, AWavesOwnAccessesToLdsNeedNoWait) {
  EXPECT_EQ(faultIn("v_xor_b32 v2, 128, v1\nds_write_b32 v1, v0\nds_read_b32 v3, v2"), "none");
}

TEST(Races, ADirectLoadEndsWithVmcnt) {
  std::string load = R"(
      v_readfirstlane_b32 s20, v1
      s_mov_b32 m0, s20
      v_xor_b32 v2, 256, v1
      global_load_lds_dword v1, s[4:5]
  )";
  EXPECT_EQ(faultIn(load + "s_waitcnt vmcnt(0)\nds_read_b32 v3, v1"), "none");
  EXPECT_EQ(faultIn(load + "s_waitcnt lgkmcnt(0)\nds_read_b32 v3, v1"), unfinished);
  EXPECT_EQ(faultIn(load + "s_waitcnt vmcnt(0)\ns_barrier\nds_read_b32 v3, v2", twoWaves), "none");
  EXPECT_EQ(faultIn(load + "s_barrier\ns_waitcnt vmcnt(0)\nds_read_b32 v3, v2", twoWaves),
            unfinished);
}

TEST(Races, OnlyTheLastLaneAtAPlaceCounts) {
  // Both waves store their lane's number to one word.
  std::string store = "v_mov_b32 v2, 0\nds_write_b32 v2, v3";
  EXPECT_EQ(faultIn("v_and_b32 v3, 63, v0\n" + store, twoWaves), "none");
  EXPECT_EQ(faultIn("v_mov_b32 v3, v0\n" + store, twoWaves), kindOf(Fault::Race));
}

TEST(Races, AScalarLoadDoesNotSeeTheBlocksStores) {
  std::string store = "global_store_dword v1, v0, s[4:5]\ns_waitcnt vmcnt(0)\n";
  std::string load = "s_load_dword s20, s[4:5], 4\ns_waitcnt lgkmcnt(0)\n";
  EXPECT_EQ(faultIn(load + store), "none");
  EXPECT_EQ(faultIn(store + load), kindOf(Fault::GlobalRace));
  EXPECT_EQ(faultIn("s_load_dword s20, s[4:5], 4\n" + store), kindOf(Fault::GlobalRace));
}

/// Block 0 stores and sets a flag. Block 1 waits for that, and loads.
std::string handOver(const char *release, const char *acquire) {
  return faultIn(concat(R"(
      v_mov_b32 v2, 0
      v_mov_b32 v3, 1
      s_cmp_eq_u32 s2, 0
      s_cbranch_scc0 poll
      global_store_dword v1, v0, s[4:5]
      )",
                        release, R"(
      global_atomic_add v2, v3, s[6:7]
      s_endpgm
  poll:
      global_load_dword v3, v2, s[6:7] sc1
      s_waitcnt vmcnt(0)
      v_cmp_eq_u32 vcc, 0, v3
      s_cbranch_vccnz poll
      )",
                        acquire, "\nglobal_load_dword v4, v1, s[4:5]"),
                 {.blocks = 2});
}

TEST(Races, BlocksNeedAWriteBackThatHasEndedAndAnInvalidation) {
  const char *release = "buffer_wbl2 sc1\ns_waitcnt vmcnt(0)";
  EXPECT_EQ(handOver(release, "buffer_inv sc1"), "none");
  EXPECT_EQ(handOver(release, ""), kindOf(Fault::GlobalRace));
  EXPECT_EQ(handOver(release, "buffer_inv sc0"), kindOf(Fault::GlobalRace));
  EXPECT_EQ(handOver("s_waitcnt vmcnt(0)", "buffer_inv sc1"), kindOf(Fault::GlobalRace));
  EXPECT_EQ(handOver("s_waitcnt vmcnt(0)\nbuffer_wbl2 sc1", "buffer_inv sc1"),
            kindOf(Fault::GlobalRace));
}

TEST(Races, AWriteBackCoversOnlyTheStoresBeforeIt) {
  EXPECT_EQ(handOver("buffer_wbl2 sc1\nglobal_store_dword v1, v1, s[4:5]\ns_waitcnt vmcnt(0)",
                     "buffer_inv sc1"),
            kindOf(Fault::GlobalRace));
}

TEST(Races, AnAcquireDoesNotReachTheScalarCache) {
  EXPECT_EQ(handOver("buffer_wbl2 sc1\ns_waitcnt vmcnt(0)",
                     "buffer_inv sc1\ns_load_dword s20, s[4:5], 4"),
            kindOf(Fault::GlobalRace));
}

TEST(Races, TheFirstGuessOfACompareAndSwapIsNone) {
  auto swapAfter = [](const char *expected) {
    return faultIn(concat(R"(
        global_load_dword v4, v1, s[4:5]
        s_waitcnt vmcnt(0)
        v_add_u32 v2, 1, v0
        v_mov_b32 v3, )",
                          expected, "\nglobal_atomic_cmpswap v5, v1, v[2:3], s[4:5] sc0"),
                   {.blocks = 2});
  };
  EXPECT_EQ(swapAfter("v4"), "none");
  EXPECT_EQ(swapAfter("0"), kindOf(Fault::GlobalRace));
}

TEST(Bounds, EachMemoryHasItsEnd) {
  Shape small{.sharedBytes = 256, .scratchBytes = 8};
  for (auto [instruction, last] :
       {std::pair("global_load_dword v2, v1, s[4:5] offset:", 768),
        std::pair("global_store_dword v1, v0, s[4:5] offset:", 768),
        std::pair("s_load_dword s20, s[4:5], ", 1020), std::pair("ds_read_b32 v2, v1 offset:", 0),
        std::pair("ds_write_b32 v1, v0 offset:", 0),
        std::pair("scratch_store_dword off, v0, off offset:", 4)}) {
    EXPECT_EQ(faultIn(concat(instruction, last), small), "none") << instruction;
    EXPECT_EQ(faultIn(concat(instruction, last + 4), small), kindOf(Fault::OutOfBounds))
        << instruction;
  }
}

TEST(Bounds, AtomicsAndTransposedReadsAreAligned) {
  EXPECT_EQ(faultIn("global_atomic_add v1, v0, s[4:5] offset:2"), kindOf(Fault::Misaligned));
  EXPECT_EQ(faultIn("ds_read_b64_tr_b16 v[2:3], v1", cdna4), kindOf(Fault::Misaligned));
}

TEST(Faults, OfControl) {
  EXPECT_EQ(faultIn("again: s_branch again"), kindOf(Fault::Deadlock));
  EXPECT_EQ(faultIn("s_trap 2"), kindOf(Fault::Trap));
  EXPECT_EQ(faultIn("s_setpc_b64 s[4:5]"), kindOf(Fault::IllegalOperand));
  EXPECT_EQ(faultIn("v_mov_b32 v200, 0"), kindOf(Fault::IllegalOperand));
}

TEST(Faults, AnUnknownInstructionIsNamedOnceAWaveReachesIt) {
  EXPECT_THAT(faultIn("v_cubeid_f32 v2, v0, v0, v0"), HasSubstr("cannot run `v_cubeid_f32`"));
  EXPECT_THAT(faultIn("v_add_f32 v2, v0, v0 mul:2"), HasSubstr("cannot run `v_add_f32`"));
  EXPECT_EQ(faultIn("s_endpgm\nv_cubeid_f32 v2, v0, v0, v0"), "none");
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
