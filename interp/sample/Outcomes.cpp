#include "interp/sample/Outcomes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StableHashing.h"

#include <numeric>

namespace tilecheck {
namespace {

uint64_t hashOf(const Legal &legal, unsigned schedule) {
  if (const auto *x = std::get_if<Interval>(&legal))
    return llvm::stable_hash_combine(
        {schedule, std::bit_cast<uint64_t>(x->lo), std::bit_cast<uint64_t>(x->hi), x->mayBeNaN});
  const auto &x = std::get<IntRange>(legal);
  return llvm::stable_hash_combine(
      {schedule, static_cast<uint64_t>(x.lo), static_cast<uint64_t>(x.hi)});
}

std::vector<std::vector<uint32_t>> membersOf(llvm::IntEqClasses &classes, size_t count) {
  classes.compress();
  std::vector<std::vector<uint32_t>> members(classes.getNumClasses());
  for (uint32_t index = 0; index < count; ++index)
    members[classes[index]].push_back(index);
  return members;
}

} // namespace

bool dependsOnSchedule(const LegalBuffer &buffer) {
  return (buffer.taints | buffer.stored.anyTaints()) & taint::schedule;
}

void Outcomes::include(const LegalBuffer &buffer) {
  ++schedules;
  taints |= buffer.taints;
  for (const StoredValue &value : buffer.stored)
    include(value);
}

void Outcomes::include(const StoredValue &value) {
  auto [found, isNew] = slotAtOffset.try_emplace(value.offset, slots.size());
  uint32_t index = found->second;
  if (isNew) {
    slots.push_back({.first = value, .all = {value.legal}});
    byItem.grow(slots.size());
    bySite.grow(slots.size());
  }
  Slot &slot = slots[index];
  if (value.type != slot.first.type) {
    hasMixedTypes = true;
    return;
  }
  ++slot.schedules;
  slot.draws = slot.draws && value.draw ? llvm::stable_hash_combine(slot.draws, value.draw) : 0;
  slot.all.include({value.legal, value.taints});
  if (const auto *range = std::get_if<Interval>(&value.legal))
    slot.spread.include(*range);
  if (uint64_t change = hashOf(value.legal, schedules) - hashOf(slot.first.legal, schedules)) {
    slot.varies = true;
    slot.balance += change;
  }
  bySite.join(index, slotOfSite.try_emplace(value.site, index).first->second);
  if (value.item)
    byItem.join(index, slotOfItem.try_emplace(value.item, index).first->second);
}

std::vector<Outcomes::Indices> Outcomes::findTrades() {
  std::vector<Indices> trades = membersOf(byItem, slots.size());
  std::erase_if(trades, [&](const Indices &members) {
    uint64_t balance = 0;
    bool varies = false;
    for (uint32_t index : members) {
      const Slot &slot = slots[index];
      if (slot.schedules != schedules || slot.first.type != slots[members[0]].first.type ||
          (slot.all.taints & taint::undetermined & ~taint::schedule))
        return true;
      balance += slot.balance;
      varies |= slot.varies;
    }
    return balance != 0 || !varies;
  });
  return trades;
}

void Outcomes::settle(const Indices &group, Inference inference) {
  std::vector<Spread> spreads;
  for (uint32_t index : group)
    if (isFloat(slots[index].first.type))
      spreads.push_back(slots[index].spread);
  Margin margin(spreads, inference);

  auto rangeOf = [&](const Slot &slot) -> std::optional<Legal> {
    if (slot.schedules != schedules)
      return std::nullopt;
    if (isFloat(slot.first.type) && margin.isRounding())
      return margin.around(slot.spread, slot.first.type);
    return slot.varies ? std::nullopt : std::optional(slot.all.legal);
  };
  bool isTrusted = inference == Inference::Likely || llvm::all_of(group, [&](uint32_t index) {
                     return rangeOf(slots[index]).has_value();
                   });
  for (uint32_t index : group) {
    Slot &slot = slots[index];
    std::optional<Legal> range = isTrusted ? rangeOf(slot) : std::nullopt;
    slot.first.legal = range.value_or(slot.all.legal);
    slot.first.taints = (slot.all.taints & ~taint::schedule) | (range ? 0 : taint::schedule);
  }
}

LegalBuffer Outcomes::conclude(Inference inference, bool isFreeOfNaN) {
  std::vector<Indices> trades = findTrades();
  std::vector<bool> isTraded(slots.size());
  for (const Indices &members : trades)
    for (uint32_t index : members) {
      isTraded[index] = true;
      slots[index].first.taints |= taint::schedule;
    }
  for (Indices &group : membersOf(bySite, slots.size())) {
    std::erase_if(group, [&](uint32_t index) {
      return isTraded[index] || !((slots[index].all.taints | taints) & taint::schedule);
    });
    settle(group, inference);
  }

  Indices byOffset(slots.size()), positions(slots.size());
  std::iota(byOffset.begin(), byOffset.end(), 0);
  std::ranges::sort(byOffset, {}, [&](uint32_t index) { return slots[index].first.offset; });
  std::vector<StoredValue> values;
  bool mayGoAnywhere = hasMixedTypes;
  for (uint32_t index : byOffset) {
    const Slot &slot = slots[index];
    bool overlaps =
        !values.empty() && values.back().offset + byteWidth(values.back().type) > slot.first.offset;
    // A store that some schedule leaves out, or sends elsewhere, may go to yet another place.
    mayGoAnywhere |= overlaps || (inference == Inference::Possible && slot.schedules != schedules);
    positions[index] = values.size();
    if (!overlaps)
      values.push_back(slot.first);
  }
  LegalBuffer buffer{StoredValues(values), Taints(taints & ~taint::schedule)};
  if (mayGoAnywhere) {
    buffer.taints |= taint::schedule;
    return buffer;
  }
  buffer.isFreeOfNaN = isFreeOfNaN && llvm::any_of(buffer.stored, [](const StoredValue &value) {
                         return isFloat(value.type) && value.taints == taint::schedule;
                       });
  for (Indices &members : trades) {
    std::ranges::sort(members, {}, [&](uint32_t index) { return positions[index]; });
    Trade &trade = buffer.trades.emplace_back(Trade{.table = 1});
    for (uint32_t index : members) {
      trade.members.push_back(positions[index]);
      trade.table = trade.table && slots[index].draws
                        ? llvm::stable_hash_combine(trade.table, slots[index].draws)
                        : 0;
    }
  }
  return buffer;
}

} // namespace tilecheck
