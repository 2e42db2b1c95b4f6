// Blocks side by side on several threads, and histories by ranges, against one block after the
// other with every byte compared.
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gmock/gmock.h>

#include <random>
#include <thread>

namespace tilecheck::emulator::ptx {
namespace {

/// All that a caller can learn of a run.
std::string describe(const Result<Outcome> &outcome) {
  if (!outcome)
    return concat("fault: ", outcome.failure().summary(), outcome.failure().explanation());
  const Summary &summary = outcome->summary;
  std::string text = concat(summary.instructions, " ", +summary.dependsOnSchedule);
  for (std::byte byte : outcome->scratch)
    text += concat(" ", std::to_integer<int>(byte));
  for (uint32_t word : outcome->words)
    text += concat(" ", word);
  for (const StrongAccess &access : summary.strongAccesses)
    text += concat("\n", access.quote.line, " ", static_cast<int>(access.acquires),
                   static_cast<int>(access.releases), +access.followsBarrier);
  return text;
}

/// Says whether the launch ends.
bool expectSame(const std::string &body, Shape shape) {
  shape.takesShortcuts = false;
  Result<Outcome> expected = runBody(body, shape);
  std::string wanted = describe(expected);
  shape.takesShortcuts = true;
  for (unsigned cores : {1, 2, 4}) {
    shape.cores = cores;
    EXPECT_TRUE(describe(runBody(body, shape)) == wanted) << cores << " cores:\n" << body;
  }
  return static_cast<bool>(expected);
}

const Shape manyBlocks{.threads = 64, .blocks = 12};

TEST(Shortcuts, ChangeNothingOfRandomKernels) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937 random;
  auto pick = [&](std::initializer_list<const char *> words) {
    return words.begin()[random() % words.size()];
  };
  unsigned sound = 0;
  constexpr unsigned kernels = 400;
  for (unsigned kernel = 0; kernel < kernels; ++kernel) {
    // Places of the thread, of its neighbour, of the other warp, of the block, and of all.
    std::string body =
        "mov.u32 c, %ctaid.x; xor.b64 d1, g, 32; xor.b64 d2, g, 1024; mad.wide.u32 d3, c, 64, "
        "scratch;"
        "and.b32 a, t, 7; mad.wide.u32 d4, a, 16, scratch; add.u64 d4, d4, 768;"
        "mad.lo.u32 a, t, 16, s; xor.b32 b, a, 512; setp.eq.u32 p, c, 9; setp.lt.u32 q, t, 20;\n";
    for (unsigned count = 2 + random() % 5; count-- > 0;) {
      std::string global =
          concat("[", pick({"g", "g", "g", "d1", "d2", "d3", "d4"}), pick({"", "", " + 4"}), "]");
      std::string shared = concat("[", pick({"a", "a", "b", "s"}), pick({"", "", " + 4"}), "]");
      std::string value = pick({"0", "0", "t", "c", "256", "r0"});
      std::string type = pick({".b32 ", ".b32 ", ".u8 ", ".u16 "});
      std::array statements{
          concat("ld.global", type, "r0, ", global),
          concat("st.global", type, global, ", ", value),
          concat("ld.shared", type, "r1, ", shared),
          concat("st.shared", type, shared, ", ", value),
          concat("st.global.v4.b32 [g], {0, t, 0, ", value, "}"),
          concat("red.global", pick({".add.f32", ".acq_rel.max.s32", ".cta.add.u32"}), " [d4], x1"),
          concat("atom.global.exch.b32 ", pick({"x2", "r2"}), ", ", global, ", c"),
          std::string("bar.sync 0"),
      };
      size_t index = std::min<size_t>(random() % 10, statements.size() - 1);
      body += concat(index + 1 == statements.size() ? "" : pick({"", "", "@leads ", "@p ", "@q "}),
                     statements[index], ";\n");
    }
    Shape shape = manyBlocks;
    if (kernel % 4 == 0)
      shape.isSourceRace = [](const Race &race) { return race.offset % 32 != 4; };
    sound += expectSame(body, shape) ? 1 : 0;
  }
  EXPECT_GT(sound, kernels / 4);
  EXPECT_LT(sound, kernels * 3 / 4);
}

TEST(Shortcuts, AddFloatsInTheOrderOfBlocks) {
  std::string body = "cvt.rn.f32.u32 a, x0; rcp.rn.f32 a, a; setp.ne.u32 p, x0, 0;"
                     "and.b32 b, t, 15; mad.wide.u32 d1, b, 8, scratch;"
                     "@p atom.global.acq_rel.gpu.add.v2.f32 {b, c}, [d1], {a, a};";
  Shape shape{.threads = 64, .blocks = 300, .cores = 4};
  EXPECT_TRUE(expectSame(body, shape));
  float sum = 0;
  for (uint32_t thread = 3; thread < shape.threads * shape.blocks; thread += 16)
    sum += 1 / static_cast<float>(16 * thread);
  float actual = 0;
  std::memcpy(&actual, &runBody(body, shape)->scratch[3 * 8], sizeof actual);
  EXPECT_EQ(actual, sum);
}

TEST(Shortcuts, FindTheFirstFaultOfOneThread) {
  std::string block = "mov.u32 c, %ctaid.x; setp.ge.u32 p, c, 7; setp.eq.u32 q, c, 11;";
  for (const char *fault :
       {"@p trap;", "@q ld.global.b32 r0, [out + 12];", "@q st.global.b32 [out], 1;",
        "@q red.global.add.u32 [out], 1;",
        "ld.global.b32 r0, [scratch]; @q st.global.b32 [scratch], 1;",
        "red.global.add.u32 [scratch], 1; @q ld.global.b32 r0, [scratch];", "again: @p bra again;"})
    EXPECT_FALSE(expectSame(concat(block, "mov.b32 r0, 5; mov.b32 r3, 5;", fault), manyBlocks))
        << fault;
}

TEST(Shortcuts, LetAByteThatKeepsItsValueBeRead) {
  std::string body = "st.shared.b32 [s], 0; bar.sync 0; @leads st.shared.b32 [s], 256;";
  EXPECT_TRUE(expectSame(body + "setp.ge.u32 p, t, 32; @p ld.shared.u8 r0, [s];", twoWarps));
  EXPECT_FALSE(expectSame(body + "setp.ge.u32 p, t, 32; @p ld.shared.u8 r0, [s + 1];", twoWarps));
}

TEST(Shortcuts, LeaveNothingOfAnEarlierBlock) {
  std::string body = ".local .b32 own; mov.u32 c, %ctaid.x; setp.ne.u32 p, c, 0; @p bra on;"
                     "mov.b64 d5, 0; st.shared.b32 [s], 0; st.local.b32 [own], 0;"
                     "on: mov.b64 {r0, r1}, d5; ld.shared.b32 r2, [s]; ld.local.b32 r3, [own];";
  Result<Outcome> outcome = runBody(body, {.blocks = 2});
  ASSERT_TRUE(outcome) << outcome.failure().summary();
  for (size_t index = 0; index < 4; ++index) {
    EXPECT_EQ(outcome->result(0, index), 0);
    EXPECT_NE(outcome->result(32, index), 0);
  }
}

TEST(Progress, ComesOnTheCallingThreadAndCanStopALaunch) {
  for (const char *start : {"", "atom.global.add.u32 r0, [scratch], 1;"})
    for (unsigned cores : {1, 3}) {
      unsigned calls = 0;
      Shape shape{.blocks = 10, .cores = cores};
      shape.progress = [&, caller = std::this_thread::get_id()](uint64_t finished, uint64_t total) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        EXPECT_EQ(finished, 0);
        EXPECT_EQ(total, 10);
        return ++calls < 3;
      };
      Result<Outcome> outcome = runBody(concat(start, "again: add.u32 a, a, 1; bra again;"), shape);
      ASSERT_FALSE(outcome);
      EXPECT_THAT(outcome.failure().message, testing::HasSubstr("interrupted"));
      EXPECT_EQ(calls, 3);
    }
}

} // namespace
} // namespace tilecheck::emulator::ptx
