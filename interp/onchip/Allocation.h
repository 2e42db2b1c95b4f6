// One buffer in shared or tensor memory: what it holds, and which accesses may be under way.
#pragma once

#include "interp/onchip/AliasedContents.h"
#include "interp/onchip/Clock.h"
#include "support/Phrase.h"
#include "support/Result.h"

namespace tilecheck {

/// An op of one partition.
struct Actor {
  uint32_t site = 0;
  /// 0 for the default one.
  unsigned partition = 0;
};

/// "the default partition", or the name that the IR gives it.
std::string partitionName(unsigned partition);
/// "the ttg.local_load at k.py:3:1 in partition0".
Phrase describe(const Plan &plan, Actor actor);

struct OnChipAccess {
  Actor actor;
  View walk;
  /// Its end.
  Event event;
  Unit unit = Unit::Threads;
  /// For a write with a mask: the elements of its buffer that it leaves alone.
  llvm::BitVector skipped;
  Alias alias;
  /// Two atomics do not race.
  bool isAtomic = false;
};

/// An op that allocates gives the same memory each time that it runs, as on a GPU.
class Allocation {
public:
  Allocation(OnChipLog &log, uint32_t program, Label label)
      : log(log), program(program), label(label), contents(log, label) {}

  /// Forgets the contents, but not the accesses.
  void renew();
  /// The op that freed it, if one has since it was renewed.
  std::optional<Actor> freedBy() const { return freer; }

  // `known` is what the access comes after.

  /// Gives a row. Lanes that were never written, or whose write may be unfinished, are poison.
  Result<Tile> read(const OnChipAccess &access, const Clock &known);
  Status write(const OnChipAccess &access, const Clock &known, Tile row);
  Status free(Actor actor, const Clock &known);
  /// `actor` writes to another buffer that shares bytes with this one.
  Status spoil(Actor actor, const Clock &known);

  /// A TMA store whose read may be unfinished, if there is one.
  std::optional<Actor> pendingStore(const Clock &known) const;
  /// A write that may be unfinished, if there is one.
  std::optional<Actor> pendingWrite(const Clock &known) const;
  void addTaints(Taints taints) { contents.addTaints(taints); }
  /// Where `view` begins. The allocation's placement must be known.
  uint32_t addressOf(const OnChipView &view) const {
    return contents.addressOf(view.alias, view.walk.offset);
  }

private:
  struct Write : OnChipAccess {
    /// Of the poison that it wrote, if any.
    std::optional<uint32_t> poisonSite;
  };

  /// Notes the reads that may be unfinished during `change`, which `by` words.
  Status overwriteReads(const OnChipAccess &change, const Clock &known,
                        llvm::function_ref<Phrase()> by);
  OnChipAccess wholeAccess() const;
  /// For each lane of `access`, whether `other` touches it too. Empty if it touches none.
  llvm::BitVector commonLanes(const OnChipAccess &access, const OnChipAccess &other) const;
  Result<Tile> readContents(const OnChipAccess &access);
  /// Why `access` read the poison that memory holds.
  uint32_t blameContents(const OnChipAccess &access) const;
  void poison(Tile &row, const llvm::BitVector &lanes, const Phrase &cause) const;
  Phrase describeRead(const OnChipAccess &access) const;
  Status checkSize(size_t entries) const;

  OnChipLog &log;
  uint32_t program;
  Label label;
  AliasedContents contents;
  std::optional<Actor> freer;
  /// The op that has spoiled it since it was last renewed or wholly written.
  std::optional<Actor> spoiler;
  /// Oldest first. An access is dropped once another stands for it.
  std::vector<Write> writes;
  std::vector<OnChipAccess> reads;
};

} // namespace tilecheck
