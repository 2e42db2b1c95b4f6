// The chart of findings over time. Its x is in percent, so it fits any width and its text stays
// put.
#include "fuzz/report/Page.h"

#include "llvm/Support/MathExtras.h"

namespace tilecheck::report {
namespace {

constexpr uint64_t chartHeight = 160;

/// A round number of seconds that cuts `whole` into at most four parts.
double timeStep(double whole) {
  for (double step : {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800})
    if (whole <= 4 * step)
      return step;
  double step = 3600;
  while (whole > 4 * step)
    step *= 2;
  return step;
}

class Chart {
public:
  Chart(double seconds, uint64_t most)
      : seconds(seconds), countStep(llvm::divideCeil(most, 4)),
        highest(llvm::alignTo(most, countStep)) {}

  Html axes() const {
    Html html;
    for (uint64_t count = 0; count <= highest; count += countStep)
      html += line("rule", 0, count, seconds, count) +
              tag("text.row", {{"x", -8}, {"y", yOf(count) + 4}}, grouped(count));
    double step = timeStep(seconds);
    for (unsigned tick = 0; tick * step <= seconds; ++tick)
      html += tag("text.column", {{"x", percent(tick * step, seconds)}, {"y", chartHeight + 20}},
                  durationText(tick * step));
    return html;
  }

  /// A line that steps up at each bug of one style, with a dot that leads to its card.
  Html series(const std::vector<Bug> &bugs, std::string_view style) const {
    Html lines, dots;
    double time = 0;
    uint64_t count = 0;
    for (auto [index, bug] : llvm::enumerate(bugs)) {
      if (styleOf(bug) != style)
        continue;
      double next = bug.record.firstSeen;
      lines += line(style, time, count, next, count) + line(style, next, count, next, count + 1);
      time = next;
      Html tip = tag("title", concat(durationText(time), ": ", bug.record.signature));
      dots += tag("a", {{"href", concat("#", anchorOf(index))}},
                  tag(concat("circle.", style),
                      {{"cx", percent(time, seconds)}, {"cy", yOf(++count)}, {"r", 4}}, tip));
    }
    return count ? lines + line(style, time, count, seconds, count) + dots : Html();
  }

private:
  uint64_t yOf(uint64_t count) const { return chartHeight - count * chartHeight / highest; }

  Html line(std::string_view style, double from, uint64_t low, double to, uint64_t high) const {
    return tag(concat("line.", style),
               {{"x1", percent(from, seconds)},
                {"y1", yOf(low)},
                {"x2", percent(to, seconds)},
                {"y2", yOf(high)}},
               {});
  }

  double seconds;
  uint64_t countStep, highest;
};

} // namespace

Html timelineSection(const Merged &merged) {
  uint64_t wrong = merged.countBugs(campaign::Ending::Mismatch),
           crashes = merged.countBugs(campaign::Ending::Crash);
  if (wrong + crashes == 0)
    return {};
  double seconds = merged.longestSeconds;
  for (const Bug &bug : merged.bugs)
    seconds = std::max(seconds, bug.record.firstSeen);
  Chart chart(std::clamp(seconds, 1.0, 1e12), std::max(wrong, crashes));
  Html svg =
      tag("svg", {{"height", chartHeight}, {"aria-label", "Distinct findings over time"}},
          chart.axes() + chart.series(merged.bugs, "crash") + chart.series(merged.bugs, "wrong"));
  Html legend = tag("li", tag("span.key.wrong", {}) + counted(wrong, "wrong result")) +
                tag("li", tag("span.key.crash", {}) + counted(crashes, "crash"));
  if (merged.shards.records.size() > 1)
    legend += tag("li", "Each shard's time counts from its own start.");
  return section("timeline", "Findings over time",
                 tag("div.chart", svg) + tag("ul.legend", legend));
}

} // namespace tilecheck::report
