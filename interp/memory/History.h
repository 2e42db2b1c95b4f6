// Who touched each place last, to tell races, missing barriers and dependence on the schedule.
#pragma once

#include "interp/memory/CellMap.h"
#include "interp/memory/Conflict.h"
#include "interp/memory/Footprint.h"
#include "interp/memory/SparseBits.h"

namespace tilecheck {

/// What runs have learnt about where programs meet. The first program to reach such a place cannot
/// know that it is one, so a launch is run again until this stops growing.
struct Contention {
  explicit Contention(size_t bufferCount)
      : places(bufferCount), racingWriters(bufferCount), isAnywhere(bufferCount) {}

  /// For each buffer, the granules whose value at a given moment depends on the schedule.
  std::vector<SparseBits> places;
  /// For each buffer and offset, a program whose write races with reads by others. What they read
  /// is poison: a kernel may load such a place as long as it drops the value.
  std::vector<llvm::DenseMap<uint64_t, uint32_t>> racingWriters;
  /// By the site of such a read, what to report if its value is used.
  std::map<uint32_t, Failure> races;
  /// For each buffer, whether it depends on the schedule which of its places are written.
  std::vector<bool> isAnywhere;
  /// Whether something was added that an earlier read should have known.
  bool cameTooLate = false;
  /// A run that only looks for races leaves `places` and `isAnywhere` empty.
  bool followsSchedule = true;
};

/// Granules that were touched alike share one record of it, so an op works out its conflicts once
/// for each range of them.
class History {
public:
  /// What is kept of a lapse, and of two stores that leave the same bits.
  enum class Detail : uint8_t { FirstOfEach, EveryPlace };

  History(const Memory &memory, Contention &contention, Hazards &hazards, Detail detail);

  /// The time of an access or a barrier that begins.
  uint32_t tick();

  /// How an access to the granule at `place` stands to earlier ones. It holds until the next call.
  const Conflict &conflictOf(Place place, const Touch &touch, bool changesValue);
  /// Enters that access, and gives its kind of conflict.
  Conflict::Kind enter(Place place, const Touch &touch, bool changesValue);
  /// Has reads of the granule by programs other than the writer's give poison, after a ReadRace.
  void poisonReads(Place place, const Touch &touch, const Conflict &conflict);
  /// Notes an atomic lane as a link, once its granules are entered.
  void link(Place place, const Touch &touch);
  /// Enters the lanes of an access that no poll can see, up to the first that has something new to
  /// report. Gives whether there is none. For a plain store, `stored` has all lanes as memory
  /// would.
  bool enterQuietly(const Footprint &footprint, Touch touch, const std::byte *stored);

  bool dependsOnSchedule(Place place, size_t size) const;
  /// Calls `visit(first, count)` for the lanes whose places programs meet at.
  void forEachContended(const Footprint &footprint,
                        llvm::function_ref<void(size_t, size_t)> visit) const;
  bool isContendedAnywhere(uint32_t buffer) const { return contention.isAnywhere[buffer]; }
  /// Whether a read by `program` races with a write, in this run or an earlier one.
  bool isRacy(Place place, size_t size, uint32_t program) const;
  /// The race that the read at `site` takes part in, if any.
  const Failure *raceAt(uint32_t site) const;
  bool hasRaces() const { return !contention.races.empty(); }
  void noteRace(uint32_t site, const Failure &race) { contention.races.try_emplace(site, race); }
  /// Notes that it depends on the schedule which places of `buffer` are written.
  void contendAnywhere(uint32_t buffer);

  size_t recordCount() const;
  /// Whether it has met a limit on its memory or its work, and can no longer tell races.
  bool isExhausted() const;

private:
  struct Cell {
    /// An index into `pasts`, whose lanes count from that of the last access.
    uint32_t past : 31 = 0;
    bool hasChanged : 1 = false;
    /// That lane less the granule's index, which the lanes of a contiguous access have in common.
    uint32_t laneOffset = 0;

    bool operator==(const Cell &) const = default;
    int32_t laneAt(uint64_t granule) const {
      return past ? static_cast<int32_t>(laneOffset + granule) : 0;
    }
  };

  /// What the access at hand does to the cells with one past, whose lane is `distance` from its
  /// own.
  struct Step {
    uint32_t time = 0;
    uint32_t from = 0;
    int32_t distance = 0;
    bool isWrite = false;
    uint32_t to = 0;
    /// By `changesValue`. Each is known for the lanes from `firstLanes` on.
    std::array<Conflict, 2> conflicts;
    std::array<int32_t, 2> firstLanes{};
  };

  class QuietAccess;
  static constexpr int32_t noLane = std::numeric_limits<int32_t>::max();

  static int32_t distanceOf(Cell cell, uint64_t granule, const Touch &touch) {
    return cell.past ? cell.laneAt(granule) - touch.lane : 0;
  }
  static Cell cellAfter(Cell cell, uint32_t past, uint64_t granule, const Touch &touch,
                        bool changesValue);
  Step &stepOf(Cell cell, uint64_t granule, const Touch &touch, bool changesValue);
  void contend(uint32_t buffer, uint64_t begin, uint64_t end, Cell before);
  void dropUnusedPasts();

  const Memory &memory;
  Contention &contention;
  Hazards &hazards;
  const Detail detail;
  /// For each buffer.
  std::vector<CellMap<Cell>> cells;
  /// The first is that of a granule that was never touched.
  std::deque<Past> pasts{Past()};
  size_t usedPasts = 0;
  std::vector<Step> steps{64};
  Handovers handovers;
  std::vector<bool> wasRead;
  uint32_t clock = 0;
};

} // namespace tilecheck
