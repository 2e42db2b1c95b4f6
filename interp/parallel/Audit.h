// Reads the journals of a launch in the order of their programs, to see whether the programs meet.
#pragma once

#include "interp/memory/Journal.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace tilecheck {

class Audit {
public:
  Audit(const Memory &memory, bool isStrict);

  /// Whether the buffers are small enough to be audited.
  static bool canCover(const Memory &memory);

  /// Whether no load is of a place that was written before, so that the batch has read what it
  /// would have in its turn. If strict, also whether no place is written twice, unless only by
  /// atomics, and none was read but by the lane that stores it. There is then no race.
  /// It goes on where it stopped in a journal that has grown. After a false answer, later ones
  /// mean nothing.
  bool accepts(Journal &journal);

private:
  /// A bit for each granule. They are empty where nothing would ask.
  struct Marks {
    llvm::BitVector written, updated, read, readByMany;
  };

  bool acceptsLoad(const Journal::Entry &entry, const Footprint &footprint);
  bool acceptsStore(const Footprint &footprint);
  bool acceptsUpdate(const Footprint &footprint);
  /// Whether the program at hand has made a load with just these lanes and places.
  bool wasLoadedAlike(const Footprint &footprint) const;
  /// Calls `visit(begin, end)` with granules, and gives whether every call gave true.
  template <typename Visit>
  bool allGranules(const Footprint &footprint, Visit visit) const;

  const Memory &memory;
  bool isStrict;
  std::vector<Marks> buffers;
  const Journal *current = nullptr;
  uint32_t program = 0;
  /// The loads of that program, by their first address.
  llvm::DenseMap<int64_t, Journal::Entry> loads;
};

} // namespace tilecheck
