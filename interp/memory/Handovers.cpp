#include "interp/memory/Handovers.h"

#include "llvm/ADT/DenseSet.h"

#include <algorithm>

namespace tilecheck {
namespace {

constexpr size_t maxEntries = size_t{1} << 22;
constexpr uint64_t maxWork = 100'000'000;

} // namespace

void Handovers::noteWrite(Moment now, Place place, bool releases) {
  add({.moment = now, .address = Memory::addressOf(place), .isWrite = true, .isOrdered = releases});
}

void Handovers::noteRead(Moment now, Place place, bool acquires, Moment stored) {
  add({.moment = now,
       .stored = stored,
       .address = Memory::addressOf(place),
       .isOrdered = acquires});
}

void Handovers::add(const Entry &entry) {
  isExhausted |= entries.size() == maxEntries;
  if (!isExhausted)
    entries.push_back(entry);
}

Handovers::Chain Handovers::between(Moment earlier, Moment now) {
  isExhausted |= work > maxWork;
  if (isExhausted)
    return Chain::Ordered;
  auto [answer, isNew] = known.try_emplace({earlier.time, now.time});
  if (isNew)
    answer->second = leads(earlier, now.program, Chain::Ordered)   ? Chain::Ordered
                     : leads(earlier, now.program, Chain::Relaxed) ? Chain::Relaxed
                                                                   : Chain::None;
  return answer->second;
}

bool Handovers::leads(Moment earlier, uint32_t program, Chain kind) {
  llvm::SmallDenseMap<uint32_t, uint32_t, 8> informedAt{{earlier.program, earlier.time}};
  llvm::SmallDenseSet<int64_t, 8> informedPlaces;
  auto isInformed = [&](Moment moment) {
    return informedAt.lookup_or(moment.program, ~uint32_t{0}) <= moment.time;
  };
  auto first = std::ranges::lower_bound(entries, earlier.time, {},
                                        [](const Entry &entry) { return entry.moment.time; });
  for (const Entry &entry : std::span(first, entries.end())) {
    ++work;
    if (kind == Chain::Ordered && !entry.isOrdered)
      continue;
    if (entry.isWrite) {
      if (isInformed(entry.moment))
        informedPlaces.insert(entry.address);
    } else if (informedPlaces.contains(entry.address) || isInformed(entry.stored)) {
      if (entry.moment.program == program)
        return true;
      informedAt.try_emplace(entry.moment.program, entry.moment.time);
    }
  }
  return false;
}

} // namespace tilecheck
