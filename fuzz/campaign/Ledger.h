// The books of a campaign: which seeds are done, which failures are one finding, and which are
// worth reducing. It touches no file and reads no clock.
#pragma once

#include "fuzz/campaign/Suppressions.h"
#include "fuzz/campaign/Task.h"

#include <cmath>

namespace tilecheck::campaign {

inline constexpr const char *waitingFolderName = "waiting";
inline constexpr const char *workFolderName = "work";

/// A confirmed failure that is yet to be reduced.
struct Waiting {
  uint64_t seed = 0;
  Ending verdict = Ending::Crash;
  Against against = Against::Passes;
  BugSignature signature;
  /// Its case, from the campaign's folder. The first with a signature is a finding already.
  std::string folder;
  double firstSeen = 0;
  uint64_t size = 0;
  /// Whether it lacks a trait of each bug that is known under its signature.
  bool isNovel = false;

  bool isFinding() const { return folder.starts_with(findingsFolderName); }

  static void list(auto &value, auto &&field) {
    field("seed", value.seed);
    field("verdict", value.verdict);
    field("against", value.against);
    field("signature", value.signature);
    field("folder", value.folder);
    field("first_seen", value.firstSeen);
    field("ops", value.size);
    field("novel", value.isNovel);
  }
};

/// What has come of the reductions for one signature.
struct Trail {
  std::vector<std::string> fingerprints;
  /// How many in a row have given nothing new.
  uint64_t streak = 0;
  /// How many failures have only been counted since one was kept.
  uint64_t skipped = 0;

  static void list(auto &value, auto &&field) {
    field("fingerprints", value.fingerprints);
    field("streak", value.streak);
    field("skipped", value.skipped);
  }
};

/// A folder that is to be renamed once the record is safe. Without `to`, it is removed.
struct Move {
  std::string from;
  std::string to;

  static void list(auto &value, auto &&field) {
    field("from", value.from);
    field("to", value.to);
  }
};

/// What a campaign needs to go on, beside its record.
struct Progress {
  /// How many of the shard's seeds have been given out.
  uint64_t started = 0;
  /// Those of them that are not counted yet.
  std::vector<uint64_t> unfinished;
  std::vector<Waiting> waiting;
  std::map<BugSignature, Trail> trails;
  std::vector<Move> moves;
  uint64_t reductions = 0;
  /// On the clock, summed over the jobs.
  double testingSeconds = 0;
  double waitingSeconds = 0;

  static void list(auto &value, auto &&field) {
    field("started", value.started);
    field("unfinished", value.unfinished);
    field("waiting", value.waiting);
    field("trails", value.trails);
    field("moves", value.moves);
    field("reductions", value.reductions);
    field("testing_seconds", value.testingSeconds);
    field("slow_seconds", value.waitingSeconds);
  }
};

/// What time there is for reductions.
struct Allowance {
  /// Whether they must keep to their share of it.
  bool isRationed = false;
  /// What those under way have taken so far.
  double runningSeconds = 0;
  /// The time that is left, over that which the reduction of a hang takes.
  double roomForHangs = INFINITY;
};

class Ledger {
public:
  Ledger(Record record, Progress progress, Suppressions suppressions);

  /// The next test, if a seed is left among the first `seeds` of all shards.
  std::optional<Task> takeTest(std::optional<uint64_t> seeds);
  bool hasSeeds(std::optional<uint64_t> seeds) const;
  /// The most promising reduction that `allowance` leaves room for.
  std::optional<Task> takeReduction(const Allowance &allowance);

  /// Counts a task that took `seconds`. Gives the finding that it made or reduced, if any, which
  /// lasts until the next call.
  const FindingRecord *finish(const Task &task, const Outcome &outcome, double seconds);

  /// About how long the waiting reductions will take, in sum.
  double backlogSeconds() const;

  Record record;
  Progress progress;

private:
  std::optional<uint64_t> nextSeed(std::optional<uint64_t> seeds) const;
  std::vector<Settled> settled() const;
  FindingRecord *find(const std::string &name);
  uint64_t countWaiting(const BugSignature &signature) const;
  void addReason(Ending ending, const std::string &message, uint64_t seed);
  void addCoverage(const Outcome &outcome);
  FindingRecord describe(uint64_t seed, const Outcome &outcome) const;
  const FindingRecord *addTest(const Task &task, const Outcome &outcome);
  const FindingRecord *addFailure(const Task &task, const Outcome &outcome);
  const FindingRecord *addReduction(const Task &task, const Outcome &outcome);
  const FindingRecord *addGrouped(const Task &task, const Waiting &waiting, FindingRecord reduced,
                                  bool isCutShort);

  Suppressions suppressions;
  /// The seeds whose test or reduction is under way.
  std::set<uint64_t> busy;
  /// The signatures that have been suppressed in this run.
  std::set<BugSignature> silenced;
};

/// `message` without its place and its numbers.
std::string generalized(std::string_view message);

} // namespace tilecheck::campaign
