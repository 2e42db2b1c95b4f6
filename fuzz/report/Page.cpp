#include "fuzz/report/Page.h"

#include "fuzz/campaign/Fields.h"
#include "support/List.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SHA256.h"

#include <set>

namespace tilecheck::report {
namespace {

using campaign::Counts;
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

Html header(const Merged &merged) {
  std::string title = headline(merged);
  title[0] = llvm::toUpper(title[0]);
  size_t shards = merged.shards.records.size();
  return tag(
      "header",
      tag("p.quiet", "tilecheck campaign") + tag("h1", title) +
          tag("p.quiet", concat("Triton ", valuesOf(merged, &Setup::triton, "unknown"),
                                " · against ", valuesOf(merged, &Setup::against, "unknown"), " · ",
                                valuesOf(merged, &Setup::target, "a target drawn for each seed"),
                                shards > 1 ? concat(" · ", shards, " shards") : "")));
}

Html warningBox(const Merged &merged) {
  Html items;
  for (const Warning &warning : merged.warnings)
    items += tag("li", tag("b", warning.place.text()) + ": " + warning.message);
  return items.empty() ? Html() : tag("ul.warnings", {{"id", "warnings"}}, items);
}

Html figures(const Merged &merged) {
  const campaign::Totals &totals = merged.totals;
  Html items;
  auto figure = [&](const std::string &value, const char *name) {
    items += tag("div", tag("dt", name) + tag("dd", value));
  };
  bool isSharded = merged.shards.records.size() > 1;
  figure(grouped(totals.programs), "Programs");
  figure(grouped(totals.launches), "Launches");
  figure(durationText(merged.longestSeconds), isSharded ? "Longest shard" : "Time");
  if (totals.seconds > 0)
    figure(llvm::formatv("{0:f1}", static_cast<double>(totals.programs) / totals.seconds),
           isSharded ? "Programs a second, per shard" : "Programs a second");
  if (double cpu = totals.tritonSeconds + totals.ownSeconds; cpu > 0)
    figure(llvm::formatv("{0:p0}", totals.tritonSeconds / cpu), "CPU time in Triton");
  return tag("dl.figures", items);
}

Html verdictBar(const campaign::Totals &totals) {
  std::vector<std::pair<std::string, uint64_t>> verdicts(totals.verdicts.begin(),
                                                         totals.verdicts.end());
  llvm::stable_sort(verdicts, [](const auto &a, const auto &b) { return a.second > b.second; });
  Html parts, items;
  double start = 0, whole = static_cast<double>(totals.programs);
  for (const auto &[verdict, count] : verdicts) {
    if (!count)
      continue;
    const char *style = campaign::endingNamed(verdict) == campaign::Ending::Agree      ? "legal"
                        : campaign::endingNamed(verdict) == campaign::Ending::Mismatch ? "wrong"
                        : campaign::endingNamed(verdict) == campaign::Ending::Crash
                            ? "crash"
                            : "undetermined";
    auto share = static_cast<double>(count);
    parts += tag(
        concat("rect.", style),
        {{"x", percent(start, whole)}, {"width", percent(share, whole)}, {"height", "100%"}}, {});
    items += tag("li", tag(concat("span.key.", style), {}) + concat(grouped(count), " ", verdict));
    start += share;
  }
  if (items.empty())
    return tag("p.quiet", "No program has been tested yet.");
  return tag("svg.verdicts", {{"aria-hidden", "true"}}, parts) + tag("ul.legend", items);
}

Html countTable(const char *title, const char *heading, const Counts &counts) {
  Html rows;
  for (const auto &[name, count] : counts)
    rows += tag("tr", tag("td.text", name) + numberCell(count));
  return rows.empty() ? Html() : tag("h3", title) + table({heading, "#Programs"}, rows);
}

/// The programs that neither agreed nor count towards a finding.
Html remainderSection(const campaign::Totals &totals) {
  Html rows;
  for (const campaign::Reason &reason : totals.reasons)
    rows += tag("tr",
                tag("td", reason.verdict) + tag("td.text", reason.text) + numberCell(reason.count) +
                    tag("td", llvm::join(llvm::map_range(reason.seeds, concat<uint64_t>), " ")));
  Html content;
  if (!rows.empty())
    content = tag("h3", "No answer") + table({"Verdict", "Cause", "#Programs", "Some seeds"}, rows);
  content +=
      countTable("Wrong, but not reduced, and so in no finding", "Signature", totals.ungrouped);
  content += countTable("Suppressed", "Line of --suppress", totals.suppressed);
  return content.empty() ? Html() : section("other", "Other programs", content);
}

Html campaignsSection(const Merged &merged) {
  Html rows;
  for (const Record &record : merged.shards.records) {
    const Setup &setup = record.setup;
    std::vector<std::string> flags{"--seed", concat(setup.firstSeed)};
    if (setup.shardCount > 1)
      llvm::append_values(flags, "--shard", concat(setup.shardIndex, "/", setup.shardCount));
    llvm::append_range(flags, generatorFlags(setup));
    rows += tag("tr", tag("td.text", record.folder) + tag("td.text", llvm::join(flags, " ")) +
                          tag("td", setup.triton) + numberCell(record.totals.programs) +
                          tag("td.number", durationText(record.totals.seconds)) +
                          numberCell(record.findings.size()));
  }
  return section("campaigns", "Campaigns",
                 table({"Folder", "Settings", "Triton", "#Programs", "#Time", "#Findings"}, rows));
}

Html head(const Merged &merged) {
  // Even markup that got past the escaping could run nothing, load nothing and restyle nothing.
  std::string policy =
      concat("default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-",
             llvm::encodeBase64(llvm::SHA256::hash(llvm::arrayRefFromStringRef(styleSheet))), "'");
  return tag("head",
             tag("meta", {{"charset", "utf-8"}}, {}) +
                 tag("meta", {{"http-equiv", "Content-Security-Policy"}, {"content", policy}}, {}) +
                 tag("meta",
                     {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}},
                     {}) +
                 tag("title", concat("tilecheck: ", headline(merged))) +
                 tag("style", Html::trusted(styleSheet)));
}

} // namespace

Html section(const char *id, const char *title, const Html &content) {
  return tag("section", {{"id", id}}, tag("h2", title) + content) + "\n";
}

Html table(std::initializer_list<std::string_view> headings, const Html &rows) {
  Html cells;
  for (std::string_view heading : headings)
    cells += heading.starts_with('#') ? tag("th.number", heading.substr(1)) : tag("th", heading);
  return tag("div.scroll", tag("table", tag("tr", cells) + rows));
}

Html numberCell(uint64_t number) { return tag("td.number", grouped(number)); }

Html folded(const Html &title, const Html &content) {
  return tag("details", tag("summary", title) + content);
}

std::string percent(double part, double whole) {
  return llvm::formatv("{0:p2}", whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0);
}

std::string anchorOf(size_t index) { return concat("finding-", index + 1); }

const char *styleOf(const Bug &bug) {
  return bug.record.isSuppressed
             ? "suppressed"
             : (bug.record.verdict == campaign::Ending::Crash ? "crash" : "wrong");
}

std::string pageText(const Merged &merged) {
  Html main = warningBox(merged) +
              tag("section", {{"id", "summary"}}, figures(merged) + verdictBar(merged.totals)) +
              timelineSection(merged) + findingsSection(merged) + remainderSection(merged.totals) +
              coverageSection(merged.coverage) + campaignsSection(merged);
  Html footer = tag("footer.quiet", "Written by tilecheck " TILECHECK_VERSION
                                    ". A campaign that is still running is shown as far as it had "
                                    "been saved.");
  Html body = tag("body", header(merged) + tag("main", main) + footer);
  return concat("<!DOCTYPE html>\n", tag("html", {{"lang", "en"}}, head(merged) + body).markup(),
                "\n");
}

} // namespace tilecheck::report
