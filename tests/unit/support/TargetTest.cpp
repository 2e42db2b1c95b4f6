#include "support/Target.h"

#include <gmock/gmock.h>

namespace tilecheck {
namespace {

Target named(std::string_view name) { return *parseTarget(name); }

// From the CUDA programming guide, and from the limit that LLVM's llc reports for each GPU of AMD.
TEST(Target, HasTheWarpsAndTheSharedMemoryOfItsHardware) {
  for (auto [name, lanes, kibibytes] :
       std::initializer_list<std::tuple<const char *, unsigned, unsigned>>{
           {"cuda:35", 32, 48},     {"cuda:61", 32, 48},     {"cuda:72", 32, 96},
           {"cuda:75", 32, 64},     {"cuda:80", 32, 163},    {"cuda:86", 32, 99},
           {"cuda:87", 32, 163},    {"cuda:89", 32, 99},     {"cuda:90", 32, 227},
           {"cuda:100", 32, 227},   {"cuda:103", 32, 227},   {"cuda:120", 32, 99},
           {"cuda:121", 32, 99},    {"hip:gfx906", 64, 64},  {"hip:gfx90a", 64, 64},
           {"hip:gfx942", 64, 64},  {"hip:gfx950", 64, 160}, {"hip:gfx1030", 32, 64},
           {"hip:gfx1201", 32, 64}, {"hip:gfx1250", 32, 320}}) {
    EXPECT_EQ(named(name).info().warpSize, lanes) << name;
    EXPECT_EQ(named(name).info().sharedBytes(), kibibytes * 1024) << name;
  }
}

TEST(Target, IsNotCommonForTakingTheRowOfOneThatIs) {
  EXPECT_TRUE(named("cuda:100").isCommon());
  EXPECT_FALSE(named("cuda:103").isCommon());
  EXPECT_THAT(commonTargets(),
              testing::ElementsAre(named("cuda:90"), named("cuda:80"), named("cuda:100"),
                                   named("hip:gfx942"), named("hip:gfx950")));
}

TEST(Target, OfAmdIsNotEmulatedForComingAfterOneThatIs) {
  for (const char *name : {"hip:gfx942", "hip:gfx950"})
    EXPECT_TRUE(named(name).isEmulated() && named(name).info().has(TargetInfo::Unconfirmed));
  for (const char *name : {"hip:gfx90a", "hip:gfx940", "hip:gfx941", "hip:gfx943", "hip:gfx94f",
                           "hip:gfx951", "hip:gfx960", "hip:gfx1100"})
    EXPECT_FALSE(named(name).isEmulated()) << name;
}

TEST(Target, RunsOnALaterGpuOnlyOfItsMajorVersionAndBeforeHopper) {
  EXPECT_TRUE(named("cuda:80").runsOn(named("cuda:86")));
  EXPECT_FALSE(named("cuda:86").runsOn(named("cuda:80")));
  EXPECT_FALSE(named("cuda:80").runsOn(named("cuda:90")));
  EXPECT_FALSE(named("cuda:100").runsOn(named("cuda:103")));
  EXPECT_FALSE(named("hip:gfx942").runsOn(named("hip:gfx950")));
  EXPECT_TRUE(named("hip:gfx942").runsOn(named("hip:gfx942")));
}

} // namespace
} // namespace tilecheck
