// Atomic read-modify-write and compare-and-swap, one lane after another.
#include "interp/ops/Handler.h"
#include "interp/ops/SharedValues.h"
#include "interp/plan/Mention.h"
#include "interp/plan/Opcode.h"
#include "interp/range/AtomicRules.h"

#include <cstring>
namespace tilecheck {
namespace {

class Atomic {
public:
  Atomic(Frame &frame, const Instruction &instruction, Targets &targets)
      : frame(frame), machine(frame.machine), instruction(instruction), targets(targets),
        isCompare(instruction.opcode == Opcode::AtomicCAS),
        kind(isCompare ? AtomicKind::Swap : instruction.get<AtomicKind>()),
        value(targets.operand(isCompare ? 2 : 1)),
        expected(isCompare ? targets.operand(1) : Tile()), result(targets.blankResult()) {}

  Status run() {
    if (machine.history)
      olds.assign(targets.count(), {legalPoint(0, targets.type)});
    for (uint32_t lane : machine.laneOrder(targets.count())) {
      if (!targets.isCertain(lane) && !isOptional(lane))
        targets.taintBuffers(lane);
      if (targets.isActive(lane)) {
        TILECHECK_TRY(update(lane));
        continue;
      }
      if (isOptional(lane))
        TILECHECK_TRY(track(lane, {.applies = true}));
      result.setBits(lane, 0);
      result.addTaints(lane, taint::poison);
      result.poisonSite = instruction.site;
    }
    if (machine.history)
      setHeld(result, olds, instruction.site);
    if (machine.shadow && (result.anyTaints() & taint::schedule))
      noteSharedResult();
    for (size_t lane = 0; !targets.areCertain() && lane < targets.count(); ++lane)
      result.addTaints(lane, targets.taintsAt(lane) | (targets.hasRangeAt(lane) ? taint::open : 0));
    frame.setResult(instruction, std::move(result));
    return {};
  }

private:
  struct Effect {
    /// False for a compare-and-swap that finds another value.
    bool applies = false;
    bool changesValue = false;
  };

  /// Whether the lane has one place, and its mask depends on an open comparison.
  bool isOptional(size_t lane) const {
    return targets.hasRangeAt(lane) && !targets.taintsAt(lane) &&
           targets.candidates(lane).size() == 1;
  }

  void noteSharedResult() {
    if (!totals.empty())
      result.setExprs([&](size_t lane) { return totals[lane]; });
    std::vector<int64_t> counters(targets.count());
    for (size_t lane = 0; lane < counters.size(); ++lane)
      counters[lane] = targets.isActive(lane) ? Memory::addressOf(targets.place(lane)) : 0;
    machine.shadow->items.noteTickets(instruction.site, frame.program, std::move(counters));
  }

  Status update(size_t lane) {
    Place place = targets.place(lane);
    TILECHECK_TRY(frame.observe(instruction, isCompare ? 2 : 1, value, lane, "its value", place));
    if (isCompare)
      TILECHECK_TRY(frame.observe(instruction, 1, expected, lane, "its expected value", place));
    bool usesOld = isCompare || kind != AtomicKind::Swap ||
                   machine.executable.factsOf(instruction).isResultUsed;
    if (usesOld && machine.memory.isUnwritten(place, targets.size) &&
        machine.isNewWarning(instruction.site, Check::Unwritten))
      frame.warn(
          Check::Unwritten, instruction,
          Phrase("updates ", unwrittenName(machine.memory.buffer(place.buffer), place.offset)),
          targets.describe(lane));
    uint64_t old = machine.memory.readBits(place, targets.size);
    bool applies = !isCompare || old == expected.bits(lane);
    uint64_t updated = applies ? updatedBits(kind, targets.type, old, value.bits(lane)) : old;
    if (machine.history)
      TILECHECK_TRY(track(lane, {.applies = applies, .changesValue = updated != old}));
    result.setBits(lane, old);
    machine.memory.noteStore(place, targets.size);
    std::memcpy(machine.memory.at(place), &updated, targets.size);
    machine.memory.version += updated != old;
    return {};
  }

  Status track(size_t lane, Effect effect) {
    Place place = targets.place(lane);
    Scalar type = targets.type;
    Held old = machine.shadow
                   ? machine.shadow->read(place, type)
                   : Held{legalPoint(machine.memory.readBits(place, targets.size), type)};
    olds[lane] = old;
    if (machine.executable.factsOf(instruction).isResultUsed) {
      Result<Taints> taints = targets.noteRead(lane);
      TILECHECK_TRY(taints);
      olds[lane].taints |= *taints;
      if (Expr total = machine.shadow ? sharedTotal(machine, targets, lane) : Expr();
          total.index()) {
        totals.resize(targets.count());
        totals[lane] = total;
      }
    }
    IntRange operand = isFloat(type) ? IntRange::point(0) : value.intRange(lane);
    Result<Conflict::Kind> conflict = targets.noteWrite(
        lane, machine.memory.traitsOf(place.buffer).commutingKind(kind, operand.lo, operand.hi),
        effect.changesValue);
    TILECHECK_TRY(conflict);
    if (!machine.shadow)
      return {};

    Held held = heldAt(value, lane);
    held.taints |= frame.controlTaints() | (*conflict == Conflict::Scheduled ? taint::schedule : 0);
    if (kind == AtomicKind::FAdd && machine.shadow->additions != Shadow::Additions::InTurn) {
      if (isOptional(lane))
        held.include({Interval::point(-0.0)});
      machine.shadow->accumulate(place, type, held, {instruction.site, frame.program});
      return {};
    }
    held.legal = updatedRange(kind, type, old.legal, held.legal);
    if (isCompare)
      held = compared(old, heldAt(expected, lane), held, effect.applies);
    else if (kind != AtomicKind::Swap)
      held.taints = taint::mixed(held.taints | old.taints);
    if (isOptional(lane))
      held.include(old);
    // An atomic that only polls leaves the float in its place as it was.
    std::optional<PackedFloat> total = !effect.changesValue && held.legal == old.legal
                                           ? machine.shadow->totalAt(place, type)
                                           : std::nullopt;
    machine.shadow->write(place, type, held, {instruction.site, frame.program});
    if (total)
      machine.shadow->keepTotal(place, *total);
    if (kind == AtomicKind::Swap && effect.applies && !isOptional(lane))
      keepSharedValue(frame, instruction.site, targets, value, lane);
    return {};
  }

  /// What a compare-and-swap leaves. It compares bits, which for a NaN are not known.
  Held compared(const Held &old, const Held &wanted, Held desired, bool applies) const {
    auto hasKnownBits = [](const Legal &legal) {
      const auto *interval = std::get_if<Interval>(&legal);
      return isPoint(legal) && !(interval && interval->mayBeNaN);
    };
    if (!hasKnownBits(old.legal) || !hasKnownBits(wanted.legal))
      desired.include(old);
    else if (!applies)
      desired.legal = old.legal;
    desired.taints |= old.taints | taint::mixed(wanted.taints);
    return desired;
  }

  Frame &frame;
  Machine &machine;
  const Instruction &instruction;
  Targets &targets;
  bool isCompare;
  AtomicKind kind;
  Tile value;
  Tile expected;
  Tile result;
  std::vector<Held> olds;
  /// Empty if no lane reads a running total.
  std::vector<Expr> totals;
};

Status atomic(Frame &frame, const Instruction &instruction) {
  size_t maskIndex = instruction.opcode == Opcode::AtomicRMW ? 2 : instruction.operands.size();
  Result<Targets> targets = Targets::resolve(frame, instruction, maskIndex);
  TILECHECK_TRY(targets);
  return Atomic(frame, instruction, *targets).run();
}

} // namespace

Handler atomicHandler(Opcode opcode) {
  return opcode == Opcode::AtomicRMW || opcode == Opcode::AtomicCAS ? atomic : nullptr;
}

} // namespace tilecheck
