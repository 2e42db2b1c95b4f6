// What a campaign's folder says about it. docs/fuzzing.md has the format.
#pragma once

#include "oracle/verdict/Verdict.h"

#include <map>

namespace tilecheck::campaign {

inline constexpr int64_t recordFormat = 1;
inline constexpr const char *recordFileName = "campaign.json";
inline constexpr const char *findingsFolderName = "findings";
/// In the folder of a wrong result that is reduced: the case as it was found.
inline constexpr const char *wholeFolderName = "unreduced";

using Counts = std::map<std::string, uint64_t>;

/// What decides which programs are tested, and how. It never changes once the folder is made.
struct Setup {
  Against against = Against::Passes;
  /// Empty if each seed draws one.
  std::string target;
  /// Program `k` of this shard has the seed `firstSeed + shardIndex + k * shardCount`.
  uint64_t firstSeed = 0;
  uint64_t shardIndex = 0;
  uint64_t shardCount = 1;
  /// For each program.
  uint64_t launches = 1;
  /// The rest of what the programs depend on, by flag, such as `--features`. Often empty.
  std::map<std::string, std::string> source;
  std::string triton;
  std::string tilecheck;

  static void list(auto &value, auto &&field) {
    field("against", value.against);
    field("target", value.target);
    field("first_seed", value.firstSeed);
    field("shard_index", value.shardIndex);
    field("shard_count", value.shardCount);
    field("launches", value.launches);
    field("source", value.source);
    field("triton", value.triton);
    field("tilecheck", value.tilecheck);
  }
};

/// What became of a program or a reduction. The first are the kinds of a verdict.
enum class Ending : uint8_t {
  Agree,
  Mismatch,
  Crash,
  Error,
  Undefined,
  Inconclusive,
  Suspicious,
  /// A failure did not show again.
  Unconfirmed,
  Unreduced,
  /// The program had its answer from the passes alone.
  Unemulated,
  /// tilecheck itself failed.
  Internal,
};

constexpr Ending endingOf(Verdict::Kind kind) { return static_cast<Ending>(kind); }
std::string_view nameOf(Ending ending);
std::optional<Ending> endingNamed(std::string_view name);

/// A cause for which programs got no answer.
struct Reason {
  /// The name of an `Ending`.
  std::string verdict;
  /// Without places and numbers, so that like causes read alike.
  std::string text;
  uint64_t count = 0;
  /// The first few.
  std::vector<uint64_t> seeds;

  static void list(auto &value, auto &&field) {
    field("verdict", value.verdict);
    field("text", value.text);
    field("count", value.count);
    field("seeds", value.seeds);
  }
};

struct Totals {
  uint64_t programs = 0;
  uint64_t launches = 0;
  /// On the clock, over all runs.
  double seconds = 0;
  /// Of CPU time, reductions included.
  double tritonSeconds = 0;
  double ownSeconds = 0;
  /// On the clock, summed over the jobs.
  double reducingSeconds = 0;
  /// Programs by the name of their verdict, or as `unconfirmed`. They add up to `programs`.
  Counts verdicts;
  /// Programs by the line of `--suppress` that matched them.
  Counts suppressed;
  /// By signature, the wrong results that were not reduced, and so belong to no finding.
  Counts ungrouped;
  /// The commonest first.
  std::vector<Reason> reasons;

  /// Whether any program agreed, or showed a bug.
  bool hasJudged() const;

  static void list(auto &value, auto &&field) {
    field("programs", value.programs);
    field("launches", value.launches);
    field("seconds", value.seconds);
    field("triton_seconds", value.tritonSeconds);
    field("tilecheck_seconds", value.ownSeconds);
    field("reducing_seconds", value.reducingSeconds);
    field("verdicts", value.verdicts);
    field("suppressed", value.suppressed);
    field("ungrouped", value.ungrouped);
    field("reasons", value.reasons);
  }
};

struct PassCount {
  uint64_t run = 0;
  uint64_t changed = 0;
  /// Runs on the LLVM dialect, of which it is not known whether they changed anything.
  uint64_t unobserved = 0;

  static void list(auto &value, auto &&field) {
    field("run", value.run);
    field("changed", value.changed);
    field("unobserved", value.unobserved);
  }
};

struct Coverage {
  /// Programs by op name, by feature, and by their number of ops in decimal.
  Counts ops;
  Counts features;
  Counts sizes;
  /// By target, then by pass.
  std::map<std::string, std::map<std::string, PassCount>> passes;

  static void list(auto &value, auto &&field) {
    field("ops", value.ops);
    field("features", value.features);
    field("sizes", value.sizes);
    field("passes", value.passes);
  }
};

/// One bug, as far as a campaign can tell bugs apart.
struct FindingRecord {
  /// Its case is in `findings/<name>`. The name follows from the signature and the fingerprint.
  std::string name;
  /// A mismatch or a crash.
  Ending verdict = Ending::Crash;
  Against against = Against::Passes;
  /// Empty if none is blamed.
  std::string pass;
  std::string target;
  BugSignature signature;
  /// For a wrong result: the essential ops of the reduced kernel. Otherwise empty.
  std::string fingerprint;
  std::string message;
  std::string triton;
  /// Of the program that the case was made from.
  uint64_t seed = 0;
  /// How many programs showed it.
  uint64_t count = 0;
  /// Seconds into the campaign.
  double firstSeen = 0;
  bool isConfirmed = false;
  /// If not, the folder holds the whole program, and has no repro.py or report.md.
  bool isReduced = false;
  /// Whether the last run's `--suppress` names it.
  bool isSuppressed = false;
  uint64_t opsBefore = 0;
  uint64_t opsAfter = 0;

  static void list(auto &value, auto &&field) {
    field("name", value.name);
    field("verdict", value.verdict);
    field("against", value.against);
    field("pass", value.pass);
    field("target", value.target);
    field("signature", value.signature);
    field("fingerprint", value.fingerprint);
    field("message", value.message);
    field("triton", value.triton);
    field("seed", value.seed);
    field("count", value.count);
    field("first_seen", value.firstSeen);
    field("confirmed", value.isConfirmed);
    field("reduced", value.isReduced);
    field("suppressed", value.isSuppressed);
    field("ops_before", value.opsBefore);
    field("ops_after", value.opsAfter);
  }
};

struct Record {
  /// Where it was loaded from.
  std::string folder;
  Setup setup;
  Totals totals;
  Coverage coverage;
  /// In the order in which they were stored.
  std::vector<FindingRecord> findings;

  std::string folderOf(const FindingRecord &finding) const;

  static void list(auto &value, auto &&field) {
    field("setup", value.setup);
    field("totals", value.totals);
    field("coverage", value.coverage);
    field("findings", value.findings);
  }
};

/// Whether `folder` has a campaign.json.
bool isCampaign(const std::string &folder);

/// Reads a campaign, which may be running. A damaged or newer one is an error.
Result<Record> loadRecord(const std::string &folder);
Result<Record> parseRecord(const json::Object &object, const std::string &folder);

/// Whether two findings, perhaps of different shards, count as one bug.
bool isSameBug(const FindingRecord &a, const FindingRecord &b);

/// As campaign.json has them.
json::Object toJson(const Record &record);
json::Object toJson(const FindingRecord &finding);

} // namespace tilecheck::campaign
