// Adds up shards, and opens the best reproducer of each bug.
#pragma once

#include "fuzz/report/Shards.h"

namespace tilecheck::report {

struct Bug {
  /// That of the smallest reproducer that is intact, with the count of all shards and the earliest
  /// time.
  campaign::FindingRecord record;
  /// Of the campaign that has that reproducer.
  campaign::Setup setup;
  std::string folder;
  /// How many shards found it.
  uint64_t shards = 0;
  /// Why its case cannot be used. Empty if it can.
  std::string fault;
};

struct Merged {
  Shards shards;
  campaign::Totals totals;
  campaign::Coverage coverage;
  /// The time of the shard that ran longest.
  double longestSeconds = 0;
  /// Wrong results, then crashes, then what is suppressed; each in the order of their finding.
  std::vector<Bug> bugs;
  /// Those of the shards, and one for each damaged finding.
  std::vector<Warning> warnings;

  /// Of the bugs that are not suppressed.
  uint64_t countBugs(campaign::Ending verdict) const;
};

Merged merge(Shards shards);

/// "1,200 programs, 2 wrong results and 1 crash".
std::string headline(const Merged &merged);

/// The fields that docs/report.md lists.
json::Object toJson(const Merged &merged);

} // namespace tilecheck::report
