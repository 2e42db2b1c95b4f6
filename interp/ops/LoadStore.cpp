// Loads, stores and barriers.
#include "interp/ops/Handler.h"
#include "interp/ops/Ordering.h"
#include "interp/ops/SharedValues.h"
#include "interp/ops/Unwritten.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Packing.h"
#include "interp/tile/Rearrange.h"
#include "support/Text.h"

#include <cstring>
#include <span>

namespace tilecheck {
namespace {

/// What one lane of a load may give, `other` being its value when it is masked off.
Result<Held> boundLoad(Frame &frame, Targets &targets, size_t lane, const Held &other) {
  Machine &machine = frame.machine;
  if (!targets.mayBeActive(lane))
    return other;
  auto read = [&](Place place) {
    return machine.shadow && machine.tracks(place.buffer)
               ? machine.shadow->read(place, targets.type)
               : Held{legalPoint(machine.memory.readBits(place, targets.size), targets.type)};
  };
  Held held = targets.isActive(lane) ? read(targets.place(lane)) : other;
  if (targets.isActive(lane) && machine.tracks(targets.place(lane).buffer)) {
    Result<Taints> taints = targets.noteRead(lane);
    TILECHECK_TRY(taints);
    held.taints |= *taints;
  }
  if (targets.isCertain(lane))
    return held;

  Taints taints = targets.taintsAt(lane);
  held.taints |= taints;
  // The schedule is fixed for a run, and other taints leave nothing to bound.
  if (!frame.isBounded() || !targets.hasRangeAt(lane))
    return held;
  if (!targets.isMaskCertain(lane))
    held.include(other);
  llvm::SmallVector<Place, 2> places = targets.candidates(lane);
  for (Place place : places)
    held.include(read(place));
  held.taints |= places.empty() ? taint::open : 0;
  return held;
}

Status load(Frame &frame, const Instruction &instruction) {
  constexpr size_t maskIndex = 1;
  constexpr size_t otherIndex = 2;
  Result<Targets> targets = Targets::resolve(frame, instruction, maskIndex);
  TILECHECK_TRY(targets);
  size_t count = targets->count();
  Tile result = targets->blankResult();
  bool hasOther = instruction.operands.size() > otherIndex;
  Tile other =
      hasOther ? targets->operand(otherIndex) : repeat(Tile::scalar(result.type, 0), count);

  Storage packed(count * targets->size);
  packLanes(other, 0, count, packed.as<std::byte>());
  bool isTracked = false, mayBeUnwritten = false;
  withSize(targets->size, [&](auto size) {
    for (size_t lane = 0; lane < count; ++lane) {
      if (!targets->isActive(lane))
        continue;
      Place place = targets->place(lane);
      std::memcpy(packed.as<std::byte>() + lane * size, frame.machine.memory.at(place), size);
      isTracked |= frame.machine.tracks(place.buffer);
      mayBeUnwritten |= bool(frame.machine.memory.buffer(place.buffer).written);
    }
  });
  unpackLanes(packed.as<std::byte>(), result, 0, count);

  result.poisonSite = other.poisonSite;
  for (size_t lane = 0; lane < count; ++lane)
    if (!targets->isActive(lane))
      result.addTaints(lane, hasOther ? other.taintsAt(lane) : taint::maskedOff);
  if (isTracked || !targets->areCertain() || other.ranges) {
    std::vector<Held> lanes;
    lanes.reserve(count);
    for (size_t lane = 0; lane < count; ++lane) {
      Result<Held> held = boundLoad(frame, *targets, lane, heldAt(other, lane));
      TILECHECK_TRY(held);
      lanes.push_back(*held);
    }
    setHeld(result, lanes, instruction.site);
  }
  if (mayBeUnwritten)
    targets->forEachFootprint(
        [&](const Footprint &footprint) { taintUnwritten(frame, instruction, footprint, result); });
  for (size_t lane : targets->strays) {
    result.addTaints(lane, taint::poison);
    result.poisonSite = instruction.site;
  }
  if (frame.machine.shadow && (result.anyTaints() & taint::schedule))
    result.setExprs([&](size_t lane) { return sharedTotal(frame.machine, *targets, lane); });
  frame.setResult(instruction, std::move(result));
  return {};
}

/// Enters one lane of a store in the history and the shadow, before memory changes.
Status trackStore(Frame &frame, const Instruction &instruction, Targets &targets, const Tile &value,
                  size_t lane) {
  Machine &machine = frame.machine;
  Held held = heldAt(value, lane);
  held.taints |= frame.controlTaints() | targets.taintsAt(lane);
  Taints order = 0;
  auto writeOrKeep = [&](Place place) {
    if (machine.shadow)
      machine.shadow->writeOrKeep(place, targets.type, held, order,
                                  {instruction.site, frame.program});
  };

  bool isCertain = targets.isCertain(lane);
  if (targets.isActive(lane)) {
    Place place = targets.place(lane);
    bool changesValue = value.bits(lane) != machine.memory.readBits(place, targets.size);
    Result<Conflict::Kind> conflict = targets.noteWrite(lane, AtomicKind::Swap, changesValue);
    TILECHECK_TRY(conflict);
    if (*conflict == Conflict::Scheduled)
      held.taints |= taint::schedule;
    if (*conflict == Conflict::Duplicate && changesValue) {
      order = taint::order;
      if (machine.isNewWarning(instruction.site, Check::Order))
        frame.warn(Check::Order, instruction,
                   "writes different values to one address, and any of them may stay",
                   targets.describe(lane));
    }
    if (*conflict == Conflict::Duplicate || targets.hasRangeAt(lane)) {
      writeOrKeep(place);
    } else if (machine.shadow) {
      machine.shadow->write(place, targets.type, held, {instruction.site, frame.program});
      keepSharedValue(frame, instruction.site, targets, value, lane);
    }
  } else if (machine.shadow) {
    machine.shadow->noteCandidate(held);
  }
  if (isCertain)
    return {};
  llvm::SmallVector<Place, 2> places = targets.candidates(lane);
  if (places.empty() || (targets.taintsAt(lane) & taint::schedule))
    targets.taintBuffers(lane);
  else
    for (Place place : places)
      writeOrKeep(place);
  return {};
}

Status store(Frame &frame, const Instruction &instruction) {
  constexpr size_t maskIndex = 2;
  Memory &memory = frame.machine.memory;
  ++memory.version;
  Result<Targets> targets = Targets::resolve(frame, instruction, maskIndex);
  TILECHECK_TRY(targets);
  Tile value = targets->operand(1);
  Storage packed(value.count * targets->size);
  packLanes(value, 0, value.count, packed.as<std::byte>());

  for (size_t lane = 0; lane < targets->count(); ++lane) {
    bool isActive = targets->isActive(lane);
    if (isActive && value.taintsAt(lane))
      TILECHECK_TRY(frame.observe(instruction, 1, value, lane, "its value", targets->place(lane)));
    if ((frame.machine.history || frame.machine.shadow) && targets->mayBeActive(lane))
      TILECHECK_TRY(trackStore(frame, instruction, *targets, value, lane));
    if (!isActive || memory.isFrozen)
      continue;
    Place place = targets->place(lane);
    memory.noteStore(place, targets->size);
    withSize(targets->size, [&](auto size) {
      std::memcpy(memory.at(place), packed.as<std::byte>() + lane * size, size);
    });
  }
  return {};
}

/// The result at hand leaves these places alone, but nothing can be said of them afterwards.
Status spill(Frame &frame, const Instruction &instruction) {
  const Tile &compact = frame.withValues(instruction.operands[2]);
  if (std::ranges::all_of(std::span(compact.lanes<int32_t>(), compact.count), std::logical_not()))
    return {};
  Machine &machine = frame.machine;
  Tile pointer = frame.dense(instruction.operands[0]);
  Tile mask = frame.dense(instruction.operands[2]);
  Scalar type = accessType(machine.plan, instruction);
  for (size_t lane = 0; lane < mask.count; ++lane) {
    if (!mask.integer(lane))
      continue;
    bool isInside = false;
    machine.forEachBuffer(machine.executable.factsOf(instruction).roots, [&](uint32_t buffer) {
      isInside |= machine.memory.holds(buffer, pointer.integer(lane), byteWidth(type));
    });
    auto describe = [&] {
      return std::pair(Phrase("may write past the end of ", isInside ? "a row" : "its buffer",
                              ", since TMA stores whole groups of 16 bytes"),
                       frame.describeLane(mask, instruction.operands[2], lane));
    };
    if (!isInside)
      noteHazard(frame, instruction, {Flaw::Spill, instruction.site}, pointer.integer(lane),
                 describe);
    else if (machine.isNewWarning(instruction.site, Check::TmaSpill))
      frame.warn(Check::TmaSpill, instruction, describe().first, describe().second);
    if (isInside && machine.shadow && machine.claims)
      return machine.giveUpBatches();
    if (isInside && machine.shadow)
      machine.shadow->write(Memory::placeOf(pointer.integer(lane)), type,
                            {legalAnything(type), taint::open}, {instruction.site, frame.program});
  }
  return {};
}

Status barrier(Frame &frame, const Instruction &) {
  if (frame.machine.keepsTime())
    frame.fences.lastBarrier = frame.machine.tick();
  return {};
}

} // namespace

Handler loadStoreHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Load: return load;
  case Opcode::Store: return store;
  case Opcode::Spill: return spill;
  case Opcode::Barrier: return barrier;
  default: return nullptr;
  }
}

} // namespace tilecheck
