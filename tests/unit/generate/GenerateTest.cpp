#include "fuzz/generate/Generate.h"

#include "fuzz/generate/Memory.h"
#include "fuzz/generate/Ops.h"
#include "fuzz/generate/Trial.h"

#include <gmock/gmock.h>

#include <future>

namespace tilecheck::generate {
namespace {

using testing::HasSubstr;

std::string bytesOf(const Case &launch) {
  std::string bytes = launch.kernelText;
  for (const Buffer &buffer : launch.buffers)
    bytes.append(reinterpret_cast<const char *>(buffer.bytes.data()), buffer.bytes.size());
  return bytes;
}

TEST(Generate, GivesASeedTheSameCaseOnAnyThreadAndWithAnyLaunches) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    auto other = std::async(std::launch::async, generateProgram, seed, Settings{.launches = 3});
    Result<Program> one = generateProgram(seed, {}), three = other.get();
    ASSERT_TRUE(one && three) << seed;
    EXPECT_EQ(one->launches.size(), 1U);
    ASSERT_GE(three->launches.size(), 2U);
    EXPECT_TRUE(bytesOf(one->launches[0]) == bytesOf(three->launches[0])) << seed;
    EXPECT_EQ(three->launches[1].kernelText, one->launches[0].kernelText);
    EXPECT_FALSE(bytesOf(three->launches[1]) == bytesOf(one->launches[0])) << seed;
  }
}

/// A kernel that has loaded 16 integers from -7 to 7.
class TrialTest : public testing::Test {
protected:
  TrialTest() {
    Value base = newBuffer(draft, Scalar::I32, {-7, 7});
    loaded = load(draft, {addPointer(draft, {base, range(draft, {Scalar::I32, {16}})})});
  }

  std::string refusalOf(const Value &value) {
    draft.offer(value);
    Status tried = tryStep(draft, {}, 0);
    return tried ? "" : tried.failure().message;
  }

  Random random{0};
  Profile profile{};
  TextDraft draft{random, profile};
  Value loaded;
};

TEST_F(TrialTest, NarrowsFactsToWhatWasSeen) {
  Value square = apply(draft, Op::Mul, {loaded, loaded});
  EXPECT_EQ(square.facts.low, -49);
  EXPECT_EQ(refusalOf(square), "");
  EXPECT_GE(draft.block().data.back().facts.low, 0);
}

TEST_F(TrialTest, RefusesPoison) {
  EXPECT_THAT(refusalOf(apply(draft, Op::Div, loaded, 0)), HasSubstr("open"));
}

TEST_F(TrialTest, RefusesAValueThatNeverChanges) {
  EXPECT_THAT(refusalOf(apply(draft, Op::Max, loaded, 7)), HasSubstr("always the same"));
}

TEST_F(TrialTest, RefusesARangeWhereResultsMustBeExact) {
  Value third = apply(draft, Op::Div, cast(draft, loaded, Scalar::F32), 3);
  EXPECT_THAT(refusalOf(third), HasSubstr("too wide"));
}

} // namespace
} // namespace tilecheck::generate
