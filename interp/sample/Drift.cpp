#include "interp/sample/Drift.h"

#include "interp/memory/Containment.h"
#include "interp/sample/Spread.h"
#include "support/SplitMix.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecheck {
namespace {

constexpr Taints otherTaints = taint::undetermined & ~taint::schedule;

bool mayDrift(const StoredRun &run) {
  return isFloat(run.type) && (run.taints & taint::undetermined) == taint::schedule;
}

} // namespace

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
    uint64_t balance = 0;
    bool varies = false;
    for (size_t index = 0, size = byteWidth(run.type); mayDrift(run) && index < run.count;
         ++index) {
      uint64_t old = after.bitsAt(run.offsetOf(index), size);
      uint64_t now = other.bitsAt(run.offsetOf(index), size);
      if (old == now)
        continue;
      double distance = decodeFloat(now, run.type) - decodeFloat(old, run.type);
      if (!std::isfinite(distance))
        return false;
      shift[index] = {std::max(shift[index].down, -distance), std::max(shift[index].up, distance)};
      balance += scramble(now) - scramble(old);
      varies = true;
    }
    if (varies && run.item)
      balances[run.item] += balance;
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
