#include "fuzz/report/Merge.h"

#include "fuzz/report/View.h"
#include "oracle/reference/Subject.h"
#include "support/File.h"

namespace tilecheck::report {
namespace {

using campaign::Counts;
using campaign::Ending;
using campaign::FindingRecord;
using campaign::Reason;
using campaign::Record;

void add(Counts &sum, const Counts &counts) {
  for (const auto &[key, count] : counts)
    sum[key] += count;
}

void add(std::vector<Reason> &sum, const Reason &reason) {
  constexpr size_t mostSeeds = 5;
  auto same = llvm::find_if(sum, [&](const Reason &other) {
    return other.verdict == reason.verdict && other.text == reason.text;
  });
  Reason &total = same == sum.end() ? sum.emplace_back(Reason{reason.verdict, reason.text}) : *same;
  total.count += reason.count;
  for (uint64_t seed : reason.seeds)
    if (total.seeds.size() < mostSeeds && !llvm::is_contained(total.seeds, seed))
      total.seeds.push_back(seed);
}

void add(campaign::Totals &sum, const campaign::Totals &totals) {
  sum.programs += totals.programs;
  sum.launches += totals.launches;
  sum.seconds += totals.seconds;
  sum.tritonSeconds += totals.tritonSeconds;
  sum.ownSeconds += totals.ownSeconds;
  sum.reducingSeconds += totals.reducingSeconds;
  add(sum.verdicts, totals.verdicts);
  add(sum.suppressed, totals.suppressed);
  add(sum.ungrouped, totals.ungrouped);
  for (const Reason &reason : totals.reasons)
    add(sum.reasons, reason);
}

void add(campaign::Coverage &sum, const campaign::Coverage &coverage) {
  add(sum.ops, coverage.ops);
  add(sum.features, coverage.features);
  add(sum.sizes, coverage.sizes);
  for (const auto &[target, passes] : coverage.passes)
    for (const auto &[pass, count] : passes) {
      campaign::PassCount &total = sum.passes[target][pass];
      total.run += count.run;
      total.changed += count.changed;
      total.unobserved += count.unobserved;
    }
}

/// A kernel that the interpreter cannot take may still be a good reproducer of a crash.
std::string faultOf(const std::string &folder) {
  if (!isFolder(folder))
    return "its folder is missing";
  auto describe = [&](Failure failure) {
    if (failure.place.file.starts_with(folder))
      failure.place.file.erase(0, folder.size() + 1);
    return failure.summary();
  };
  Notes ignoredNotes;
  CaseRequest request{.input = folder};
  Result<Case> source = openCase(request, ignoredNotes);
  if (!source)
    return describe(source.failure());
  Result<Subject> subject = prepare(std::move(*source), request, CaseBuffers::Move, ignoredNotes);
  bool isDamaged = !subject && subject.failure().kind == Failure::Kind::Error;
  return isDamaged ? describe(subject.failure()) : "";
}

struct Sighting {
  const Record *record;
  const FindingRecord *finding;
  /// Whether its shard is counted already.
  bool isCopy = false;
};

Bug combine(std::vector<Sighting> sightings, std::vector<Warning> &warnings) {
  std::ranges::stable_sort(sightings, {}, [](const Sighting &each) {
    return std::tuple(!each.finding->isConfirmed, !each.finding->isReduced, each.finding->opsAfter);
  });
  Bug bug;
  for (const Sighting &sighting : sightings) {
    std::string folder = sighting.record->folderOf(*sighting.finding);
    std::string fault = faultOf(folder);
    if (fault.empty() || bug.folder.empty())
      bug = {*sighting.finding, sighting.record->setup, folder, 0, fault};
    if (fault.empty())
      break;
    warnings.push_back({folder, concat("this finding is damaged: ", fault)});
  }
  bool hasOriginal = !llvm::all_of(sightings, std::mem_fn(&Sighting::isCopy));
  bug.record.count = 0;
  for (const auto &[record, finding, isCopy] : sightings) {
    if (isCopy && hasOriginal)
      continue;
    ++bug.shards;
    bug.record.count += finding->count;
    bug.record.firstSeen = std::min(bug.record.firstSeen, finding->firstSeen);
    bug.record.isSuppressed &= finding->isSuppressed;
  }
  return bug;
}

} // namespace

uint64_t Merged::countBugs(Ending verdict) const {
  return llvm::count_if(bugs, [&](const Bug &bug) {
    return bug.record.verdict == verdict && !bug.record.isSuppressed;
  });
}

Merged merge(Shards shards) {
  Merged merged{.shards = std::move(shards)};
  merged.warnings = merged.shards.warnings;
  std::vector<std::vector<Sighting>> groups;
  auto addSighting = [&](const Sighting &sighting) {
    auto group = llvm::find_if(groups, [&](const std::vector<Sighting> &each) {
      return campaign::isSameBug(*each.front().finding, *sighting.finding);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(sighting);
  };
  for (const Record &record : merged.shards.records) {
    add(merged.totals, record.totals);
    add(merged.coverage, record.coverage);
    merged.longestSeconds = std::max(merged.longestSeconds, record.totals.seconds);
    for (const FindingRecord &finding : record.findings)
      addSighting({.record = &record, .finding = &finding});
  }
  for (const Record &record : merged.shards.copies)
    for (const FindingRecord &finding : record.findings)
      addSighting({.record = &record, .finding = &finding, .isCopy = true});

  std::ranges::stable_sort(merged.totals.reasons, std::greater(), &Reason::count);
  for (std::vector<Sighting> &group : groups)
    merged.bugs.push_back(combine(std::move(group), merged.warnings));
  std::ranges::stable_sort(merged.bugs, {}, [](const Bug &bug) {
    const FindingRecord &finding = bug.record;
    return std::tuple(finding.isSuppressed, finding.verdict != Ending::Mismatch, finding.firstSeen);
  });
  return merged;
}

std::string headline(const Merged &merged) {
  uint64_t wrong = merged.countBugs(Ending::Mismatch), crashes = merged.countBugs(Ending::Crash);
  uint64_t suppressed = merged.bugs.size() - wrong - crashes;
  return concat(wrong + crashes
                    ? concat(counted(wrong, "wrong result"), " and ", counted(crashes, "crash"))
                : merged.totals.hasJudged() || !merged.totals.programs ? "no findings"
                                                                       : "nothing could be judged",
                " in ", counted(merged.totals.programs, "program"),
                suppressed ? concat(", and ", suppressed, " suppressed") : "");
}

json::Object toJson(const Merged &merged) {
  json::Object sum = campaign::toJson(Record{.totals = merged.totals, .coverage = merged.coverage});
  json::Array campaigns, findings;
  for (const Record &record : merged.shards.records)
    campaigns.push_back(
        json::Object{{"folder", jsonString(record.folder)},
                     {"setup", std::move(campaign::toJson(Record{.setup = record.setup})["setup"])},
                     {"programs", record.totals.programs},
                     {"seconds", record.totals.seconds}});
  for (const Bug &bug : merged.bugs) {
    json::Object finding = campaign::toJson(bug.record);
    finding["folder"] = jsonString(bug.folder);
    finding["shards"] = bug.shards;
    finding["fault"] = bug.fault.empty() ? json::Value(nullptr) : jsonString(bug.fault);
    findings.push_back(std::move(finding));
  }
  return json::Object{{"campaigns", std::move(campaigns)},
                      {"totals", std::move(sum["totals"])},
                      {"coverage", std::move(sum["coverage"])},
                      {"findings", std::move(findings)}};
}

} // namespace tilecheck::report
