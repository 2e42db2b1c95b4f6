// The bytes of global memory that one program's asynchronous copies read and write. The data moves
// when a copy is issued, and this says which later accesses were not entitled to rely on that.
#pragma once

#include "interp/onchip/Allocation.h"

#include <map>

namespace tilecheck {

/// What one access does to global memory.
struct GlobalAccess {
  /// Active lanes from `lane` on, whose bytes follow each other from the address `begin` to `end`.
  struct Run {
    size_t lane;
    int64_t begin, end;
  };

  /// Adds `count` such lanes, which come after all that it has.
  void add(size_t lane, int64_t address, size_t count);

  Actor actor;
  /// None for a read, and Swap for a plain store.
  std::optional<AtomicKind> write;
  size_t laneCount = 1;
  int64_t laneBytes = 1;
  std::vector<Run> runs;
};

class GlobalCopies {
public:
  struct Copy {
    Actor actor;
    std::optional<AtomicKind> write;
    /// Its end.
    Event event;
  };
  /// A lane of an access, and a copy of its bytes that may be unfinished.
  struct Overlap {
    size_t lane = 0;
    int64_t address = 0;
    Copy copy;
  };

  void add(const GlobalAccess &access, Event end);
  /// Whether a copy that an access to `buffer` could conflict with is on record.
  bool mayConflict(uint32_t buffer, bool isWrite) const;
  /// The lanes of `access` that conflict with a copy that is not `known` to be finished. Updates
  /// of one kind commute, and so do not.
  std::vector<Overlap> overlapsOf(const GlobalAccess &access, const Clock &known) const;
  /// Now and then drops the copies that are `known` to be finished. All partitions must know it.
  void forget(const Clock &known);

private:
  struct Run {
    int64_t end = 0;
    Copy copy;
  };
  /// By their first address.
  using Runs = std::multimap<int64_t, Run>;

  Runs reads, writes;
  int64_t longestRun = 0;
  size_t keptRuns = 0;
};

} // namespace tilecheck
