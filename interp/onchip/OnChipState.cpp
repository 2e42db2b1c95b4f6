#include "interp/onchip/OnChipState.h"

#include "interp/onchip/OnChipLog.h"

namespace tilecheck {

Agent &OnChipState::agent(unsigned partition) {
  while (agents.size() <= partition) {
    Agent &added = agents.emplace_back();
    added.partition = agents.size() - 1;
    for (Queue &queue : added.queues)
      queue.issued.timeline = timelineCount++;
  }
  return agents[partition];
}

MBarrier &OnChipState::barrier(const OnChipView &view) {
  bool isPlaced = log.plan.code[view.allocation].get<Extent>().placement.stageBytes != 0;
  int64_t place = isPlaced ? allocation(view.allocation).addressOf(view) : view.walk.offset;
  auto [entry, isNew] = barriers.try_emplace({view.allocation, place}, timelineCount);
  timelineCount += isNew;
  return entry->second;
}

Phrase OnChipState::describeBarrier(const OnChipView &view) const {
  return Phrase("barrier ", view.walk.offset / static_cast<int64_t>(view.walk.count()), " of ",
                describe(log.plan, {log.plan.code[view.allocation].site}));
}

Status OnChipState::overwriteNeighbours(Label written, Actor actor, const Clock &known) {
  const Extent &own = log.plan.code[written].get<Extent>();
  if (own.begin == own.end)
    return {};
  for (auto &[label, allocation] : allocations) {
    const Extent &other = log.plan.code[label].get<Extent>();
    if (label == written || std::max(own.begin, other.begin) >= std::min(own.end, other.end))
      continue;
    TILECHECK_TRY(allocation.spoil(actor, known));
    for (auto entry = barriers.lower_bound({label, 0});
         entry != barriers.end() && entry->first.first == label; ++entry)
      entry->second.invalidate();
  }
  return {};
}

void OnChipState::taintContents(Taints taints) {
  for (auto &[label, allocation] : allocations)
    allocation.addTaints(taints);
  for (auto &[address, map] : tensorMaps)
    map.parts.front().addTaints(taints);
}

std::optional<Actor> OnChipState::pendingStore() {
  for (auto &[label, allocation] : allocations)
    if (std::optional<Actor> store = allocation.pendingStore(agent(0).known))
      return store;
  return std::nullopt;
}

} // namespace tilecheck
