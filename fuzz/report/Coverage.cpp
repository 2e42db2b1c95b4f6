// Which passes, ops and features the programs exercised.
#include "fuzz/report/Page.h"

namespace tilecheck::report {
namespace {

using campaign::Counts;
using campaign::PassCount;

Html bar(uint64_t part, uint64_t whole) {
  return tag("svg.bar", {{"aria-hidden", "true"}},
             tag("rect",
                 {{"width", percent(static_cast<double>(part), static_cast<double>(whole))},
                  {"height", "100%"}},
                 {}));
}

Html countList(const char *title, const char *noun, const Counts &counts) {
  if (counts.empty())
    return {};
  uint64_t most = std::ranges::max(llvm::make_second_range(counts));
  Html items;
  for (const auto &[name, count] : counts)
    items += tag("li", tag("code", name) + tag("span", grouped(count)) + bar(count, most));
  return tag("h3", title) +
         tag("p.quiet",
             concat(counted(counts.size(), noun), ", each with its number of programs.")) +
         tag("ul.counts", items);
}

/// A pass that never changed the IR is named apart from one of which that is not known.
Html passesOf(const std::string &target, const std::map<std::string, PassCount> &passes) {
  Html rows, idle;
  uint64_t idleCount = 0, unseenCount = 0;
  for (const auto &[name, count] : passes) {
    bool isUnseen = !count.changed && count.unobserved;
    unseenCount += isUnseen;
    if (!count.changed && !isUnseen) {
      ++idleCount;
      idle += tag("li", tag("code", name));
    }
    Html changed = isUnseen ? tag("td.number.quiet", "not known") : numberCell(count.changed);
    rows += tag("tr", tag("td", tag("code", name)) + numberCell(count.run) + changed +
                          tag("td", isUnseen ? Html() : bar(count.changed, count.run)));
  }
  std::string tally = concat(passes.size() - idleCount - unseenCount, " of ",
                             counted(passes.size(), "pass"), " changed the IR");
  if (unseenCount)
    tally += concat("; of ", unseenCount, " on the LLVM dialect it is not known");
  Html html = folded(tag("b", target) + concat(": ", tally),
                     table({"Pass", "#Runs", "#Changed the IR", ""}, rows));
  if (idleCount)
    html += tag("ul.idle", tag("li.quiet", "Never changed the IR:") + idle);
  return tag("div.target", html);
}

std::string sizeText(const Counts &sizes) {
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
      return concat("Programs have ", grouped(programs.begin()->first), " to ",
                    counted(programs.rbegin()->first, "op"), ", and ", grouped(size),
                    " at the median.");
  }
  return "";
}

} // namespace

Html coverageSection(const campaign::Coverage &coverage) {
  Html content;
  if (std::string sizes = sizeText(coverage.sizes); !sizes.empty())
    content += tag("p", sizes);
  if (!coverage.passes.empty())
    content += tag("h3", "Passes");
  for (const auto &[target, passes] : coverage.passes)
    content += passesOf(target, passes);
  content +=
      countList("Ops", "op", coverage.ops) + countList("Features", "feature", coverage.features);
  return section("coverage", "What was exercised",
                 content.empty() ? tag("p.quiet", "Nothing yet.") : content);
}

} // namespace tilecheck::report
