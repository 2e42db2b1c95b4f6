// The ranges and taints of the values in memory. The buffers themselves hold one legal result.
#pragma once

#include "interp/memory/CellMap.h"
#include "interp/memory/Footprint.h"
#include "interp/memory/Items.h"
#include "interp/memory/StoredValue.h"
#include "interp/memory/Totals.h"

namespace tilecheck {

struct Author {
  uint32_t site = 0;
  uint32_t program = 0;
};

class Shadow {
public:
  /// How the atomic additions of floats to one place are rounded.
  enum class Additions : uint8_t { InAnyOrder, InTurn, AtTheEnd };

  Shadow(const Memory &memory, Additions additions);
  /// For programs on another thread, which touch no place that this shadow or another part does.
  Shadow partFor(const Memory &sameMemory) const;

  // One lane at a time.

  /// What a load of `type` may give. It need not be the type that was stored.
  Held read(Place place, Scalar type) const;

  /// Call it before the buffer's own bytes change.
  void write(Place place, Scalar type, const Held &value, Author author);
  /// The same for a store that may or may not replace the last one to `place`.
  void writeOrKeep(Place place, Scalar type, const Held &value, Taints more, Author author);
  /// The same for an atomic addition that does not round in turn.
  void accumulate(Place place, Scalar type, const Held &term, Author author);

  /// The running total at `place`: its terms if they were kept, else its value as one term.
  Sum sumAt(Place place, Scalar type) const;
  /// What was kept with the value of `type` at `place`.
  std::optional<PackedFloat> totalAt(Place place, Scalar type) const;
  /// Keeps the terms of the value that was just written, or of the float in it.
  void keepTotal(Place place, const PackedFloat &total) {
    buffers[place.buffer].totals.set(memory.granuleAt(place), total);
  }

  /// Names the value that was just written.
  void setItem(Place place, uint32_t item, uint16_t draw = 0);
  /// Notes a value that another schedule might leave in memory.
  void noteCandidate(const Held &value);

  /// Notes that a store may have gone anywhere in `buffer`.
  void taintBuffer(uint32_t buffer, Taints taints) { buffers[buffer].taints |= taints; }

  // All lanes of an access at once, in a buffer whose accesses have one width.

  struct Survey {
    bool hasRanges = false;
    Taints taints = 0;
  };
  /// Nothing if `load` could not give what `read` does.
  std::optional<Survey> survey(const Footprint &footprint) const;
  /// Sets the lanes that have a range, and adds to their taints. Any of the three may be null.
  void load(const Footprint &footprint, std::byte *low, std::byte *high, Taints *taints) const;

  /// Each granule of such a buffer is one value.
  const Totals &totalsOf(uint32_t buffer) const { return buffers[buffer].totals; }
  Totals &totalsOf(uint32_t buffer) { return buffers[buffer].totals; }

  /// `mark` is complete but for its form. `taints` are those of the lanes, or null.
  void store(const Footprint &footprint, PackedRanges ranges, const Taints *taints, StoreMark mark);
  /// The same for places that nothing reads or writes again, of any width.
  void storeOnce(const Footprint &footprint, PackedRanges ranges, const Taints *taints,
                 StoreMark mark);
  /// For an atomic that commutes with all others at its places, of any width.
  void update(const Footprint &footprint, AtomicKind kind, PackedRanges operand, Author author);

  // The end of a run.

  /// Turns all that was written into runs. Nothing can be read after that.
  void settle();
  /// Takes over the runs of a part that has settled.
  void absorb(Shadow &part);
  std::vector<LegalBuffer> finish();

  const Additions additions;
  Items items;
  /// Whether a value that was stored, or that was a candidate, may be NaN.
  bool hasSeenNaN = false;

private:
  using Choices = std::map<uint64_t, std::vector<Legal>>;

  struct OfBuffer {
    /// Null if the buffer is only read.
    std::shared_ptr<RangePlanes> planes;
    /// Each granule has that of the value which it is a part of.
    CellMap<StoreMark> marks;
    Totals totals;
    /// By offset: the values of which one stays, where nothing else is open about them.
    Choices choices;
    Taints taints = 0;
    /// What has settled.
    std::vector<StoredRun> runs;
    Choices settledChoices;
  };

  Shadow(const Memory &memory, Additions additions, const Shadow *whole);

  StoreMark markAt(Place place) const {
    return buffers[place.buffer].marks[memory.granuleAt(place)];
  }
  void setMarks(Place place, size_t size, const StoreMark &mark);
  /// The same for bytes that get a new value, whose terms and choices are not known.
  void replace(Place place, size_t size, const StoreMark &mark);
  /// The stored value that starts at `place`, in its own type.
  Legal storedAt(Place place, const StoreMark &mark) const;
  /// The bits of one granule, as an integer of its size.
  IntRange granuleBits(Place place) const;
  /// Turns the wider value that covers `place` into one integer for each granule.
  void split(Place place);
  /// Fills the planes, and calls `visit(offset, bytes, mark)` for neighbours with one mark.
  template <typename Visit>
  void storeRanges(const Footprint &footprint, PackedRanges ranges, const Taints *taints,
                   StoreMark mark, Visit visit);
  /// Without `start`, the places hold totals of `type` already.
  void addToTotals(Place place, size_t count, Scalar type, PackedRanges terms,
                   const std::byte *start);
  /// False unless the ranges of these totals fit in the planes.
  bool settleTotals(uint32_t index, StoredRun run);
  void settleValue(Place place, StoreMark mark);

  const Memory &memory;
  std::vector<OfBuffer> buffers;
};

} // namespace tilecheck
