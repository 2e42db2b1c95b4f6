#include "fuzz/report/Page.h"

#include "fuzz/campaign/Fields.h"
#include "support/List.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SHA256.h"

#include <Embedded.h>

namespace tilecheck::report {
namespace {

using campaign::Counts;
using campaign::Ending;
using campaign::Record;
using campaign::Setup;

/// What the shards have for one setting.
std::string valuesOf(const Merged &merged, auto setting, const char *ifEmpty) {
  std::set<std::string> values;
  for (const Record &record : merged.shards.records) {
    std::string_view value = campaign::storedText(record.setup.*setting);
    values.emplace(value.empty() ? ifEmpty : value);
  }
  return listOf(std::vector(values.begin(), values.end()));
}

json::Value summary(const Merged &merged) {
  const campaign::Totals &totals = merged.totals;
  std::vector<std::pair<std::string, uint64_t>> counts(totals.verdicts.begin(),
                                                       totals.verdicts.end());
  llvm::stable_sort(counts, [](const auto &a, const auto &b) { return a.second > b.second; });
  json::Array verdicts;
  double start = 0, programs = static_cast<double>(totals.programs);
  for (const auto &[name, count] : counts) {
    if (!count)
      continue;
    std::optional<Ending> ending = campaign::endingNamed(name);
    const char *style = ending == Ending::Agree      ? "legal"
                        : ending == Ending::Mismatch ? "wrong"
                        : ending == Ending::Crash    ? "crash"
                                                     : "undetermined";
    auto share = static_cast<double>(count);
    verdicts.push_back(view({{"name", name},
                             {"count", grouped(count)},
                             {"style", style},
                             {"x", percent(start, programs)},
                             {"width", percent(share, programs)}}));
    start += share;
  }
  double cpu = totals.tritonSeconds + totals.ownSeconds;
  return view(
      {{"programs", grouped(totals.programs)},
       {"launches", grouped(totals.launches)},
       {"time", durationText(merged.longestSeconds)},
       {"speed",
        totals.seconds > 0 ? llvm::formatv("{0:f1}", programs / totals.seconds).str() : ""},
       {"inTriton", cpu > 0 ? llvm::formatv("{0:p0}", totals.tritonSeconds / cpu).str() : ""},
       {"verdicts", std::move(verdicts)}});
}

std::string barWidth(uint64_t part, uint64_t whole) {
  return percent(static_cast<double>(part), static_cast<double>(whole));
}

json::Array countRows(const Counts &counts) {
  uint64_t most = counts.empty() ? 0 : std::ranges::max(llvm::make_second_range(counts));
  json::Array rows;
  for (const auto &[name, count] : counts)
    rows.push_back(
        view({{"name", name}, {"count", grouped(count)}, {"bar", barWidth(count, most)}}));
  return rows;
}

/// The programs that neither agreed nor count towards a finding.
json::Value otherPrograms(const campaign::Totals &totals) {
  if (totals.reasons.empty() && totals.ungrouped.empty() && totals.suppressed.empty())
    return nullptr;
  json::Array reasons;
  for (const campaign::Reason &reason : totals.reasons)
    reasons.push_back(
        view({{"verdict", reason.verdict},
              {"text", reason.text},
              {"count", grouped(reason.count)},
              {"seeds", llvm::join(llvm::map_range(reason.seeds, concat<uint64_t>), " ")}}));
  return view({{"reasons", std::move(reasons)},
               {"ungrouped", countRows(totals.ungrouped)},
               {"suppressed", countRows(totals.suppressed)}});
}

/// A pass that never changed the IR is named apart from one of which that is not known.
json::Value targetView(const std::string &target,
                       const std::map<std::string, campaign::PassCount> &passes) {
  json::Array rows, idle;
  uint64_t unknown = 0;
  for (const auto &[name, count] : passes) {
    bool isKnown = count.changed || !count.unobserved;
    unknown += !isKnown;
    if (isKnown && !count.changed)
      idle.push_back(view({{"name", name}}));
    rows.push_back(view({{"name", name},
                         {"runs", grouped(count.run)},
                         {"changed", isKnown ? grouped(count.changed) : ""},
                         {"bar", barWidth(count.changed, count.run)}}));
  }
  return view({{"name", target},
               {"total", counted(passes.size(), "pass")},
               {"changing", passes.size() - idle.size() - unknown},
               {"unknown", unknown ? concat(unknown) : ""},
               {"passes", std::move(rows)},
               {"idle", std::move(idle)}});
}

json::Value sizesView(const Counts &sizes) {
  std::map<uint64_t, uint64_t> programs;
  uint64_t total = 0, below = 0;
  for (const auto &[text, count] : sizes)
    if (uint64_t size = 0; !llvm::StringRef(text).getAsInteger(10, size)) {
      programs[size] += count;
      total += count;
    }
  for (auto [size, count] : programs) {
    below += count;
    if (below * 2 >= total)
      return view({{"least", grouped(programs.begin()->first)},
                   {"most", counted(programs.rbegin()->first, "op")},
                   {"median", grouped(size)}});
  }
  return nullptr;
}

json::Value campaignView(const Record &record) {
  const Setup &setup = record.setup;
  std::vector<std::string> flags{"--seed", concat(setup.firstSeed)};
  if (setup.shardCount > 1)
    llvm::append_values(flags, "--shard", concat(setup.shardIndex, "/", setup.shardCount));
  llvm::append_range(flags, generatorFlags(setup));
  return view({{"folder", record.folder},
               {"flags", llvm::join(flags, " ")},
               {"triton", setup.triton},
               {"programs", grouped(record.totals.programs)},
               {"time", durationText(record.totals.seconds)},
               {"findings", grouped(record.findings.size())}});
}

} // namespace

std::string pageText(const Merged &merged) {
  json::Array warnings, findings, targets, tallies;
  for (const Warning &warning : merged.warnings)
    warnings.push_back(view({{"place", warning.place.text()}, {"message", warning.message}}));
  for (auto [index, bug] : llvm::enumerate(merged.bugs))
    findings.push_back(findingView(bug, index + 1));
  for (const auto &[target, passes] : merged.coverage.passes)
    targets.push_back(targetView(target, passes));
  for (const auto &[title, noun, counts] :
       {std::tuple("Ops", "op", &merged.coverage.ops),
        std::tuple("Features", "feature", &merged.coverage.features)})
    if (!counts->empty())
      tallies.push_back(view({{"title", title},
                              {"total", counted(counts->size(), noun)},
                              {"rows", countRows(*counts)}}));
  std::string title = headline(merged);
  const std::vector<Record> &records = merged.shards.records;
  json::Value page = view(
      {{"version", TILECHECK_VERSION},
       {"styleSheet", embedded::Page_css},
       {"styleHash",
        llvm::encodeBase64(llvm::SHA256::hash(llvm::arrayRefFromStringRef(embedded::Page_css)))},
       {"title", title},
       {"heading", concat(llvm::toUpper(title[0]), title.substr(1))},
       {"triton", valuesOf(merged, &Setup::triton, "unknown")},
       {"against", valuesOf(merged, &Setup::against, "unknown")},
       {"target", valuesOf(merged, &Setup::target, "a target drawn for each seed")},
       {"shards", records.size() > 1 ? concat(records.size()) : ""},
       {"warnings", std::move(warnings)},
       {"summary", summary(merged)},
       {"timeline", timelineView(merged)},
       {"findings", std::move(findings)},
       {"other", otherPrograms(merged.totals)},
       {"sizes", sizesView(merged.coverage.sizes)},
       {"targets", std::move(targets)},
       {"tallies", std::move(tallies)},
       {"campaigns", json::Array(llvm::map_range(records, campaignView))}});
  return render(embedded::Page_mustache, page);
}

} // namespace tilecheck::report
