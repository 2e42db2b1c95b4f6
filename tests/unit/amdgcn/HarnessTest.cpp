#include "tests/unit/amdgcn/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::amdgcn {
namespace {

TEST(Harness, GivesEachThreadItsNumbersAndTheBuffers) {
  Result<Outcome> outcome = runBody(R"(
      v_lshl_add_u32 v1, s2, 7, v0
      v_lshlrev_b32 v2, 2, v1
      global_load_dword v3, v2, s[4:5]
      s_waitcnt vmcnt(0)
      v_add_u32 v3, v3, v1
      global_store_dword v2, v3, s[6:7])",
                                    {Words(384, 5), Words(384)}, {.threads = 128, .blocks = 3});
  ASSERT_EQ(faultOf(outcome), "none");
  Words expected(384);
  std::iota(expected.begin(), expected.end(), 5);
  EXPECT_EQ(outcome->buffers[1], expected);
}

TEST(Harness, PassesOnWhatTheAssemblerSays) {
  EXPECT_THAT(faultOf(runBody("v_no_such_thing v0", {})),
              testing::HasSubstr("invalid instruction"));
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
