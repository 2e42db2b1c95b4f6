#include "interp/sample/Estimate.h"

#include "interp/range/Loose.h"
#include "support/Assert.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

constexpr size_t sampleSize = 512;
constexpr size_t valuesPerRoughOne = 256;

bool hasRange(const StoredValue &value) {
  return isFloat(value.type) && !(value.taints & taint::undetermined) && !isPoint(value.legal);
}

double sureSize(const Interval &x) { return x.isFinite() ? absolute(x).lo : 0; }

/// Whether `x` is nearly as wide as its numbers, and as those around it, are large.
bool isRough(const Interval &x, double typicalSize) {
  return !x.isFinite() || 2 * (x.hi - x.lo) > std::max(sureSize(x), typicalSize);
}

/// Runs that all round alike may still lie next to a point where the rounding changes, in the
/// result or, for a type that is computed in, in operands as large as the values around it.
Interval withSlack(const Interval &x, Scalar type, double typicalSize) {
  if (bitWidth(type) < 32 || !x.isFinite())
    return widenedByUlps(x, type, 1);
  double slack = 8 * ulpOf(std::max(x.magnitude(), typicalSize), type);
  return loose::enclose({x.lo - slack, x.hi + slack}, type);
}

std::vector<StoredValue> sampleOf(const StoredValues &values) {
  size_t step = values.size() / sampleSize | 1;
  std::vector<StoredValue> sample;
  size_t index = 0;
  for (const StoredRun &run : values.runs()) {
    for (; index < run.count; index += step)
      sample.push_back(values.at(run, index));
    index -= run.count;
  }
  return sample;
}

} // namespace

bool needsEstimate(const LegalBuffer &buffer) {
  if (buffer.taints & taint::undetermined)
    return false;
  std::vector<StoredValue> sample = sampleOf(buffer.stored);
  double typicalSize = 0;
  for (const StoredValue &value : sample)
    if (const auto *range = std::get_if<Interval>(&value.legal))
      typicalSize += sureSize(*range) / static_cast<double>(sample.size());
  size_t rough = llvm::count_if(sample, [&](const StoredValue &value) {
    return hasRange(value) && isRough(std::get<Interval>(value.legal), typicalSize);
  });
  return rough * valuesPerRoughOne > sample.size();
}

bool Estimate::include(const LegalBuffer &run) {
  bool isOfUse = false;
  if (run.stored.size() == spreads.size() && !(run.taints & ~taint::schedule)) {
    size_t index = 0;
    auto next = proved.stored.begin();
    for (StoredValue sample : run.stored) {
      StoredValue value = *next;
      ++next;
      Spread &spread = spreads[index++];
      if (!hasRange(value))
        continue;
      bool isAlike = sample.offset == value.offset && sample.type == value.type &&
                     !(sample.taints & taint::undetermined & ~taint::schedule);
      spread.include(isAlike ? std::get<Interval>(sample.legal) : Interval::anything());
      const auto &range = std::get<Interval>(value.legal);
      isOfUse |= spread.all.isFinite() &&
                 (!range.isFinite() || 2 * (spread.all.hi - spread.all.lo) < range.hi - range.lo);
    }
  }
  return isOfUse;
}

bool Estimate::narrow(LegalBuffer &buffer, Inference inference) const {
  TILECHECK_ASSERT(buffer.stored.size() == spreads.size());
  auto isEstimated = [&](const StoredValue &value, size_t index) {
    return hasRange(value) && spreads[index].all.isFinite();
  };
  std::map<uint32_t, std::vector<Spread>> bySite;
  size_t index = 0;
  for (StoredValue value : buffer.stored)
    if (isEstimated(value, index++))
      bySite[value.site].push_back(spreads[index - 1]);
  std::map<uint32_t, std::pair<Margin, double>> margins;
  for (const auto &[site, alike] : bySite) {
    double typicalSize = 0;
    for (const Spread &spread : alike)
      typicalSize += sureSize(spread.all) / static_cast<double>(alike.size());
    margins.try_emplace(site, Margin(alike, inference), typicalSize);
  }
  bySite.clear();

  bool hasChanged = false;
  index = 0;
  buffer.stored = buffer.stored.edited([&](StoredValue &value) {
    if (!isEstimated(value, index++))
      return;
    const Spread &spread = spreads[index - 1];
    const auto &[margin, typicalSize] = margins.at(value.site);
    auto &range = std::get<Interval>(value.legal);
    // Narrower ranges stay as they were proved, and so do those of which a rare order overflows.
    if (!isRough(range, typicalSize / 2) ||
        (range.mayBeInfinite() &&
         16 * std::max(typicalSize, spread.all.magnitude()) > formatOf(value.type).max))
      return;
    Interval estimate = margin.isRounding()
                            ? withSlack(margin.around(spread, value.type), value.type, typicalSize)
                            : Interval{-infinity, infinity};
    estimate = {std::max(range.lo, estimate.lo), std::min(range.hi, estimate.hi)};
    if (estimate.hasNumbers() && estimate != range) {
      range = estimate;
      hasChanged = true;
    }
  });
  return hasChanged;
}

} // namespace tilecheck
