#include "oracle/reference/Reference.h"

#include "tests/unit/case/Fixtures.h"

#include <cstring>

namespace tilecheck {
namespace {

/// 1 / 3, which a GPU may miss by two ulps.
class LazyReference : public testing::Test {
protected:
  Reference find() { return Reference::findLazily(*subject, {.target = "cuda:90"}, {}).value(); }

  Verdict::Kind examine(Reference &reference, uint32_t quotient) {
    std::vector<Buffer> buffers = subject->launch.buffers;
    std::memcpy(buffers[1].bytes.data(), &quotient, sizeof quotient);
    return Verdict::of(reference.examine(buffers)).kind;
  }

  static constexpr uint32_t third = 0x3eaaaaab;
  Notes notes;
  Result<Subject> subject =
      prepare(Case{.kernelPath = "divide.ttir", .kernelText = R"(
    tt.func public @divide(%x: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
      %one = arith.constant 1.0 : f32
      %divisor = tt.load %x : !tt.ptr<f32>
      %quotient = arith.divf %one, %divisor : f32
      tt.store %out, %quotient : !tt.ptr<f32>
      tt.return
    })"},
              {.grid = "1", .arguments = {"x=[3]", "out=[0]"}}, CaseBuffers::Keep, notes);
};

TEST_F(LazyReference, FindsRangesOnceAResultDiffersFromItsOwn) {
  Reference reference = find();
  EXPECT_EQ(examine(reference, third), Verdict::Kind::Agree);
  EXPECT_TRUE(reference.legal.buffers.empty());
  EXPECT_EQ(examine(reference, third - 1), Verdict::Kind::Agree);
  EXPECT_FALSE(reference.legal.buffers.empty());
}

TEST_F(LazyReference, RefusesAWrongResultAndALostStore) {
  for (uint32_t wrong : {third + 8, 0U}) {
    Reference reference = find();
    EXPECT_EQ(examine(reference, wrong), Verdict::Kind::Mismatch);
  }
}

TEST_F(LazyReference, KnowsWhichBuffersAreStoredTo) {
  Reference reference = find();
  EXPECT_FALSE(reference.mayStoreTo(0));
  EXPECT_TRUE(reference.mayStoreTo(1));
}

} // namespace
} // namespace tilecheck
