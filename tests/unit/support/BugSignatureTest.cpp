#include "support/BugSignature.h"
#include "support/GeneratedCode.h"

#include <gmock/gmock.h>

namespace tilecheck {
namespace {

using enum BugSignature::Kind;

// Campaigns and lists of known bugs hold these texts.
TEST(BugSignature, IsSpelledAndReadAsFormat1HasIt) {
  for (const auto &[signature, text] : std::initializer_list<std::pair<BugSignature, const char *>>{
           {BugSignature(Failure, {"cse"}, "Assertion `x' failed"),
            "failure in cse: Assertion `x' failed"},
           {BugSignature(Failure, {"llir"},
                         BugSignature::faultIn(std::array<std::string, 2>{"f", "g"})),
            "failure in llir: a fault in f, called from g"},
           {BugSignature(Failure, {"a-b"}, BugSignature::silentFault()),
            "failure in a-b: it gave no reason, as after a segmentation fault"},
           {BugSignature(Hang, {"cubin"}), "hang in cubin"},
           {BugSignature(WrongResult), "wrong result"},
           {BugSignature(UndefinedKernel, {"a-b", "c"}), "undefined kernel after a-b, c"},
           {BugSignature(UndeterminedResult, {"a-b"}), "undetermined result after a-b"},
           {BugSignature(OnGpu), "failure on the GPU"},
           {BugSignature(OutOfBounds), "out-of-bounds access in the PTX"},
           {BugSignature(Misaligned), "misaligned access in the PTX"},
           {BugSignature(Race), "shared-memory race in the PTX"},
           {BugSignature(GlobalRace), "global-memory race in the PTX"},
           {BugSignature(MissingFence), "missing fence in the PTX"},
           {BugSignature(UnfinishedAsyncWork), "use of unfinished async work in the PTX"},
           {BugSignature(Deadlock), "deadlock in the PTX"},
           {BugSignature(Trap), "trap in the PTX"},
           {signatureIn(Target::Backend::Cuda, Trap), "trap in the PTX"},
           {signatureIn(Target::Backend::Hip, Trap), "trap in the AMDGCN"},
           {BugSignature(IllegalOperand), "illegal operand in the PTX"}}) {
    EXPECT_EQ(signature.text(), text);
    EXPECT_EQ(BugSignature::parse(text).kind(), signature.kind()) << text;
    EXPECT_EQ(BugSignature::parse(text).places(), signature.places()) << text;
  }
}

TEST(BugSignature, KeepsATextThatIsNone) {
  for (const char *text :
       {"", "a crash", "failure in ", "trap in the road", "wrong result after , a"}) {
    EXPECT_FALSE(BugSignature::parse(text)) << text;
    EXPECT_EQ(BugSignature::parse(text).text(), text);
  }
}

TEST(BugSignature, APassWithoutAHyphenIsNoStage) {
  for (const char *pass : {"cse", "inline", "canonicalize", "tritongpu-pipeline"})
    EXPECT_FALSE(BugSignature(Hang, {pass}).isOutsidePasses()) << pass;
  for (const char *place : {"llir", "cubin", "hsaco", "ptxas", "TritonGPUCoalesce"})
    EXPECT_TRUE(BugSignature(Hang, {place}).isOutsidePasses()) << place;
}

} // namespace
} // namespace tilecheck
