#include "interp/onchip/OnChipState.h"

#include "interp/engine/Machine.h"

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
  auto [entry, isNew] = barriers.try_emplace({view.allocation, view.walk.offset}, timelineCount);
  timelineCount += isNew;
  return entry->second;
}

Phrase OnChipState::describeBarrier(const OnChipView &view) const {
  return Phrase("barrier ", view.walk.offset / static_cast<int64_t>(view.walk.count()), " of ",
                describe(machine.plan, {machine.plan.code[view.allocation].site}));
}

void OnChipState::taintContents(Taints taints) {
  for (auto &[label, allocation] : allocations)
    allocation.addTaints(taints);
  for (auto &[address, map] : tensorMaps)
    map.parts.front().addTaints(taints);
}

Status OnChipState::finish() {
  for (auto &[label, allocation] : allocations)
    TILECHECK_TRY(allocation.abandon(agent(0).known));
  return {};
}

} // namespace tilecheck
