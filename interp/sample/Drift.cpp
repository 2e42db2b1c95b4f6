#include "interp/sample/Drift.h"

#include "interp/memory/Containment.h"
#include "interp/sample/Spread.h"
#include "support/SplitMix.h"
#include "support/Vectors.h"

#include "llvm/ADT/DenseMap.h"

#include <cstring>

namespace tilecheck {
namespace {

constexpr Taints otherTaints = taint::undetermined & ~taint::schedule;

bool mayDrift(const StoredRun &run) {
  return isFloat(run.type) && run.type != Scalar::F64 &&
         (run.taints & taint::undetermined) == taint::schedule;
}

constexpr size_t chunk = 256;

/// It does not depend on the order of the numbers.
uint64_t hashSum(const float *numbers, size_t count) {
  return vectorised<Vectors::Avx512>([=] {
    uint64_t sum = 0;
    for (size_t index = 0; index < count; ++index)
      sum += scramble(std::bit_cast<uint32_t>(numbers[index]));
    return sum;
  });
}

} // namespace

bool Drift::widen(Shift *shifts, const float *old, const float *now, size_t count) {
  return allLanes(count, [=](size_t i) {
    bool isSame = std::bit_cast<uint32_t>(now[i]) == std::bit_cast<uint32_t>(old[i]);
    float distance = isSame ? 0 : now[i] - old[i];
    shifts[i] = {std::max(shifts[i].down, -distance), std::max(shifts[i].up, distance)};
    return std::isfinite(distance);
  });
}

bool Drift::include(const Buffer &other) {
  if (shifts.empty() && holdsAll(first.stored, before, other,
                                 [](const StoredRun &run) { return run.taints & otherTaints; }))
    return true;
  if ((first.taints & taint::schedule) || !first.choices.empty() ||
      !holdsAll(first.stored, before, other,
                [](const StoredRun &run) { return mayDrift(run) || (run.taints & otherTaints); }))
    return false;

  shifts.resize(first.stored.size());
  // By item, it adds up to 0 over values that have only traded their places.
  llvm::DenseMap<uint64_t, uint64_t> balances;
  Shift *shift = shifts.data();
  for (const StoredRun &run : first.stored.runs()) {
    for (size_t first = 0; mayDrift(run) && first < run.count; first += chunk) {
      size_t count = std::min(chunk, run.count - first);
      std::array<float, chunk> old, now;
      widenFloats(&after.bytes[run.offsetOf(first)], old.data(), count, run.type);
      widenFloats(&other.bytes[run.offsetOf(first)], now.data(), count, run.type);
      if (!widen(shift + first, old.data(), now.data(), count))
        return false;
      if (run.item && std::memcmp(old.data(), now.data(), count * sizeof(float)) != 0)
        balances[run.item] += hashSum(now.data(), count) - hashSum(old.data(), count);
    }
    shift += run.count;
  }
  return !llvm::is_contained(llvm::make_second_range(balances), 0);
}

std::optional<StoredValues> Drift::conclude() const {
  if (shifts.empty())
    return first.stored.without(taint::schedule);
  auto spreadOf = [&](const StoredValue &value, Shift shift) {
    const auto &x = std::get<Interval>(value.legal);
    Spread spread;
    spread.include(x);
    if (x.hasNumbers())
      spread.all.include({x.lo - shift.down, x.hi + shift.up});
    return spread;
  };
  auto drifts = [](const StoredValue &value) {
    return isFloat(value.type) && (value.taints & taint::schedule);
  };

  std::map<uint32_t, std::vector<Spread>> bySite;
  for (const Shift *shift = shifts.data(); StoredValue value : first.stored)
    if (++shift; drifts(value))
      bySite[value.site].push_back(spreadOf(value, shift[-1]));
  std::map<uint32_t, Margin> margins;
  for (const auto &[site, spreads] : std::exchange(bySite, {}))
    if (!margins.try_emplace(site, spreads, Inference::Likely).first->second.isRounding())
      return std::nullopt;

  const Shift *shift = shifts.data();
  return first.stored.edited([&](StoredValue &value) {
    if (++shift; drifts(value))
      value.legal = margins.at(value.site).around(spreadOf(value, shift[-1]), value.type);
    value.taints &= ~taint::schedule;
  });
}

} // namespace tilecheck
