// What one program has on its processor: shared and tensor memory, barriers, and work under way.
#pragma once

#include "interp/onchip/Allocation.h"
#include "interp/onchip/MBarrier.h"

#include <array>
#include <map>

namespace tilecheck {

/// The work that one partition has given to one unit.
struct Queue {
  /// Stands for all of it.
  Event issued;
  /// The ticks at which the groups that have not been awaited end, oldest first.
  std::deque<uint64_t> groups;
};

/// A partition, as far as on-chip memory is concerned.
struct Agent {
  unsigned partition = 0;
  Clock known;
  std::array<Queue, unitCount> queues;

  /// The wait that it is in, for the report of a deadlock.
  struct Wait {
    uint32_t site = 0;
    OnChipView barrier;
    bool parity = false;
  };
  std::optional<Wait> wait;

  Queue &queue(Unit unit) { return queues[static_cast<size_t>(unit)]; }
  /// What is finished when all the work that `unit` has been given is.
  Clock knownAfter(Unit unit) {
    Clock after = known;
    after.add(queue(unit).issued);
    return after;
  }
};

/// The parts of a descriptor, and the size of its elements.
struct TensorMap {
  std::vector<Tile> parts;
  int64_t elementBytes = 0;
};

class OnChipState {
public:
  OnChipState(Machine &machine, uint32_t program) : machine(machine), program(program) {}

  Agent &agent(unsigned partition);
  Allocation &allocation(Label label) {
    return allocations.try_emplace(label, machine, program, label).first->second;
  }
  /// The barrier in the first element of `view`.
  MBarrier &barrier(const OnChipView &view);
  size_t barrierCount() const { return barriers.size(); }
  /// "barrier 2 of the ttg.local_alloc at k.py:3:1".
  Phrase describeBarrier(const OnChipView &view) const;

  /// Notes that a write may or may not have gone anywhere.
  void taintContents(Taints taints);
  /// Called when the program ends.
  Status finish();

  /// By address.
  std::map<int64_t, TensorMap> tensorMaps;
  /// Grows whenever a partition that waits may be able to go on.
  uint64_t version = 0;

private:
  Machine &machine;
  uint32_t program;
  Timeline timelineCount = 0;
  std::deque<Agent> agents;
  std::map<Label, Allocation> allocations;
  std::map<std::pair<Label, int64_t>, MBarrier> barriers;
};

} // namespace tilecheck
