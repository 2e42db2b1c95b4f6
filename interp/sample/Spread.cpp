#include "interp/sample/Spread.h"

#include "interp/range/Loose.h"

#include <algorithm>
#include <vector>

namespace tilecheck {
namespace {

/// The spread of 8 samples is about three standard deviations, and that of 64 nearly five.
constexpr double spreadsEachWay = 2;
/// Of the mean magnitude. Some hundred additions in bf16 stay below it.
constexpr double largestRounding = 1.0 / 8;

} // namespace

Margin::Margin(std::span<const Spread> spreads, Inference inference) {
  std::vector<double> sizes;
  double magnitudes = 0;
  for (const Spread &spread : spreads) {
    sizes.push_back(spread.size());
    magnitudes += spread.all.isFinite() ? spread.all.magnitude() : 0;
  }
  if (sizes.empty())
    return;
  auto middle = sizes.begin() + static_cast<ptrdiff_t>(sizes.size() / 2);
  std::ranges::nth_element(sizes, middle);
  double median = *middle;
  common = inference == Inference::Possible ? std::ranges::max(sizes) : median;
  areClose = std::isfinite(common) &&
             median <= largestRounding * magnitudes / static_cast<double>(sizes.size());
}

Interval Margin::around(const Spread &spread, Scalar type) const {
  double margin = spreadsEachWay * (spread.size() + common);
  if (!std::isfinite(margin))
    return {-infinity, infinity, spread.all.mayBeNaN};
  if (margin == 0 || !spread.all.isFinite())
    return spread.all;
  return loose::enclose({spread.all.lo - margin, spread.all.hi + margin}, type);
}

} // namespace tilecheck
