// A frame's registers, and its control flow.
#include "interp/engine/Frame.h"

#include "interp/engine/Observer.h"
#include "interp/engine/Step.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck {
namespace {

constexpr size_t maxTileBytes = size_t{4} << 30;
/// The memory is looked at before an instruction of this cost, and whenever a program is suspended.
constexpr uint32_t largeCost = 128;
/// A polling loop that keeps changing memory lets others run after this many trips.
constexpr uint32_t tripsPerTurn = 64;

Tile argumentTile(const Parameter &parameter, const Argument &argument) {
  if (parameter.kind == Parameter::Kind::Value)
    return Tile::scalar(parameter.type, argument.bits);
  if (!argument.buffer)
    return Tile::scalar(Scalar::I64, 0);
  Tile pointer = Tile::scalar(Scalar::I64, Memory::baseOf(*argument.buffer) + argument.offset);
  pointer.origin = *argument.buffer;
  return pointer;
}

/// Taints can change while a tile lies in its register.
bool isReusable(const Tile &tile) { return (tile.values || tile.affine) && !tile.taints; }

} // namespace

void Frame::start(uint32_t number) {
  program = number;
  Domain wanted = machine.findsRanges() ? Domain::Bounded : Domain::Concrete;
  if (std::exchange(domain, wanted) != wanted)
    std::ranges::fill(registers, Tile());
  for (Register outdated : machine.executable.programInvariants)
    replace(registers[outdated]);
  fences = {};
  unwrittenReads.clear();
  taintedBranches.clear();
  next = 0;
  threads = machine.plan.threads.value_or(machine.settings.threadsPerProgram);
  onChipState.reset();
  steps = 0;
  nextCheck = std::min(machine.settings.maxSteps, Machine::stepsPerReport);
  hasPolled = false;
  for (auto [parameter, argument, where] : llvm::zip_equal(
           machine.plan.signature.parameters, machine.launch.arguments, machine.plan.parameters)) {
    if (!isReusable(registers[where.value]))
      registers[where.value] = argumentTile(parameter, argument);
    if (where.padsWithNaN)
      registers[*where.padsWithNaN] = Tile::scalar(Scalar::I1, argument.padsWithNaN);
  }
}

const Tile &Frame::withValues(Register value) {
  Tile &tile = (*this)[value];
  if (!tile.values)
    fillValues(tile, typeOf(value).shape);
  return tile;
}

Tile Frame::inOrder(Register value) {
  Tile tile = withValues(value);
  if (std::exchange(tile.shuffle, 0))
    tile.addTaints(taint::order);
  return tile;
}

Tile Frame::dense(Register value) {
  const Shape &shape = typeOf(value).shape;
  return shape.empty() ? inOrder(value) : expand(inOrder(value), shape);
}

uint32_t Frame::commonShuffle(const Instruction &instruction) const {
  std::optional<uint32_t> common;
  for (Register operand : instruction.operands) {
    const Tile &tile = registers[operand];
    if (tile.count == 1)
      continue;
    if (common.value_or(tile.shuffle) != tile.shuffle)
      return 0;
    common = tile.shuffle;
  }
  return common.value_or(0);
}

OnChipState &Frame::onChip() {
  if (!onChipState)
    onChipState = std::make_unique<OnChipState>(machine.onChipLog, program);
  return *onChipState;
}

void Frame::finishDots(uint64_t awaited) {
  for (Tile &tile : registers)
    if (tile.awaitedDot && tile.awaitedDot <= awaited) {
      tile.awaitedDot = 0;
      tile.removeTaints(taint::unfinished);
    }
}

Result<Frame::State> Frame::resume() {
  pollingTrips = 0;
  versionAtTripStart = machine.memory.version;
  uint64_t before = steps;
  Result<State> state = run(next, Level::Kernel);
  machine.steps += steps - before;
  if (state && *state != State::Finished)
    TILECHECK_TRY(checkLimits(machine.plan.code[next]));
  if (!state || !onChipState)
    return state;
  if (*state != State::Finished) {
    switchPartition();
    return state;
  }
  // An H100 keeps a block's shared memory until such a store is done. No manual promises that.
  if (std::optional<Actor> store = onChipState->pendingStore();
      store && machine.isNewWarning(store->site, Check::Synchronization))
    warn(
        Check::Synchronization,
        *std::ranges::find(machine.plan.code, store->site, &Instruction::site),
        Phrase(
            "may still be reading shared memory when the program ends, since nothing waits for it"),
        describeSelf());
  return state;
}

Result<const Instruction *> Frame::runBody(const Instruction &owner) {
  Label label = machine.executable.labelOf(owner) + 1;
  llvm::SaveAndRestore outer(bodyDepth, bodyDepth + 1);
  TILECHECK_TRY(run(label, Level::Body));
  return &machine.plan.code[label];
}

Result<Frame::State> Frame::run(Label &label, Level level) {
  const Executable &executable = machine.executable;
  Observer *observer = level == Level::Kernel ? machine.settings.observer : nullptr;
  if (observer && !observer->follows(*this))
    observer = nullptr;
  bool keepsValues = observer && observer->needsEveryValue();
  bool takesShortcuts = machine.settings.usesFastPaths && !machine.interceptor;
  bool reusesResults = takesShortcuts && !machine.settings.observer && !machine.perturbation;
  for (const Step *code = executable.steps.get();;) {
    const Step &step = code[label];
    const Instruction &instruction = *step.instruction;
    Label here = std::exchange(label, step.next);
    if (step.isDead) {
      for (Label dead = here; keepsValues && dead < step.next; ++dead)
        TILECHECK_TRY(runDead(executable.plan.code[dead], *observer));
      continue;
    }
    if (observer) [[unlikely]]
      TILECHECK_TRY(observer->before(*this, instruction));
    steps += step.cost;
    bool isAtHand = step.isInvariant && reusesResults && isReusable(registers[step.result]);
    if ((step.cost >= largeCost && !isAtHand) || steps > nextCheck)
      TILECHECK_TRY(checkLimits(instruction));
    if (isAtHand)
      continue;

    if (!step.shortcut || !takesShortcuts || !step.shortcut(*this, step)) {
      switch (step.opcode) {
      case Opcode::Return: label = here; return State::Finished;
      case Opcode::Move: move(instruction); break;
      case Opcode::Merge: merge(instruction); break;
      case Opcode::Jump: label = instruction.get<Destination>().label; break;
      case Opcode::Spawn: spawn(instruction); break;
      // These may switch to another partition, whose registers and place are not theirs to touch.
      case Opcode::Leave: TILECHECK_TRY(leave(instruction)); continue;
      case Opcode::AwaitPhase: TILECHECK_TRY(awaitPhase(instruction)); continue;
      case Opcode::Branch: {
        label = TILECHECK_GET(branch(instruction));
        break;
      }
      default: TILECHECK_TRY(executable.handlers[here](*this, instruction));
      }
    }
    if (reusesResults) [[likely]] {
      for (auto [unused, sparedLanes] : step.releases)
        if (Tile &tile = registers[unused];
            !sparedLanes || (tile.values && tile.count > sparedLanes))
          replace(tile);
    } else {
      if (machine.perturbation && level == Level::Kernel)
        machine.perturbation->apply(*this, instruction);
      if (observer)
        TILECHECK_TRY(observer->after(*this, instruction));
      if (!keepsValues)
        for (Register unused : executable.facts[here].lastUses)
          replace(registers[unused]);
    }

    if (level == Level::Body)
      continue;
    if (label <= here)
      if (std::optional<State> state = endTrip())
        return *state;
    if (machine.schedule.kind == Schedule::Kind::Random && accessesMemory(step.opcode) &&
        machine.random.below(2))
      return State::Ready;
  }
}

Status Frame::runDead(const Instruction &instruction, Observer &observer) {
  TILECHECK_TRY(observer.before(*this, instruction));
  Opcode opcode = instruction.opcode;
  // An op on shared or tensor memory could change what the rest of the run finds.
  bool canRun = isPure(opcode) && !hasAny(opcode, trait::HasBody) &&
                llvm::all_of(instruction.operands, [&](Register operand) {
                  return registers[operand].values || registers[operand].affine;
                });
  Handler handler = machine.executable.handlers[machine.executable.labelOf(instruction)];
  if (opcode == Opcode::Move)
    move(instruction);
  else if (!canRun || !handler(*this, instruction))
    for (Register result : instruction.results)
      registers[result] = {};
  return observer.after(*this, instruction);
}

std::optional<Frame::State> Frame::endTrip() {
  bool isIdle = std::exchange(versionAtTripStart, machine.memory.version) == machine.memory.version;
  if (!std::exchange(hasPolled, false))
    return std::nullopt;
  if (isIdle)
    return State::Waiting;
  return ++pollingTrips < tripsPerTurn ? std::nullopt : std::optional(State::Ready);
}

Status Frame::checkLimits(const Instruction &instruction) {
  if (steps > machine.settings.maxSteps) {
    Failure failure =
        fail(Failure::Kind::Inconclusive, instruction,
             concat("was still running after ", machine.settings.maxSteps,
                    " steps; the loop around it may be endless, or raise --max-steps"));
    failure.cause = Cause::StepLimit;
    return failure;
  }
  if (Storage::bytesReserved() * (machine.claims ? machine.settings.cores : 1) > maxTileBytes)
    return fail(Failure::Kind::Inconclusive, instruction,
                concat("needs more than the limit of ", maxTileBytes >> 30, " GiB for tiles"));
  if (steps <= nextCheck)
    return {};
  nextCheck = std::min(machine.settings.maxSteps, steps + Machine::stepsPerReport);
  return machine.reportProgress();
}

void Frame::move(const Instruction &instruction) {
  const std::vector<Register> &sources = instruction.operands, &destinations = instruction.results;
  auto isOverwritten = [&](Register source) { return llvm::is_contained(destinations, source); };
  // The search takes longer than the copies would for a Move of many registers.
  if (sources.size() <= 16 && llvm::none_of(sources, isOverwritten)) {
    for (size_t index = 0; index < sources.size(); ++index)
      replace(registers[destinations[index]], registers[sources[index]]);
    return;
  }
  llvm::SmallVector<Tile, 8> moving;
  for (Register source : instruction.operands)
    moving.push_back(registers[source]);
  for (auto [destination, tile] : llvm::zip_equal(instruction.results, moving))
    registers[destination] = std::move(tile);
}

/// The frame follows one legal path. If another is legal too, nothing that the construct yields or
/// could store can be trusted.
Result<Label> Frame::branch(const Instruction &instruction) {
  const Fork &fork = instruction.get<Fork>();
  const Tile &condition = registers[instruction.operands[0]];
  TILECHECK_TRY(observe(instruction, 0, condition, 0, "its condition"));
  if (!condition.isCertainAt(0)) {
    Taints taints = taint::mixed(condition.taintsAt(0) & taint::undetermined) |
                    (condition.intRange(0).isPoint() ? 0 : taint::open);
    if (taintedBranches.empty() || taintedBranches.back().merge != fork.merge)
      taintedBranches.push_back({fork.merge, 0, controlTaints()});
    taintedBranches.back().own |= taints;
    taintedBranches.back().all |= taints;
    machine.forEachBuffer(machine.executable.facts[fork.merge].roots,
                          [&](uint32_t buffer) { machine.taintBuffer(buffer, taints); });
  }
  return condition.integer(0) ? fork.ifTrue : fork.ifFalse;
}

void Frame::merge(const Instruction &instruction) {
  if (taintedBranches.empty() ||
      taintedBranches.back().merge != machine.executable.labelOf(instruction))
    return;
  for (Register result : instruction.operands)
    if (Tile &tile = registers[result]; tile.values || tile.affine)
      tile.addTaints(taintedBranches.back().own);
  if (machine.executable.factsOf(instruction).writesOnChip)
    onChip().taintContents(taintedBranches.back().own);
  taintedBranches.pop_back();
}

} // namespace tilecheck
