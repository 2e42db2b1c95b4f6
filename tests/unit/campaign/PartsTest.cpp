// Flags, suppressions, fingerprints, and the short cut through a trace.
#include "fuzz/campaign/Fingerprint.h"
#include "fuzz/campaign/Ledger.h"
#include "fuzz/campaign/Settings.h"
#include "interp/lower/Lower.h"
#include "oracle/reference/SamePlan.h"
#include "support/Text.h"

#include <gmock/gmock.h>

namespace tilecheck::campaign {
namespace {

TEST(Flags, Time) {
  for (auto [text, seconds] :
       {std::pair{"90", 90}, {"90s", 90}, {"10m", 600}, {"1.5h", 5400}, {"1h30m", 5400}})
    EXPECT_EQ(parseTime(text)->count(), seconds) << text;
  for (const char *text : {"", "0", "-1s", "m", "1h30", "1.2.3s", "5ms", "1 h", "400d", "nan"})
    EXPECT_FALSE(parseTime(text)) << text;
}

TEST(Flags, Shard) {
  EXPECT_EQ(parseShard("0/1")->count, 1U);
  EXPECT_EQ(parseShard("09/10")->index, 9U);
  for (const char *text : {"1", "1/1", "0/0", "-1/2", "1/2/3", "a/b"})
    EXPECT_FALSE(parseShard(text)) << text;
}

std::string nameOf(std::string_view signature, std::string_view fingerprint = {}) {
  return findingName(BugSignature::parse(signature), fingerprint);
}

TEST(Suppressions, TakeSignaturesWildcardsAndNames) {
  Suppressions known("# all *\n\n  x[N] of #ttg.blocked  # seen\nhang in *\nout/findings/a-1/\n");
  EXPECT_EQ(known.match("x[N] of #ttg.blocked", ""), "x[N] of #ttg.blocked");
  EXPECT_EQ(known.match("hang in p", ""), "hang in *");
  EXPECT_TRUE(known.match("other", "a-1"));
  EXPECT_FALSE(known.match("xN of #ttg.blocked", "a-12"));
  EXPECT_FALSE(known.match("# all of it", ""));
}

TEST(Suppressions, TakeWhatIsCopiedFromJson) {
  Suppressions known(R"("no op \"a\"",
no op \"b\"
  "signature": "no op \"d\"",
  "name": "name-3",
 "name-1")");
  EXPECT_TRUE(known.match("no op \"d\"", ""));
  EXPECT_TRUE(known.match("other", "name-3"));
  EXPECT_TRUE(known.match("no op \"a\"", ""));
  EXPECT_TRUE(known.match("no op \"b\"", ""));
  EXPECT_TRUE(known.match("other", "name-1"));
  EXPECT_FALSE(known.match("no op \"c\"", "name-2"));
}

TEST(Reasons, LoseTheirPlacesAndNumbers) {
  EXPECT_EQ(generalized("after the pass p: <after p>:4:12: lane 17 is outside"),
            "after the pass p: lane N is outside");
  EXPECT_EQ(generalized("kernel.ttir:40:5: no"), "no");
}

TEST(Names, CanBeReadAndAreSafe) {
  EXPECT_THAT(nameOf("wrong result after triton-combine", "select"),
              testing::MatchesRegex("wrong-result-triton-combine-select-[0-9a-f]{8}"));
  std::string longest = concat("failure in ../p: ", std::string(300, 'x'));
  EXPECT_THAT(nameOf(longest), testing::MatchesRegex("crash-p-[0-9a-f]{8}"));
  EXPECT_NE(nameOf(longest), nameOf(longest + "y"));
}

/// `body` makes %y of %x.
std::string kernel(std::string_view body) {
  return concat("tt.func public @k(%p: !tt.ptr<f32>, %c: i1) {\n%x = tt.load %p : !tt.ptr<f32>\n",
                body, "\ntt.store %p, %y : !tt.ptr<f32>\ntt.return\n}");
}

TEST(Fingerprints, CountArithmeticOnlyWhereThereIsNothingElse) {
  auto of = [](std::string_view body) { return fingerprintOf(*takeCensus(kernel(body), "")); };
  EXPECT_EQ(of("%y = arith.constant 1.0 : f32"), "plain");
  EXPECT_EQ(of("%y = arith.addf %x, %x : f32"), "arith.addf");
  EXPECT_EQ(of("%z = arith.addf %x, %x : f32\n%y = arith.select %c, %x, %z : f32"), "select");
}

TEST(SamePlan, SeesEveryChangeOfMeaning) {
  std::vector<std::string> bodies{
      "%y = math.exp %x : f32",
      "%y = math.log %x : f32",
      "%y = arith.constant 0.0 : f32",
      "%y = arith.constant -0.0 : f32",
      "%z = math.exp %x : f32\n%y = arith.subf %x, %z : f32",
      "%z = math.exp %x : f32\n%y = arith.subf %z, %x : f32",
      "%z = arith.cmpf olt, %x, %x : f32\n%y = arith.uitofp %z : i1 to f32",
      "%z = arith.cmpf ult, %x, %x : f32\n%y = arith.uitofp %z : i1 to f32"};
  for (const std::string &a : bodies)
    for (const std::string &b : bodies)
      EXPECT_EQ(isSamePlan(*planKernel({.text = kernel(a), .path = "a"}),
                           *planKernel({.text = "\n" + kernel(b), .path = "b"})),
                a == b)
          << a << " and " << b;
}

} // namespace
} // namespace tilecheck::campaign
