// Loads, stores and atomics whose places are certain, a stretch of lanes at a time.
#include "interp/fast/FastPath.h"
#include "interp/fast/ShadowLanes.h"
#include "interp/ops/Ordering.h"
#include "interp/ops/Unwritten.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Packing.h"
#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

#include <cstring>

namespace tilecheck {
namespace {

/// Claims the access and enters it in the history, where it belongs there. False if the handler has
/// to, which can go over the same lanes again. `stored` is as for `History::enterQuietly`, and
/// `kind` as for a `Touch`.
bool track(Frame &frame, const Instruction &instruction, const Lanes &lanes,
           const std::byte *stored = nullptr, AtomicKind kind = AtomicKind::Swap) {
  Machine &machine = frame.machine;
  Footprint footprint = lanes.footprint();
  if (!claimAccess(frame, instruction, footprint, lanes.count))
    return false;
  if (!machine.keepsTime() || !machine.memory.mayBeWritten(footprint.buffer))
    return true;
  Touch touch = beginAccess(frame, instruction, lanes.count);
  if (touch.isAtomic) {
    touch.kind = kind;
    if (machine.memory.traitsOf(footprint.buffer).isPolled)
      return false;
    if (!footprint.stretches.empty() &&
        machine.plan.sites[touch.site].ordering.scope != Ordering::Scope::None)
      noteAtomicUse(frame, touch, footprint.buffer);
  }
  // The claims have shown that nothing but such atomics comes to these places.
  bool isAlone = touch.isAtomic && machine.claims;
  if (machine.history && !isAlone && !machine.history->enterQuietly(footprint, touch, stored))
    return false;
  commitAccess(frame, touch, lanes.count);
  return true;
}

bool load(Frame &frame, const Instruction &instruction) {
  constexpr size_t otherIndex = 2;
  Machine &machine = frame.machine;
  std::optional<Lanes> lanes = Lanes::of(frame, instruction);
  bool hasOther = instruction.operands.size() > otherIndex;
  if (!lanes || (lanes->mask && hasOther && !frame[instruction.operands[otherIndex]].isCertain()))
    return false;
  size_t count = lanes->count;
  Footprint footprint = lanes->footprint();
  bool isTracked = machine.tracks(footprint.buffer);
  std::optional<Shadow::Survey> survey =
      isTracked && machine.shadow ? machine.shadow->survey(footprint) : Shadow::Survey();
  if (!survey || !track(frame, instruction, *lanes))
    return false;

  Tile result = Tile::uninitialized(frame.resultType(instruction).element, lanes->varying, count);
  size_t size = byteWidth(result.type);
  Storage bytes = size >= 4 ? result.values : Storage(count * size);
  if (lanes->mask && hasOther) {
    const Tile &other = frame.withValues(instruction.operands[otherIndex]);
    if (other.count == 1)
      fillPacked(other, count, bytes.as<std::byte>());
    else
      packLanes(expand(other, lanes->shape), 0, count, bytes.as<std::byte>());
  } else if (lanes->mask) {
    std::memset(bytes.as<std::byte>(), 0, count * size);
    result.taints = Storage(count * sizeof(Taints));
    if (allLanes(count,
                 [taints = result.taints.as<Taints>(), mask = lanes->mask.as<int32_t>()](size_t i) {
                   taints[i] = mask[i] ? 0 : taint::maskedOff;
                   return mask[i];
                 }))
      result.taints = {};
  }
  footprint.load(machine.memory, bytes.as<std::byte>());
  if (size < 4)
    unpackLanes(bytes.as<std::byte>(), result, 0, count);
  if (isTracked)
    loadShadow(frame, *lanes, *survey, bytes, result);
  taintUnwritten(frame, instruction, footprint, result);
  frame.setResult(instruction, std::move(result));
  return true;
}

/// What a store or an atomic writes.
struct Written {
  /// Nothing if it needs a word, or if the shadow cannot take it all at once.
  static std::optional<Written> of(Frame &frame, const Instruction &instruction,
                                   const Lanes &lanes) {
    Register source = instruction.operands[1];
    Tile tile = frame[source].values ? frame[source] : frame.withValues(source);
    if (tile.shuffle)
      return std::nullopt;
    tile.dropRanges();
    tile = expand(tile, lanes.shape);
    Taints taints = lanes.activeTaints(tile);
    if (taints && !frame.passesQuietly(instruction, taints))
      return std::nullopt;
    Storage bytes = packed(tile);
    std::optional<PackedEnds> ends =
        frame.machine.shadow ? PackedEnds::of(frame, source, bytes) : PackedEnds{bytes, bytes};
    if (!ends)
      return std::nullopt;
    return Written{std::move(tile), taints, std::move(bytes), std::move(*ends)};
  }

  /// Dense, with its taints.
  Tile tile;
  Taints activeTaints;
  Storage bytes;
  PackedEnds ends;
};

bool store(Frame &frame, const Instruction &instruction) {
  Machine &machine = frame.machine;
  std::optional<Lanes> lanes = Lanes::of(frame, instruction);
  std::optional<Written> value = lanes ? Written::of(frame, instruction, *lanes) : std::nullopt;
  if (!value || (machine.shadow && !canStoreShadow(frame, *lanes, value->activeTaints)) ||
      !track(frame, instruction, *lanes, value->bytes.as<std::byte>()))
    return false;
  if (machine.shadow)
    storeShadow(frame, instruction, *lanes, value->tile, value->ends);
  lanes->footprint().store(machine.memory, value->bytes.as<std::byte>());
  return true;
}

/// Nothing if the history would not get the same for all active lanes.
std::optional<AtomicKind> commutingKindOf(const Machine &machine, AtomicKind kind,
                                          const Footprint &footprint, const Tile &operand) {
  const Memory::Traits &traits = machine.memory.traitsOf(footprint.buffer);
  if (!machine.history || machine.claims || isFloat(operand.type) || traits.updatesCommute())
    return kind;
  int64_t least = INT64_MAX, most = INT64_MIN;
  for (const Stretch &stretch : footprint.stretches)
    for (size_t lane = stretch.lane; lane < stretch.lane + stretch.length; ++lane) {
      int64_t value = signExtend(operand.bits(lane), bitWidth(operand.type));
      least = std::min(least, value);
      most = std::max(most, value);
    }
  AtomicKind lowest = traits.commutingKind(kind, least, least);
  return footprint.stretches.empty() || lowest == traits.commutingKind(kind, most, most)
             ? std::optional(lowest)
             : std::nullopt;
}

bool update(Frame &frame, const Instruction &instruction) {
  Machine &machine = frame.machine;
  if (machine.executable.factsOf(instruction).isResultUsed ||
      (machine.settings.observer && !machine.journal) ||
      machine.plan.sites[instruction.site].ordering.scope == Ordering::Scope::Cta)
    return false;
  std::optional<Lanes> lanes = Lanes::of(frame, instruction);
  std::optional<Written> value = lanes ? Written::of(frame, instruction, *lanes) : std::nullopt;
  // Other schedules take the lanes in another order.
  if (!value || (machine.schedule.kind != Schedule::Kind::Forward && !lanes->areAscending()) ||
      (machine.shadow && ((value->activeTaints & taint::undetermined) || frame.controlTaints())) ||
      hasUnwritten(machine.memory, lanes->footprint()))
    return false;
  std::optional<AtomicKind> kind =
      commutingKindOf(machine, instruction.get<AtomicKind>(), lanes->footprint(), value->tile);
  if (!kind || !track(frame, instruction, *lanes, nullptr, *kind))
    return false;
  if (machine.schedule.kind == Schedule::Kind::Random)
    machine.random.next();
  Update update{lanes->footprint(),
                instruction.get<AtomicKind>(),
                {instruction.site, frame.program},
                value->bytes.as<std::byte>(),
                value->ends};
  if (machine.journal)
    machine.journal->add(update);
  else
    update.apply(machine.memory, machine.shadow ? &*machine.shadow : nullptr);
  frame.setResult(instruction, Tile::scalar(value->tile.type, 0));
  return true;
}

} // namespace

FastPath fastAccess(const Plan &, const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::Load: return load;
  case Opcode::Store: return store;
  case Opcode::AtomicRMW: return update;
  default: return nullptr;
  }
}

} // namespace tilecheck
