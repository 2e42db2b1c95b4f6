#include "fuzz/report/Shards.h"
#include "fuzz/report/View.h"

#include <gtest/gtest.h>

#include <set>

namespace tilecheck::report {
namespace {

campaign::Record shard(uint64_t seed, uint64_t index, uint64_t count, uint64_t programs) {
  return {.setup = {.firstSeed = seed, .shardIndex = index, .shardCount = count},
          .totals = {.programs = programs}};
}

std::set<uint64_t> seedsOf(const campaign::Record &record) {
  std::set<uint64_t> seeds;
  for (uint64_t program = 0; program < record.totals.programs; ++program)
    seeds.insert(record.setup.firstSeed + record.setup.shardIndex +
                 program * record.setup.shardCount);
  return seeds;
}

TEST(Shards, SharedSeedsAreThoseOfBothLists) {
  std::vector<campaign::Record> records;
  for (uint64_t seed : {0, 5, 31})
    for (uint64_t count : {1, 2, 3, 4, 6, 7})
      for (uint64_t index = 0; index < count; ++index)
        for (uint64_t programs : {0, 1, 4, 19})
          records.push_back(shard(seed, index, count, programs));
  for (const campaign::Record &a : records) {
    std::set<uint64_t> seeds = seedsOf(a);
    for (const campaign::Record &b : records)
      ASSERT_EQ(countSharedSeeds(a, b),
                llvm::count_if(seedsOf(b), [&](uint64_t seed) { return seeds.contains(seed); }));
  }
}

TEST(Shards, LargeSeedsDoNotOverflow) {
  constexpr uint64_t seed = ~uint64_t{0} - 6'000'000'000'000;
  // The multiples of 6 below 2e12.
  EXPECT_EQ(
      countSharedSeeds(shard(seed, 0, 2, 1'000'000'000'000), shard(seed, 0, 3, 1'000'000'000'000)),
      333'333'333'334U);
}

TEST(View, TextAndAttributesAreEscaped) {
  EXPECT_EQ(render("<p title=\"{{a}}\">{{b}}</p>", view({{"a", "\"'><"}, {"b", "<&\n\t\x01\xff"}})),
            "<p title=\"&quot;&#39;&gt;&lt;\">&lt;&amp;\n\t\\x01\\xff</p>");
}

TEST(View, TextIsNoTemplate) {
  EXPECT_EQ(render("{{a}}", view({{"a", "{{b}}\n  {{#b}}"}, {"b", "x"}})), "{{b}}\n  {{#b}}");
}

TEST(View, NumbersKeepTheirDigits) {
  EXPECT_EQ(render("{{a}}", view({{"a", ~uint64_t{0}}})), "18446744073709551615");
}

TEST(View, SectionsSkipWhatIsEmpty) {
  const char *source = "{{#text}}a{{/text}}{{#list?}}b{{/list?}}{{#flag}}c{{/flag}}";
  EXPECT_EQ(render(source, view({{"text", ""}, {"list", json::Array()}, {"flag", false}})), "");
  EXPECT_EQ(render(source, view({{"text", "x"}, {"list", json::Array{1, 2}}, {"flag", true}})),
            "abc");
}

TEST(View, NumbersReadWell) {
  EXPECT_EQ(grouped(999), "999");
  EXPECT_EQ(grouped(1'234'567), "1,234,567");
  EXPECT_EQ(counted(1, "crash"), "1 crash");
  EXPECT_EQ(counted(1000, "pass"), "1,000 passes");
  EXPECT_EQ(durationText(59.6), "1 min");
  EXPECT_EQ(durationText(725), "12 min 5 s");
  EXPECT_EQ(durationText(12'000), "3 h 20 min");
}

} // namespace
} // namespace tilecheck::report
