// What one program has on its processor: shared and tensor memory, barriers, and work under way.
#pragma once

#include "interp/onchip/GlobalCopies.h"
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
  /// The same for the last group that has been.
  uint64_t awaitedGroups = 0;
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

struct TensorMap {
  /// Those of a descriptor.
  std::vector<Tile> parts;
  const MapFormat *format = nullptr;
  bool isFenced = false;
};

/// A TMA store that no wait has finished, which other programs may therefore not see yet.
struct LateStore {
  const Instruction *access = nullptr;
  AtomicKind kind = AtomicKind::Swap;
  Tile pointers, mask;
  /// For each lane, whether it changed memory.
  std::vector<bool> changes;
  Event end;
  /// Whether the program has made an atomic write since.
  bool isOvertaken = false;
};

class OnChipState {
public:
  OnChipState(OnChipLog &log, uint32_t program) : log(log), program(program) {}

  Agent &agent(unsigned partition);
  bool hasPartitions() const { return agents.size() > 1; }
  Allocation &allocation(Label label) {
    return allocations.try_emplace(label, log, program, label).first->second;
  }
  /// The barrier in the first element of `view`.
  MBarrier &barrier(const OnChipView &view);
  size_t barrierCount() const { return barriers.size(); }
  /// "barrier 2 of the ttg.local_alloc at k.py:3:1".
  Phrase describeBarrier(const OnChipView &view) const;

  /// Spoils the other buffers that a pass has placed in the bytes of `written`.
  Status overwriteNeighbours(Label written, Actor actor, const Clock &known);
  /// Notes that a write may or may not have gone anywhere.
  void taintContents(Taints taints);
  /// A TMA store that may still be reading its buffer, if there is one.
  std::optional<Actor> pendingStore();

  GlobalCopies copies;
  /// Oldest first. Kept only in a run with a history.
  std::vector<LateStore> lateStores;
  /// By address.
  std::map<int64_t, TensorMap> tensorMaps;
  /// Grows whenever a partition that waits may be able to go on.
  uint64_t version = 0;
  /// How many programs this one has cancelled, and whether a request has failed.
  unsigned cancelled = 0;
  bool hasFailedToCancel = false;

private:
  OnChipLog &log;
  uint32_t program;
  Timeline timelineCount = 0;
  std::deque<Agent> agents;
  std::map<Label, Allocation> allocations;
  std::map<std::pair<Label, int64_t>, MBarrier> barriers;
};

} // namespace tilecheck
