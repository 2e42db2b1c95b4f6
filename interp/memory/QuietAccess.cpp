// Enters an access in the history by ranges of lanes, for as long as there is nothing to report.
#include "interp/memory/History.h"
#include "interp/tile/Packing.h"
#include "support/Vectors.h"

#include <cstring>

namespace tilecheck {

class History::QuietAccess {
public:
  QuietAccess(History &history, const Footprint &footprint, Touch touch, const std::byte *stored)
      : history(history), buffer(footprint.buffer), cells(history.cells[buffer]), touch(touch),
        stored(stored), contents(history.memory.at({buffer, 0})), size(byteWidth(footprint.type)),
        shift(history.memory.granuleShift(buffer)),
        isRead(history.memory.traitsOf(buffer).isLoaded) {}

  bool enter(const Stretch &stretch) {
    uint64_t begin = stretch.offset >> shift;
    if (stretch.length > 1 && stretch.stride == int64_t{1} << shift && size == size_t{1} << shift)
      return cells.allPieces(begin, begin + stretch.length, [&](auto first, auto last, Cell cell) {
        return enterPiece(cell, first, last, stretch.lane + (first - begin));
      });
    for (size_t index = 0; index < stretch.length; ++index) {
      uint64_t offset = stretch.offsetOf(index);
      touch.lane = static_cast<int32_t>(stretch.lane + index);
      for (uint64_t granule = offset >> shift; granule < (offset + size) >> shift; ++granule) {
        Cell cell = cells[granule];
        bool changesValue = changesAt(cell, offset, touch.lane);
        const Known *step = quietStep(cell, granule, changesValue);
        if (!step)
          return false;
        note(*step, cell, granule, granule + 1);
        cells.fill(granule, granule + 1, cellAfter(cell, step->to, granule, touch, changesValue));
      }
    }
    return true;
  }

private:
  /// A step that has nothing new to report.
  struct Known {
    uint32_t from = 0, to = 0;
    int32_t distance = 0, firstLane = noLane;
    bool isContended = false;
    /// Those that keep their places.
    llvm::SmallVector<Hazard *, 2> hazards;
  };

  /// Whether anything depends on which lanes of a store change their places.
  bool needsComparing(Cell cell) const { return stored && (cell.past || isRead); }

  bool changesAt(Cell cell, uint64_t offset, size_t lane) const {
    return !touch.isWrite ? cell.hasChanged
                          : !needsComparing(cell) ||
                                std::memcmp(stored + lane * size, contents + offset, size) != 0;
  }

  /// How many of `count` lanes, from this one on, change their places or not as it does.
  size_t countAlike(uint64_t offset, size_t lane, size_t count, bool changesValue) const {
    size_t alike = 1;
    withSize(size, [&](auto width) {
      auto isAlike = [=, now = stored + lane * width, old = contents + offset](size_t index) {
        return (bitsAt(now, index, width) != bitsAt(old, index, width)) == changesValue;
      };
      constexpr size_t block = 128;
      for (; alike < count && isAlike(alike); ++alike)
        while (alike % block == 16 && alike + block < count &&
               allLanes(block, [=](size_t index) { return isAlike(alike + 1 + index); }))
          alike += block;
    });
    return alike;
  }

  /// For granules that each hold one lane, the first of which is `lane`.
  bool enterPiece(Cell cell, uint64_t begin, uint64_t end, size_t lane) {
    // Lanes that leave equal cells are filled together, which keeps their groups whole.
    uint64_t filled = begin, at = begin;
    Cell next;
    while (at < end) {
      touch.lane = static_cast<int32_t>(lane + (at - begin));
      bool changesValue = changesAt(cell, at << shift, touch.lane);
      const Known *step = quietStep(cell, at, changesValue);
      if (!step)
        break;
      size_t count = step->firstLane > touch.lane ? 1
                     : needsComparing(cell)
                         ? countAlike(at << shift, touch.lane, end - at, changesValue)
                         : end - at;
      note(*step, cell, at, at + count);
      if (Cell own = cellAfter(cell, step->to, at, touch, changesValue); own != next)
        cells.fill(std::exchange(filled, at), at, std::exchange(next, own));
      at += count;
    }
    cells.fill(filled, at, next);
    return at == end;
  }

  const Known *quietStep(Cell cell, uint64_t granule, bool changesValue) {
    Known &known = lastSteps[changesValue];
    if (known.from == cell.past && known.distance == distanceOf(cell, granule, touch) &&
        touch.lane >= known.firstLane) [[likely]]
      return &known;
    const Step &step = history.stepOf(cell, granule, touch, changesValue);
    const Conflict &conflict = step.conflicts[changesValue];
    bool keepsPlaces = history.detail == Detail::EveryPlace;
    bool repeatsValue = conflict.kind == Conflict::Duplicate && !changesValue &&
                        conflict.other.time != touch.time && !keepsPlaces;
    // What an atomic does to its place is not looked at here.
    bool needsValue = keepsPlaces && touch.isAtomic &&
                      (touch.kind == AtomicKind::Swap || history.pasts[step.to].hasMixedKinds ||
                       !conflict.lapses.empty());
    if ((conflict.kind != Conflict::None && !repeatsValue) || needsValue)
      return nullptr;
    known = {step.from, step.to, step.distance, noLane, conflict.isContended};
    for (const Lapse &lapse : llvm::make_first_range(conflict.lapses)) {
      auto found = history.hazards.found.find(lapse);
      if (found == history.hazards.found.end() && (keepsPlaces || !isSilent(lapse.flaw)))
        return nullptr;
      if (keepsPlaces)
        known.hazards.push_back(&found->second);
    }
    known.firstLane = step.firstLanes[changesValue];
    return &known;
  }

  void note(const Known &step, Cell cell, uint64_t begin, uint64_t end) {
    if (step.isContended)
      history.contend(buffer, begin, end, cell);
    for (Hazard *hazard : step.hazards)
      hazard->add(Memory::addressOf({buffer, begin << shift}), (end - begin) << shift);
  }

  History &history;
  uint32_t buffer;
  CellMap<Cell> &cells;
  Touch touch;
  const std::byte *stored, *contents;
  size_t size;
  int shift;
  bool isRead;
  /// By `changesValue`.
  std::array<Known, 2> lastSteps;
};

bool History::enterQuietly(const Footprint &footprint, Touch touch, const std::byte *stored) {
  if (!contention.racingWriters[footprint.buffer].empty())
    return false;
  if (!touch.isWrite && !footprint.stretches.empty())
    wasRead[footprint.buffer] = true;
  QuietAccess access(*this, footprint, touch, stored);
  return llvm::all_of(footprint.stretches,
                      [&](const Stretch &stretch) { return access.enter(stretch); });
}

} // namespace tilecheck
