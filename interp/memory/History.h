// Who touched each place last, to tell races, missing barriers and dependence on the schedule.
#pragma once

#include "interp/memory/CellMap.h"
#include "interp/memory/Handovers.h"
#include "interp/plan/Opcode.h"
#include "support/Result.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <map>

namespace tilecheck {

/// What runs have learnt about where programs meet. The first program to reach such a place cannot
/// know that it is one, so a launch is run again until this stops growing.
struct Contention {
  explicit Contention(size_t bufferCount)
      : places(bufferCount), racingWriters(bufferCount), isAnywhere(bufferCount) {}

  /// For each buffer, the offsets whose value at a given moment depends on the schedule.
  std::vector<llvm::DenseSet<uint64_t>> places;
  /// For each buffer and offset, a program whose write races with reads by others. What they read
  /// is poison: a kernel may load such a place as long as it drops the value.
  std::vector<llvm::DenseMap<uint64_t, uint32_t>> racingWriters;
  /// By the site of such a read, what to report if its value is used.
  std::map<uint32_t, Failure> races;
  /// For each buffer, whether it depends on the schedule which of its places are written.
  std::vector<bool> isAnywhere;
  /// Whether something was added that an earlier read should have known.
  bool cameTooLate = false;
};

/// One lane's access.
struct Touch {
  uint32_t program = 0;
  /// Counts the accesses and barriers of all programs, from 1.
  uint32_t time = 0;
  uint32_t site = 0;
  uint32_t lane : 25 = 0;
  bool isWrite : 1 = false;
  bool isAtomic : 1 = false;
  /// An atomic whose result is used, through which a program can learn of another's progress.
  bool isAcquire : 1 = false;
  /// For an atomic: the ordering that it asks for.
  bool acquires : 1 = false;
  bool releases : 1 = false;
  /// Several threads hold the lane, and only one of them stores it.
  bool isReplicated : 1 = false;
  /// A read whose value goes on to threads other than the one that would store this lane.
  bool isSpread : 1 = false;
};

/// What one program has done to order its accesses.
struct Fences {
  uint32_t lastBarrier = 0;
  uint32_t lastAcquire = 0;
};

/// How an access stands to earlier ones. Later kinds are worse.
struct Conflict {
  enum Kind : uint8_t {
    None,
    /// Another lane or program stored here too, and either store may be the last.
    Duplicate,
    /// The value depends on the schedule.
    Scheduled,
    /// Another program came first, but the atomics that said so do not order memory.
    Relaxed,
    /// Another thread of this program may or may not have come first.
    MissingBarrier,
    /// Another program may or may not have come first, and nothing synchronises the two.
    ReadRace,
    /// The same, and both write.
    WriteRace,
  };

  Kind kind = None;
  Touch other;
};

class History {
public:
  History(const Memory &memory, Contention &contention)
      : memory(memory), contention(contention), cells(memory), wasRead(memory.bufferCount()) {}

  /// From now on two programs are synchronised only if a chain of atomics leads from one to the
  /// other, each read at the address of the write before it.
  void followHandovers() { handovers = std::make_unique<Handovers>(); }

  uint32_t tick() { return ++clock; }
  /// Notes an atomic write, by which a program can publish its earlier accesses.
  void release(uint32_t program) { lastRelease[program] = clock; }

  Conflict read(Place place, size_t size, const Touch &touch, const Fences &fences);
  /// `kind` is Swap for a write that does not commute with others of its kind.
  Conflict write(Place place, size_t size, const Touch &touch, const Fences &fences,
                 AtomicKind kind, bool changesValue);

  bool dependsOnSchedule(Place place, size_t size) const;
  /// Whether a read by `program` races with a write, in this run or an earlier one.
  bool isRacy(Place place, size_t size, uint32_t program) const;
  /// The race that the read at `site` takes part in, if any.
  const Failure *raceAt(uint32_t site) const;
  void noteRace(uint32_t site, const Failure &race) { contention.races.try_emplace(site, race); }
  /// Notes that it depends on the schedule which places of `buffer` are written.
  void contendAnywhere(uint32_t buffer);

  size_t cellCount() const { return cells.size(); }

private:
  struct Cell {
    Touch write;
    Touch read;
    /// The last read by a program other than that of `read`.
    Touch otherRead;
    AtomicKind kind = AtomicKind::Swap;
    bool hasMixedKinds = false;
    bool hasChanged = false;
  };

  enum class Order : uint8_t { Fixed, SameOp, Unfenced, Synchronized, Relaxed, Unsynchronized };

  Order orderOf(const Touch &earlier, const Touch &now, const Fences &fences) const;
  Conflict::Kind meetReadAndWrite(Place place, const Touch &earlier, const Touch &now,
                                  const Fences &fences, bool changesValue);
  Conflict::Kind meetWrites(Place place, const Touch &now, const Fences &fences, bool changesValue);
  void contend(Place place);

  const Memory &memory;
  Contention &contention;
  CellMap<Cell> cells;
  llvm::DenseMap<uint32_t, uint32_t> lastRelease;
  std::unique_ptr<Handovers> handovers;
  std::vector<bool> wasRead;
  uint32_t clock = 0;
};

} // namespace tilecheck
