#include "interp/onchip/GlobalCopies.h"

#include "interp/memory/Memory.h"

namespace tilecheck {

void GlobalAccess::add(size_t lane, int64_t address, size_t count) {
  // A stray address is a fault of the access itself.
  if (address < 0 || address > INT64_MAX / 2)
    return;
  int64_t end = address + static_cast<int64_t>(count) * laneBytes;
  if (Run *last = runs.empty() ? nullptr : &runs.back();
      last && last->end == address &&
      last->begin + static_cast<int64_t>(lane - last->lane) * laneBytes == address)
    last->end = end;
  else
    runs.push_back({lane, address, end});
}

void GlobalCopies::add(const GlobalAccess &access, Event end) {
  Runs &runs = access.write ? writes : reads;
  for (const GlobalAccess::Run &run : access.runs) {
    int64_t first = run.begin, last = run.end;
    Run added{last, {access.actor, access.write, end}};
    longestRun = std::max(longestRun, last - first);
    auto [begin, after] = runs.equal_range(first);
    // Whatever comes after this copy comes after the earlier ones of its timeline too.
    auto superseded = std::find_if(begin, after, [&](const Runs::value_type &entry) {
      const Copy &copy = entry.second.copy;
      return entry.second.end == last && copy.event.timeline == end.timeline &&
             copy.write == access.write;
    });
    if (superseded != after)
      superseded->second = added;
    else
      runs.emplace_hint(after, first, added);
  }
}

bool GlobalCopies::mayConflict(uint32_t buffer, bool isWrite) const {
  auto hasAny = [&](const Runs &runs) {
    auto run = runs.lower_bound(Memory::baseOf(buffer));
    return run != runs.end() && Memory::windowOf(run->first) == buffer;
  };
  return hasAny(writes) || (isWrite && hasAny(reads));
}

std::vector<GlobalCopies::Overlap> GlobalCopies::overlapsOf(const GlobalAccess &access,
                                                            const Clock &known) const {
  std::vector<Overlap> overlaps;
  auto search = [&](const Runs &runs) {
    for (auto [lane, first, last] : access.runs) {
      for (auto entry = runs.upper_bound(first - longestRun);
           entry != runs.end() && entry->first < last; ++entry) {
        const auto &[end, copy] = entry->second;
        bool commutes = copy.write == access.write && copy.write != AtomicKind::Swap;
        if (end <= first || commutes || known.has(copy.event))
          continue;
        for (int64_t index = std::max<int64_t>(entry->first - first, 0) / access.laneBytes;
             first + index * access.laneBytes < std::min(end, last); ++index)
          overlaps.push_back(
              {lane + static_cast<size_t>(index), first + index * access.laneBytes, copy});
      }
    }
  };
  search(writes);
  if (access.write)
    search(reads);
  return overlaps;
}

void GlobalCopies::forget(const Clock &known) {
  if (reads.size() + writes.size() <= 2 * keptRuns)
    return;
  for (Runs *runs : {&reads, &writes})
    std::erase_if(*runs, [&](const auto &entry) { return known.has(entry.second.copy.event); });
  keptRuns = reads.size() + writes.size();
}

} // namespace tilecheck
