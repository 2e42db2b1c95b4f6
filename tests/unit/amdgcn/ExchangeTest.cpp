// Moves between lanes, against the manual's tables and pseudocode.
#include "support/Text.h"
#include "tests/unit/amdgcn/RegisterRuns.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::amdgcn {
namespace {

constexpr uint64_t allLanes = ~uint64_t{0}, someLanes = 0xdb5f'00ff'e6b7'3dae;

bool isIn(uint64_t lanes, int lane) { return (lanes >> lane & 1) != 0; }

/// Lane n starts with 1000 + n in v0, 2000 + n in v1, and a scattered lane's address in v2.
uint32_t addressIn(int lane) { return lane * lane * 36 + lane * 4 + 1; }

/// `wanted` gives v0 of a lane.
void expectFirst(const std::string &code, uint64_t exec, const std::function<uint32_t(int)> &wanted,
                 const Shape &shape = {}) {
  Registers registers(3);
  Words expected;
  for (int lane = 0; lane < 64; ++lane) {
    registers[0].push_back(1000 + lane);
    registers[1].push_back(2000 + lane);
    registers[2].push_back(addressIn(lane));
    expected.push_back(wanted(lane));
  }
  runOnRegisters(concat("s_mov_b32 exec_lo, ", exec & 0xffffffff, "\ns_mov_b32 exec_hi, ",
                        exec >> 32, "\n", code),
                 registers, shape, [&](const Registers &after) { EXPECT_EQ(after[0], expected); });
}

/// For a move from v1 to v0 in which an inactive source gives zero.
void expectGather(const std::string &code, const std::function<int(int)> &sourceOf) {
  for (uint64_t exec : {allLanes, someLanes})
    expectFirst(code, exec, [&](int n) {
      return !isIn(exec, n) ? 1000 + n : isIn(exec, sourceOf(n)) ? 2000 + sourceOf(n) : 0;
    });
}

struct Control {
  const char *text;
  /// -1 where there is no source.
  int (*sourceOf)(int lane);
};

// clang-format off
constexpr auto controls = std::to_array<Control>({
    {"quad_perm:[2,3,1,1]", [](int n) { return n / 4 * 4 + std::array{2, 3, 1, 1}[n % 4]; }},
    {"row_shl:1",           [](int n) { return n % 16 < 15 ? n + 1 : -1; }},
    {"row_shl:15",          [](int n) { return n % 16 < 1 ? n + 15 : -1; }},
    {"row_shr:1",           [](int n) { return n % 16 >= 1 ? n - 1 : -1; }},
    {"row_shr:8",           [](int n) { return n % 16 >= 8 ? n - 8 : -1; }},
    {"row_ror:5",           [](int n) { return n % 16 >= 5 ? n - 5 : n + 11; }},
    {"wave_shl:1",          [](int n) { return n < 63 ? n + 1 : -1; }},
    {"wave_rol:1",          [](int n) { return n < 63 ? n + 1 : 0; }},
    {"wave_shr:1",          [](int n) { return n > 0 ? n - 1 : -1; }},
    {"wave_ror:1",          [](int n) { return n > 0 ? n - 1 : 63; }},
    {"row_mirror",          [](int n) { return n / 16 * 16 + 15 - n % 16; }},
    {"row_half_mirror",     [](int n) { return n / 8 * 8 + 7 - n % 8; }},
    {"row_bcast:15",        [](int n) { return n > 15 ? n / 16 * 16 - 1 : -1; }},
    {"row_bcast:31",        [](int n) { return n > 31 ? 31 : -1; }},
    {"row_newbcast:6",      [](int n) { return n / 16 * 16 + 6; }},
});
// clang-format on

TEST(Dpp, FollowsEachControlWithItsMasksAndBounds) {
  for (const Control &control : controls)
    for (uint64_t exec : {allLanes, someLanes})
      for (unsigned masks : {0xff, 0xad, 0x76})
        for (bool readsZero : {false, true})
          // The result takes the place of the source that is moved.
          expectFirst(concat("v_subrev_u32_dpp v0, v0, v1 ", control.text, " row_mask:", masks / 16,
                             " bank_mask:", masks % 16, readsZero ? " bound_ctrl:1" : ""),
                      exec, [&](int n) {
                        int source = control.sourceOf(n);
                        bool hasSource = source >= 0 && isIn(exec, source);
                        bool writes = isIn(exec, n) && isIn(masks / 16, n / 16) &&
                                      isIn(masks % 16, n % 16 / 4) && (hasSource || readsZero);
                        return writes ? 2000 + n - (hasSource ? 1000 + source : 0) : 1000 + n;
                      });
}

TEST(Dpp, MovesBothWordsOfAPair) {
  expectFirst("v_mov_b64_dpp v[4:5], v[0:1] row_newbcast:3\n v_add_u32 v0, v4, v5", allLanes,
              [](int n) { return 3000 + 2 * (n / 16 * 16 + 3); });
}

TEST(Permutes, Pull) {
  expectGather("ds_bpermute_b32 v0, v2, v1 offset:12",
               [](int n) { return (addressIn(n) + 12) / 4 % 64; });
}

TEST(Permutes, PushWithTheHighestLaneWinning) {
  for (uint64_t exec : {allLanes, someLanes})
    expectFirst("ds_permute_b32 v0, v2, v1 offset:4", exec, [&](int n) {
      for (int source = 63; source >= 0 && isIn(exec, n); --source)
        if (isIn(exec, source) && static_cast<int>(addressIn(source) + 4) / 4 % 64 == n)
          return 2000 + source;
      return isIn(exec, n) ? 0 : 1000 + n;
    });
}

TEST(Permutes, Swizzle) {
  std::string code = "ds_swizzle_b32 v0, v1 offset:swizzle";
  expectGather(code + "(QUAD_PERM,3,0,0,2)",
               [](int n) { return n / 4 * 4 + std::array{3, 0, 0, 2}[n % 4]; });
  expectGather(code + "(SWAP,16)", [](int n) { return n ^ 16; });
  expectGather(code + "(REVERSE,8)", [](int n) { return n / 8 * 8 + 7 - n % 8; });
  expectGather(code + "(BROADCAST,32,5)", [](int n) { return n / 32 * 32 + 5; });
  expectGather(code + "(BITMASK_PERM,\"p0i1p\")", [](int n) { return ((n & ~8) ^ 4) | 2; });
}

TEST(Permutes, SwapRowsAndHalves) {
  for (int distance : {16, 32}) {
    std::string code = concat("v_permlane", distance, "_swap_b32 v0, v1\n");
    expectFirst(
        code, allLanes,
        [&](int n) { return n / distance % 2 == 1 ? 2000 + n - distance : 1000 + n; }, cdna4);
    expectFirst(
        code + "v_mov_b32 v0, v1", allLanes,
        [&](int n) { return n / distance % 2 == 0 ? 1000 + n + distance : 2000 + n; }, cdna4);
  }
}

TEST(Lanes, AreReadWrittenAndCounted) {
  expectFirst("v_readfirstlane_b32 s10, v1\n v_readlane_b32 s11, v1, 0\n s_add_u32 s10, s10, s11\n"
              "v_writelane_b32 v0, s10, 40",
              someLanes, [](int n) { return n == 40 ? 2001 + 2000 : 1000 + n; });
  expectFirst("v_readfirstlane_b32 s10, v1\n v_writelane_b32 v0, s10, 3", 0,
              [](int n) { return n == 3 ? 2000 : 1000 + n; });
  expectFirst("v_mbcnt_lo_u32_b32 v0, exec_lo, 7\n v_mbcnt_hi_u32_b32 v0, exec_hi, v0", someLanes,
              [](int n) {
                return isIn(someLanes, n) ? 7 + std::popcount(someLanes % (uint64_t{1} << n))
                                          : 1000 + n;
              });
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
