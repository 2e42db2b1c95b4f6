#include "fuzz/mutate/Mutate.h"

#include "oracle/reference/Reference.h"
#include "tests/unit/case/Fixtures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

#include <set>

namespace tilecheck::mutate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char *rowsFolder = PROJECT_FOLDER "/tests/lit/mutate/Inputs";

std::string rowsKernel() { return *readFile(joinPath(rowsFolder, "rows.ttir"), maxKernelBytes); }

/// A folder of files, which are made in this order.
class Folder {
public:
  Folder(std::initializer_list<std::pair<const char *, std::string>> files) {
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("mutate", path));
    for (const auto &[name, text] : files)
      EXPECT_TRUE(succeeds(writeFile(joinPath(path.c_str(), name), text)));
  }
  Folder(const Folder &) = delete;
  ~Folder() { std::ignore = llvm::sys::fs::remove_directories(path); }

  Result<std::unique_ptr<Mutator>> open() { return Mutator::open(path.c_str(), notes); }

  Notes notes;

private:
  llvm::SmallString<128> path;
};

std::string replaced(std::string text, const std::string &old, const std::string &with) {
  return text.replace(text.find(old), old.size(), with);
}

TEST(Mutator, EveryRuleAppliesAndEveryLaunchIsDefined) {
  Folder folder{{"rows.ttir", rowsKernel()}};
  auto mutator = folder.open();
  ASSERT_TRUE(succeeds(mutator));
  std::set<std::string> rules, targets, kernels;
  size_t launches = 0;
  constexpr size_t seeds = 200;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    auto program = (*mutator)->mutate(seed, {.launches = 2});
    ASSERT_TRUE(succeeds(program));
    rules.insert(program->features.begin(), program->features.end());
    const Case &first = program->launches.front();
    targets.insert(first.target);
    kernels.insert(first.kernelText);
    // The function that the combiner calls is never touched.
    EXPECT_TRUE(
        llvm::Regex("private @add[^\n]*\n *%[^ ]* = arith.addf %arg0, %arg1 : f32\n *tt.ret")
            .match(first.kernelText))
        << first.kernelText;
    for (Case launch : program->launches) {
      ++launches;
      EXPECT_EQ(launch.kernelText, first.kernelText);
      launch.folder = "saved";
      Notes notes;
      Result<Subject> subject = prepare(launch, {}, CaseBuffers::Keep, notes);
      ASSERT_TRUE(succeeds(subject));
      Result<Reference> reference = Reference::find(*subject, {launch.options, launch.target}, {});
      ASSERT_TRUE(succeeds(reference));
      EXPECT_THAT(reference->legal.warnings, testing::IsEmpty());
    }
  }
  // The manual lists them.
  std::string manual = *readFile(PROJECT_FOLDER "/docs/mutating.md", maxKernelBytes);
  std::set<std::string> listed;
  for (llvm::StringRef line : llvm::split(manual, '\n'))
    if (line.consume_front("| `"))
      listed.insert(line.split('`').first.str());
  EXPECT_EQ(rules, listed);
  EXPECT_EQ(targets.size(), 5U);
  EXPECT_GT(kernels.size(), seeds * 3 / 4);
  EXPECT_GT(launches, seeds * 3 / 2);
}

TEST(Mutator, OnlyTheSeedAndTheFilesDecide) {
  std::string first = rowsKernel(), second = replaced(first, "dense<0.5>", "dense<0.25>");
  Folder folder{{"a.ttir", first}, {"b.ttir", second}};
  Folder reversed{{"b.ttir", second}, {"notes.txt", "no kernel"}, {"a.ttir", first}};
  Folder changed{{"a.ttir", first}, {"b.ttir", first}};
  auto one = folder.open(), other = reversed.open();
  EXPECT_EQ((*one)->fingerprint(), (*other)->fingerprint());
  EXPECT_NE((*one)->fingerprint(), (*changed.open())->fingerprint());
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Case a = (*one)->mutate(seed, {})->launches[0];
    Case b = (*other)->mutate(seed, {.launches = 3})->launches[0];
    EXPECT_EQ(std::tie(a.kernelText, a.target, a.options, a.buffers[0].bytes),
              std::tie(b.kernelText, b.target, b.options, b.buffers[0].bytes));
  }
}

TEST(Mutator, SettingsReplaceWhatIsDrawnAndTheRecordingIsDropped) {
  Notes notes;
  auto mutator = Mutator::open(PROJECT_FOLDER "/corpus/var_mean/bf16_128x16_axis0_warps4", notes);
  ASSERT_TRUE(succeeds(mutator));
  for (uint64_t seed = 0; seed < 5; ++seed) {
    auto program = (*mutator)->mutate(seed, {"cuda:80", {{"num_warps", 16}}});
    ASSERT_TRUE(succeeds(program));
    const Case &launch = program->launches[0];
    EXPECT_EQ(launch.target, "cuda:80");
    EXPECT_EQ(launch.options.at("num_warps"), json::Value(16));
    EXPECT_FALSE(launch.recorded || hasOutputs(launch));
  }
}

TEST(Mutator, AVendorsKernelStaysWithItsVendor) {
  Folder folder{
      {"nvidia.ttir", replaced(rowsKernel(), "%so_far : ", "%so_far, inputPrecision = tf32x3 : ")}};
  auto mutator = folder.open();
  ASSERT_TRUE(succeeds(mutator));
  for (uint64_t seed = 0; seed < 20; ++seed)
    EXPECT_THAT((*mutator)->mutate(seed, {})->launches[0].target, HasSubstr("cuda"));
  EXPECT_THAT((*mutator)->mutate(0, {"hip:gfx942"}).failure().message, HasSubstr("another target"));
}

TEST(Mutator, WhatCannotBeUsedIsNamed) {
  Folder folder{{"broken.ttir", "tt.func public @f() { what }"},
                {"huge.ttir", std::string(9 << 20, ' ')},
                {"idle.ttir", "tt.func public @f() { tt.return }"}};
  EXPECT_THAT(folder.open().failure().message, HasSubstr("none of its kernels"));
  EXPECT_THAT(folder.notes, ElementsAre(HasSubstr("broken.ttir"), HasSubstr("more than 8 MiB"),
                                        HasSubstr("idle.ttir")));
  EXPECT_THAT(Folder{}.open().failure().message, HasSubstr("holds no case"));
}

} // namespace
} // namespace tilecheck::mutate
