// The books and the folder of a campaign, on outcomes that are made up.
#include "fuzz/campaign/Fingerprint.h"
#include "fuzz/campaign/Folder.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace tilecheck::campaign {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::UnorderedElementsAre;

const std::string wrong = "wrong result after p";

/// Plays the jobs' part. Each test and each reduction takes a second.
struct Books {
  explicit Books(std::string_view known = "") : ledger({}, {}, Suppressions(known)) {}

  void test(Ending verdict, const std::string &signature = "",
            const std::vector<std::string> &traits = {}) {
    Task task = ledger.takeTest(std::nullopt).value();
    bool isSettled = llvm::any_of(task.settled, [&](const Settled &each) {
      return each.signature.text() == signature &&
             covers({traits.begin(), traits.end()}, each.fingerprint);
    });
    ledger.finish(task,
                  {.verdict = verdict,
                   .signature = BugSignature::parse(signature),
                   .against = Against::Passes,
                   .hasCase = !isSettled,
                   .traits = traits},
                  1);
  }

  /// Gives how many there were.
  int reduceAll(const std::string &fingerprint, bool isCutShort = false) {
    int count = 0;
    for (; std::optional<Task> task = ledger.takeReduction({}); ++count)
      ledger.finish(*task,
                    {.verdict = task->verdict,
                     .signature = task->signature,
                     .against = task->against,
                     .fingerprint = fingerprint,
                     .isCutShort = isCutShort},
                    1);
    return count;
  }

  Ledger ledger;
  std::vector<FindingRecord> &findings = ledger.record.findings;
  Totals &totals = ledger.record.totals;
};

TEST(Ledger, GivesEachSeedOfItsShardOnceAcrossAStop) {
  Ledger first({.setup = {.firstSeed = 100, .shardIndex = 1, .shardCount = 3}}, {}, {});
  std::ignore = first.takeTest(10);
  first.finish(first.takeTest(10).value(), {.verdict = Ending::Agree}, 1);
  Ledger second(first.record, first.progress, {});
  std::vector<uint64_t> seeds;
  while (std::optional<Task> task = second.takeTest(10))
    seeds.push_back(task->seed);
  EXPECT_THAT(seeds, ElementsAre(101, 107));
  EXPECT_EQ(second.takeTest(11).value().seed, 110U);
}

TEST(Ledger, ReducesACrashOnce) {
  Books books;
  int reductions = 0;
  for (int i = 0; i < 10; ++i) {
    books.test(Ending::Crash, "failure in p");
    reductions += books.reduceAll("");
  }
  EXPECT_EQ(reductions, 1);
  EXPECT_THAT(books.findings, ElementsAre(Field(&FindingRecord::count, 10)));
}

TEST(Ledger, KeepsACrashThatCannotBeReducedAndSoonStopsTrying) {
  Books books;
  int tries = 0;
  for (int i = 0; i < 20; ++i) {
    books.test(Ending::Crash, "failure in p");
    for (; std::optional<Task> task = books.ledger.takeReduction({}); ++tries)
      books.ledger.finish(*task, {.verdict = Ending::Error, .message = "flaky"}, 1);
  }
  EXPECT_EQ(tries, 3);
  EXPECT_THAT(books.findings, ElementsAre(Field(&FindingRecord::isReduced, false)));
}

TEST(Ledger, FindsARareBugBehindAFrequentOneOfTheSamePass) {
  Books books;
  int reductions = 0;
  for (int i = 0; i < 200; ++i) {
    books.test(Ending::Mismatch, wrong, {"loop", "select"});
    reductions += books.reduceAll("select");
  }
  EXPECT_LE(reductions, 10);
  for (int i = 0; i < 16; ++i) {
    books.test(Ending::Mismatch, wrong, {"loop", "reduce"});
    books.reduceAll("reduce");
  }
  ASSERT_THAT(books.findings, UnorderedElementsAre(Field(&FindingRecord::fingerprint, "select"),
                                                   Field(&FindingRecord::fingerprint, "reduce")));
  EXPECT_EQ(books.findings[0].count + books.findings[1].count + books.totals.ungrouped[wrong],
            216U);
}

TEST(Ledger, PutsAnUnfinishedReductionWithTheBugThatItHolds) {
  Books books;
  books.test(Ending::Mismatch, wrong, {"select"});
  books.reduceAll("select");
  books.test(Ending::Mismatch, wrong, {"loop", "select"});
  books.reduceAll("loop select", /*isCutShort=*/true);
  EXPECT_THAT(books.findings, ElementsAre(Field(&FindingRecord::count, 2)));
}

TEST(Ledger, SuppressesOneBugOfAPassByName) {
  Books books(findingName(BugSignature::parse(wrong), "select"));
  books.test(Ending::Mismatch, wrong, {"select"});
  books.reduceAll("select");
  books.test(Ending::Mismatch, wrong, {"reduce"});
  books.reduceAll("reduce");
  EXPECT_THAT(books.findings, ElementsAre(Field(&FindingRecord::fingerprint, "reduce")));
  EXPECT_EQ(books.totals.suppressed,
            (Counts{{findingName(BugSignature::parse(wrong), "select"), 1}}));
}

TEST(Ledger, RationsReductionsAndPatience) {
  Books books;
  books.test(Ending::Crash, "failure in p");
  books.totals.reducingSeconds = 10;
  books.ledger.progress.waitingSeconds = 1;
  EXPECT_FALSE(books.ledger.takeReduction({.isRationed = true}));
  EXPECT_FALSE(books.ledger.takeTest(std::nullopt).value().waitsForCompiler);
  for (int i = 0; i < 10; ++i)
    books.test(Ending::Agree);
  EXPECT_TRUE(books.ledger.takeReduction({.isRationed = true}));
  EXPECT_TRUE(books.ledger.takeTest(std::nullopt).value().waitsForCompiler);
}

TEST(Ledger, ReducesAHangOnlyIfThereIsTimeToFinish) {
  Books books;
  books.test(Ending::Crash, "hang in p");
  books.totals.reducingSeconds = 10;
  EXPECT_FALSE(books.ledger.takeReduction({.roomForHangs = 0.9}));
  EXPECT_FALSE(books.ledger.takeReduction({.isRationed = true, .roomForHangs = 3}));
  EXPECT_TRUE(books.ledger.takeReduction({.isRationed = true, .roomForHangs = 1.2}));
}

TEST(Ledger, KeepsABoundedListOfReasons) {
  Books books;
  for (size_t i = 0; i < 200; ++i)
    books.ledger.finish(books.ledger.takeTest(std::nullopt).value(),
                        {.verdict = Ending::Undefined, .message = std::string(i, 'x')}, 1);
  EXPECT_LT(books.totals.reasons.size(), 50U);
  EXPECT_EQ(books.totals.reasons.front().text, "other causes");
  EXPECT_THAT(books.totals.reasons.front().seeds, testing::SizeIs(5));
}

class FolderTest : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(::mkdtemp(path.data())); }
  void TearDown() override { std::filesystem::remove_all(path); }

  void put(const std::string &name, std::string_view text) {
    std::filesystem::create_directories(std::filesystem::path(path + name).parent_path());
    ASSERT_TRUE(writeFile(path + name, text));
  }

  /// As a campaign leaves it that is killed just after it has stored its record.
  void putRecord(const std::string &from, const std::string &to) {
    Progress progress;
    {
      Folder folder(path);
      ASSERT_TRUE(folder.open());
      ASSERT_TRUE(folder.save({}, progress));
    }
    Result<JsonDocument> document = readJson(path + "/campaign.json");
    (*document->object.getObject("progress"))["moves"] =
        json::Array{json::Object{{"from", from}, {"to", to}}};
    put("/campaign.json", jsonText(std::move(document->object)));
  }

  std::string path = testing::TempDir() + "campaign-XXXXXX";
};

TEST_F(FolderTest, CompletesTheMovesOfAKilledCampaign) {
  putRecord("work/reduce-1", "findings/bug");
  put("/findings/bug/kernel.ttgir", "large");
  put("/work/reduce-1/kernel.ttir", "small");
  put("/work/reduce-2/kernel.ttir", "half");
  for (int run = 0; run < 2; ++run) {
    ASSERT_TRUE(Folder(path).open());
    EXPECT_EQ(*readFile(path + "/findings/bug/kernel.ttir", 100), "small");
    EXPECT_FALSE(exists(path + "/findings/bug/kernel.ttgir") || exists(path + "/work"));
  }
}

TEST_F(FolderTest, RemovesNothingButItsOwnCases) {
  putRecord("findings/../notes", "");
  put("/notes/a", "mine");
  EXPECT_FALSE(Folder(path).open());
  EXPECT_TRUE(exists(path + "/notes/a"));
}

} // namespace
} // namespace tilecheck::campaign
