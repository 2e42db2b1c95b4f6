#include "interp/synthesize/Probe.h"

#include "interp/engine/Scheduler.h"
#include "interp/plan/Opcode.h"
#include "support/File.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

/// How far below its pointer a kernel may go.
constexpr int64_t maxLead = int64_t{1} << 20;
/// Races are looked for in this many elements at the start of a buffer.
constexpr uint64_t maxCells = uint64_t{1} << 22;

Tile lanesOf(Frame &frame, Register value, const Shape &shape) {
  return expand(frame.withValues(value), shape);
}

std::optional<uint32_t> poisonSiteIn(Frame &frame, const Instruction &instruction) {
  for (Register operand : instruction.operands)
    if (frame[operand].anyTaints() & taint::poison)
      return frame[operand].poisonSite;
  return std::nullopt;
}

} // namespace

Probe::Probe(Trials &trials, const Guess &guess, Launch &launch, const RunSettings &run,
             const TrialSettings &trial)
    : machine(trials.executable, launch, run, {.maxSteps = trials.limits.steps}),
      plan(machine.plan), memory(machine.memory), trials(trials), problem(trials.problem),
      guess(guess), buffers(launch.buffers), trial(trial),
      skipsFloats(trial.isSketch && !problem.flow.steering.test(problem.flow.bit(Source::Floats))),
      owners(buffers.size()), cells(buffers.size()) {
  machine.interceptor = this;
  seen.tallies.resize(plan.code.size());
  seen.extents.resize(buffers.size());
  for (unsigned position : problem.missing.set_bits())
    if (std::optional<size_t> buffer = launch.arguments[position].buffer)
      owners[*buffer] = position;
}

Observation Probe::observe() {
  Status status = runPrograms(machine);
  seen.steps = std::max(machine.steps, countedSteps);
  if (status || hasStopped || seen.fault)
    return std::move(seen);
  seen.fault = {.failure = status.failure(),
                .program = runningProgram,
                .isLimit = seen.steps >= trials.limits.steps};
  if (seen.fault->isLimit)
    seen.fault->failure = inconclusive(concat("@", plan.signature.name),
                                       concat("it was still running after ", trials.limits.steps,
                                              " steps, the limit for made-up inputs"));
  return std::move(seen);
}

Status Probe::handle(Frame &frame, const Instruction &instruction) {
  Label label = machine.executable.labelOf(instruction);
  Status status = step(frame, instruction, label);
  if (status || hasStopped)
    return status;
  return stopAt({.failure = status.failure(),
                 .label = label,
                 .program = frame.program,
                 .poisonSite = poisonSiteIn(frame, instruction)});
}

Failure Probe::stopAt(const Fault &fault) {
  hasStopped = true;
  // A sketch is after what the grid causes. The first program's assertions fail on any grid.
  if (!seen.fault || trial.isSketch)
    seen.fault = fault;
  return fault.failure;
}

bool Probe::shouldStopBefore(uint32_t program) const {
  return program - seen.usefulPrograms >= trial.maxIdlePrograms ||
         (program > 1 && countedSteps > trial.enoughSteps);
}

bool Probe::isLeftOut(const Instruction &instruction) const {
  auto hasFloats = [&](Register value) {
    return problem.flow[value].sources.test(problem.flow.bit(Source::Floats));
  };
  if (!skipsFloats || !(isPure(instruction.opcode) || accessesMemory(instruction.opcode)))
    return false;
  return writesMemory(instruction.opcode) ? hasFloats(instruction.operands[1])
                                          : llvm::all_of(instruction.results, hasFloats);
}

Status Probe::step(Frame &frame, const Instruction &instruction, Label label) {
  runningProgram = frame.program;
  if (frame.program >= seen.startedPrograms) {
    hasStopped = shouldStopBefore(frame.program);
    if (hasStopped)
      return inconclusive("", "the trial has seen enough");
    seen.startedPrograms = frame.program + 1;
  }
  countedSteps += machine.executable.facts[label].cost;
  Tally &tally = seen.tallies[label];
  ++tally.runs;
  if (instruction.opcode == Opcode::Require || instruction.opcode == Opcode::Hint)
    return check(frame, instruction, label);

  bool mustRun = !isLeftOut(instruction);
  if (accessesMemory(instruction.opcode))
    mustRun |= TILECHECK_GET(prepareAccess(frame, instruction, label));
  if (!mustRun) {
    savedSteps += accessesMemory(instruction.opcode) ? 0 : machine.executable.facts[label].cost;
    for (Register result : instruction.results)
      frame[result] = Tile::scalar(frame.typeOf(result).element, 0);
    return {};
  }
  TILECHECK_TRY(frame.runOwnHandler(instruction));
  if (instruction.results.size() == 1 && problem.flow[instruction.results[0]].isLoopCondition) {
    tally.trips = frame.withValues(instruction.results[0]).integer(0) ? tally.trips + 1 : 0;
    tally.mostTrips = std::max(tally.mostTrips, tally.trips);
  }
  return {};
}

Status Probe::check(Frame &frame, const Instruction &instruction, Label label) {
  size_t warningCount = machine.warnings.size();
  Status status = frame.runOwnHandler(instruction);
  if (status && machine.warnings.size() == warningCount)
    return {};
  bool wasBroken = std::exchange(seen.tallies[label].isBroken, true);
  if (status)
    return {};
  Fault fault{.failure = status.failure(), .label = label, .program = frame.program};
  if (trial.isSketch && frame.program != 0 && !wasBroken)
    return stopAt(fault);
  if (!seen.fault)
    seen.fault = fault;
  if (instruction.opcode == Opcode::Hint)
    frame.setResult(instruction, frame[instruction.operands[0]]);
  return {};
}

Result<bool> Probe::prepareAccess(Frame &frame, const Instruction &instruction, Label label) {
  const Shape &shape = frame.operandType(instruction, 0).shape;
  Tile pointer = lanesOf(frame, instruction.operands[0], shape);
  std::optional<Register> maskRegister = maskOf(instruction);
  Tile mask = maskRegister ? lanesOf(frame, *maskRegister, shape)
                           : repeat(Tile::scalar(Scalar::I1, 1), pointer.count);
  if (mask.anyTaints() & taint::poison)
    return true;
  size_t size = byteWidth(accessType(plan, instruction));
  bool isSpill = instruction.opcode == Opcode::Spill;
  Tally &tally = seen.tallies[label];
  ++accesses;

  bool isFaulty = false;
  for (size_t lane = 0; lane < pointer.count && !isFaulty; ++lane) {
    if (!mask.lanes<int32_t>()[lane]) {
      ++tally.maskedLanes;
      continue;
    }
    ++tally.activeLanes;
    int64_t address = pointer.lanes<int64_t>()[lane];
    uint64_t window =
        pointer.origin == Tile::anyBuffer ? Memory::windowOf(address) : pointer.origin;
    isFaulty = window >= buffers.size() || (pointer.taintsAt(lane) & taint::poison);
    if (isFaulty)
      break;
    auto buffer = static_cast<uint32_t>(window);
    uint64_t offset = static_cast<uint64_t>(address) - Memory::baseOf(buffer);
    if (offset >= seen.extents[buffer] || offset + size > seen.extents[buffer]) {
      isFaulty = !owners[buffer] && !memory.holds(buffer, address, size);
      if (isFaulty)
        break;
      TILECHECK_TRY(reach(frame, instruction, buffer, static_cast<int64_t>(offset), size));
    }
    if (!isSpill && memory.mayBeWritten(buffer))
      TILECHECK_TRY(touch(frame, instruction, label, {buffer, offset}));
  }

  if (isFaulty || !isLeftOut(instruction))
    for (auto [buffer, owner, extent] : llvm::zip_equal(buffers, owners, seen.extents))
      if (owner && buffer.bytes.size() < extent)
        trials.extend(buffer, *owner, std::get<Fill>(guess.values[*owner]), extent);
  if (!trial.isSketch && writesMemory(instruction.opcode) && !isSpill)
    countNonFinite(frame, instruction, mask, tally);
  return isFaulty;
}

/// Makes the buffer's extent take in an access that lies outside it.
Status Probe::reach(Frame &frame, const Instruction &instruction, uint32_t buffer, int64_t offset,
                    size_t size) {
  uint64_t &extent = seen.extents[buffer];
  uint64_t end = static_cast<uint64_t>(offset) + size;
  std::optional<size_t> owner = owners[buffer];
  if (!owner || (offset >= 0 && synthesizedBytes + (end - extent) <= trials.limits.bytes)) {
    synthesizedBytes += owner ? end - extent : 0;
    extent = end;
    return {};
  }
  // A later program that goes below its buffer shows where the grid ends.
  if (offset < 0 && offset > guess.leads[*owner] - maxLead &&
      (frame.program == 0 || !problem.isGridMissing))
    shortfall = {*owner, -offset};
  std::string name = printable(buffers[buffer].name);
  std::string what = offset < 0
                         ? concat("goes far below the pointer ", name)
                         : concat("goes to byte ", offset, " of ", name, ", past the limit of ",
                                  byteSize(trials.limits.bytes), " for made-up buffers");
  return stopAt({.failure = frame.fail(Failure::Kind::Inconclusive, instruction, what),
                 .label = machine.executable.labelOf(instruction),
                 .program = frame.program,
                 .isLimit = offset >= 0});
}

/// Whether two programs that run this store to one place can be expected to write the same value.
bool Probe::writesSameValue(Label label, uint32_t program, uint32_t other) const {
  Grid id = programId(program, machine.launch.grid),
       otherId = programId(other, machine.launch.grid);
  const Sources &sources = problem.flow[plan.code[label].operands[1]].sources;
  for (unsigned axis = 0; axis < axisCount; ++axis)
    if (id[axis] != otherId[axis] && sources.test(problem.flow.bit(programAlong(axis))))
      return false;
  return true;
}

Status Probe::touch(Frame &frame, const Instruction &instruction, Label label, Place place) {
  uint32_t self = frame.program + 1;
  bool isWrite = writesMemory(instruction.opcode);
  const auto *access = std::get_if<AccessMode>(&instruction.attribute);
  uint64_t index = place.offset >> llvm::countr_zero(memory.granule(place.buffer));
  if (!access || access->isAtomic || index >= maxCells ||
      (!trial.isAliased.empty() && trial.isAliased[place.buffer])) {
    std::optional<size_t> owner = owners[place.buffer];
    if (isWrite && !(owner && problem.uses[*owner].isSignal))
      seen.usefulPrograms = std::max(seen.usefulPrograms, self);
    return {};
  }
  std::vector<Cell> &row = cells[place.buffer];
  if (index >= row.size())
    row.resize(index + index / 2 + 1);
  Cell &cell = row[index];
  auto isOther = [&](uint32_t program) { return program != 0 && program != self; };
  uint32_t rival = isOther(cell.writer)                   ? cell.writer
                   : isWrite && isOther(cell.firstReader) ? cell.firstReader
                                                          : 0;
  bool isRepeat = rival && isWrite && cell.writer == rival && cell.label == label &&
                  writesSameValue(label, frame.program, rival - 1);
  seen.hasSharing |= rival != 0;
  // A lock can order reads and updates, but not make a blind write independent of the order.
  bool mayBeOrdered =
      problem.hasSignals && (!isWrite || cell.lastReader == self || !isOther(cell.writer));
  if (rival && !isRepeat && !mayBeOrdered && trial.isSketch)
    return stopAt({.label = label, .program = frame.program, .rival = rival - 1});
  if (!isWrite) {
    cell.firstReader = cell.firstReader ? cell.firstReader : self;
    cell.lastReader = self;
    return {};
  }
  if (cell.writer == 0 || mayBeOrdered)
    seen.usefulPrograms = std::max(seen.usefulPrograms, self);
  seen.tallies[label].duplicateLanes += cell.access == accesses;
  cell = {self, cell.firstReader, cell.lastReader, label, accesses};
  return {};
}

void Probe::countNonFinite(Frame &frame, const Instruction &instruction, const Tile &mask,
                           Tally &tally) {
  if (!isFloat(accessType(plan, instruction)))
    return;
  Tile value = lanesOf(frame, instruction.operands[1], frame.operandType(instruction, 0).shape);
  for (size_t lane = 0; lane < value.count; ++lane)
    tally.nonFiniteLanes += mask.integer(lane) && !std::isfinite(value.number(lane));
}

} // namespace tilecheck::inputs
