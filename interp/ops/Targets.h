// Where the lanes of a load, a store or an atomic go, checked against their buffers.
#pragma once

#include "interp/engine/Frame.h"
#include "interp/memory/Footprint.h"

namespace tilecheck {

class Targets {
public:
  /// Fails if a lane that is not masked off leaves its buffer, is misaligned or is poison.
  /// `maskIndex` is the operand that holds the mask if the instruction has that many.
  static Result<Targets> resolve(Frame &frame, const Instruction &instruction, size_t maskIndex);

  /// An operand with every lane stored, in the order of the targets.
  Tile operand(size_t index) const;
  /// A result with no values yet, in the order of the targets.
  Tile blankResult() const;

  size_t count() const { return pointer.count; }
  bool isActive(size_t lane) const { return mask.lanes<int32_t>()[lane]; }
  /// Only for an active lane.
  Place place(size_t lane) const { return Memory::placeOf(pointer.lanes<int64_t>()[lane]); }

  /// Calls `visit` with the active lanes in each buffer that has some.
  void forEachFootprint(llvm::function_ref<void(const Footprint &)> visit) const;

  /// Whether every lane does the same in all legal runs.
  bool areCertain() const { return pointer.isCertain() && mask.isCertain(); }
  bool isMaskCertain(size_t lane) const { return mask.isCertainAt(lane); }
  bool mayBeActive(size_t lane) const { return isActive(lane) || !isMaskCertain(lane); }
  bool isCertain(size_t lane) const {
    return isMaskCertain(lane) && (!isActive(lane) || pointer.isCertainAt(lane));
  }
  /// Whether the mask or the address has several legal values, even under one schedule.
  bool hasRangeAt(size_t lane) const {
    return !mask.intRange(lane).isPoint() || !pointer.intRange(lane).isPoint();
  }
  /// The taints on whether and where the lane goes.
  Taints taintsAt(size_t lane) const;
  /// Every place that the lane may go to, or none if they are too many or not all in bounds.
  llvm::SmallVector<Place, 2> candidates(size_t lane) const;
  /// Notes that the lane may have written anywhere in the buffers that its pointer can come from.
  void taintBuffers(size_t lane) const;

  /// Enters an active lane's read in the history. Gives the taints that it adds to the value.
  Result<Taints> noteRead(size_t lane);
  /// The same for a write.
  Result<Conflict::Kind> noteWrite(size_t lane, AtomicKind kind, bool changesValue);

  std::string describe(size_t lane) const {
    return frame->describeLane(pointer, instruction->operands[0], lane);
  }

  /// The type in memory, where an i1 is an i8.
  Scalar type;
  size_t size;
  /// The lanes that are out of bounds under a waiver. They are no longer active.
  std::vector<size_t> strays;

private:
  Targets(Frame &frame, const Instruction &instruction);

  /// The buffer that the lane's pointer came from, if there is one.
  std::optional<uint32_t> bufferOf(size_t lane) const;
  /// Checks a lane of the mask or the address, which is operand `index`.
  Status observe(size_t index, size_t lane) const;
  Status checkBounds();
  /// Gives whether a batch may make the access.
  bool claim() const;
  Failure describeStray(size_t lane) const;
  Result<Conflict::Kind> note(size_t lane, bool changesValue);
  Status report(const Conflict &conflict, Place granule);

  Frame *frame;
  const Instruction *instruction;
  uint32_t shuffle;
  Tile pointer;
  Tile mask;
  Touch touch;
};

/// What is known of a lane, as memory holds it.
Held heldAt(const Tile &tile, size_t lane);
/// Sets the ranges and taints of what the load or the atomic at `site` gives.
void setHeld(Tile &tile, const std::vector<Held> &lanes, uint32_t site);

} // namespace tilecheck
