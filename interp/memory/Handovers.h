// The atomics of a run in their order, to tell whether one program can have heard from another.
#pragma once

#include "interp/memory/Memory.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecheck {

/// A time in a program.
struct Moment {
  uint32_t program = 0;
  uint32_t time = 0;
};

class Handovers {
public:
  /// What leads from one moment to another.
  enum class Chain : uint8_t {
    None,
    /// Atomics that carry the news, but that are not all releases and acquires.
    Relaxed,
    Ordered,
  };

  void noteWrite(Moment now, Place place, bool releases);
  /// `stored` is the plain store that it reads, or has time 0. That counts as a release.
  void noteRead(Moment now, Place place, bool acquires, Moment stored);

  /// To the latest read of `program`, which was at `now.time`. Past the limits on memory and work,
  /// every chain counts as ordered.
  Chain between(Moment earlier, Moment now);

private:
  struct Entry {
    Moment moment;
    Moment stored;
    int64_t address = 0;
    bool isWrite = false;
    bool isOrdered = false;
  };

  void add(const Entry &entry);
  bool leads(Moment earlier, uint32_t program, Chain kind);

  std::vector<Entry> entries;
  /// By the times of the two moments, which no two programs share.
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, Chain> known;
  uint64_t work = 0;
  bool isExhausted = false;
};

} // namespace tilecheck
