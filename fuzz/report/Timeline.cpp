// The chart of findings over time. Its x is in percent, so it fits any width and its text stays
// put.
#include "fuzz/report/Page.h"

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

} // namespace

json::Value timelineView(const Merged &merged) {
  uint64_t wrong = merged.countBugs(campaign::Ending::Mismatch),
           crashes = merged.countBugs(campaign::Ending::Crash), most = std::max(wrong, crashes);
  if (most == 0)
    return nullptr;
  double seconds = merged.longestSeconds;
  for (const Bug &bug : merged.bugs)
    seconds = std::max(seconds, bug.record.firstSeen);
  seconds = std::clamp(seconds, 1.0, 1e12);
  uint64_t countStep = llvm::divideCeil(most, 4), highest = llvm::alignTo(most, countStep);
  auto yOf = [&](uint64_t count) { return chartHeight - count * chartHeight / highest; };

  json::Array rules, ticks, series;
  for (uint64_t count = 0; count <= highest; count += countStep)
    rules.push_back(
        view({{"y", yOf(count)}, {"labelY", yOf(count) + 4}, {"count", grouped(count)}}));
  double step = timeStep(seconds);
  for (unsigned tick = 0; tick * step <= seconds; ++tick)
    ticks.push_back(view({{"x", percent(tick * step, seconds)},
                          {"y", chartHeight + 20},
                          {"time", durationText(tick * step)}}));
  // A line steps up at each bug of its style.
  for (std::string_view style : {"crash", "wrong"}) {
    json::Array steps;
    std::string x = percent(0, seconds);
    for (auto [index, bug] : llvm::enumerate(merged.bugs)) {
      if (styleOf(bug) != style)
        continue;
      std::string lastX = std::exchange(x, percent(bug.record.firstSeen, seconds));
      steps.push_back(view({{"lastX", lastX},
                            {"lastY", yOf(steps.size())},
                            {"x", x},
                            {"y", yOf(steps.size() + 1)},
                            {"number", index + 1},
                            {"time", durationText(bug.record.firstSeen)},
                            {"signature", bug.record.signature.text()}}));
    }
    if (uint64_t count = steps.size())
      series.push_back(
          view({{"style", style}, {"steps", std::move(steps)}, {"x", x}, {"y", yOf(count)}}));
  }
  return view({{"height", chartHeight},
               {"rules", std::move(rules)},
               {"ticks", std::move(ticks)},
               {"series", std::move(series)},
               {"wrong", counted(wrong, "wrong result")},
               {"crashes", counted(crashes, "crash")}});
}

} // namespace tilecheck::report
