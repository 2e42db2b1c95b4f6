#include "interp/onchip/Chip.h"

#include "interp/engine/Machine.h"
#include "support/Text.h"

namespace tilecheck {

Agent &Chip::agent(unsigned partition) {
  while (agents.size() <= partition) {
    Agent &added = agents.emplace_back();
    added.partition = agents.size() - 1;
    for (Queue &queue : added.queues)
      queue.issued.timeline = timelineCount++;
  }
  return agents[partition];
}

MBarrier &Chip::barrier(const ChipView &view) {
  auto [entry, isNew] = barriers.try_emplace({view.allocation, view.walk.offset}, timelineCount);
  timelineCount += isNew;
  return entry->second;
}

Phrase Chip::describeBarrier(const ChipView &view) const {
  return Phrase("barrier ", view.walk.offset / static_cast<int64_t>(view.walk.count()), " of ",
                describe(machine.plan, {machine.plan.code[view.allocation].site}));
}

void Chip::doubtContents(Doubts doubts) {
  for (auto &[label, allocation] : allocations)
    allocation.addDoubts(doubts);
  for (auto &[address, map] : tensorMaps)
    map.parts.front().addDoubts(doubts);
}

Status Chip::finish() {
  for (auto &[label, allocation] : allocations)
    TILECHECK_TRY(allocation.abandon(agent(0).known));
  return {};
}

} // namespace tilecheck
