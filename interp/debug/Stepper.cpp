#include "interp/debug/Stepper.h"

#include "interp/engine/Frame.h"
#include "interp/plan/Opcode.h"

namespace tilecheck::debug {

Stepper::Stepper(const Plan &plan, const Probes &probes, Listener listener, bool isStrict)
    : plan(plan), probes(probes), listener(std::move(listener)), isStrict(isStrict),
      versions(plan.registers.size()) {
  setInterest({});
}

void Stepper::setInterest(Interest wanted) {
  interest = std::move(wanted);
  interest.always.resize(probes.list.size());
  interest.stops.resize(probes.list.size());
  hasAlways = llvm::is_contained(interest.always, true);
  hasStops = llvm::is_contained(interest.stops, true);
}

uint64_t Stepper::versionOf(uint32_t value) const {
  uint64_t version = 0;
  for (Register part : probes.outline.values[value].parts)
    version = std::max(version, versions[part]);
  return version;
}

std::vector<Array> Stepper::partsOf(uint32_t value) const {
  std::vector<Array> parts;
  for (Register part : probes.outline.values[value].parts) {
    const Tile &tile = (*current)[part];
    if (!tile.values && !tile.affine)
      return {};
    parts.push_back(Array::ofTile(tile, plan.registers[part].shape, {}));
  }
  return parts;
}

/// Only a program that has been followed from its start has all its values.
bool Stepper::follows(const Frame &frame) {
  if (frame.program < startedPrograms)
    return running.contains(frame.program);
  startedPrograms = frame.program + 1;
  return interest.watchesFaults || hasAlways || (hasStops && isChosen(frame.program));
}

Status Stepper::before(Frame &frame, const Instruction &instruction) {
  uint32_t program = frame.program;
  Progress &progress = running[program];
  progress.label = frame.machine.executable.labelOf(instruction);
  current = &frame;
  // A merge may taint its operands.
  bool isMerge = instruction.opcode == Opcode::Merge;
  for (Register changed : isMerge ? instruction.operands : instruction.results)
    versions[changed] = ++clock;

  std::optional<uint32_t> probe = probes.statements[progress.label];
  if (instruction.opcode == Opcode::Return) {
    if (progress.isReported)
      listener.finish(program);
    running.erase(program);
  } else if (probe && probes.labelOf(*probe) == progress.label &&
             (interest.stepped == program || interest.always[*probe] ||
              (interest.stops[*probe] && isChosen(program)))) {
    progress.isReported = true;
    if (!listener.reach(program, *probe))
      isAbandoned = true;
  }
  if (isAbandoned)
    return inconclusive("", "the debugger has left the run");
  return {};
}

Status Stepper::after(Frame &frame, const Instruction &) {
  if (isStrict && !hasFailed && !frame.machine.warnings.empty())
    fail(frame, frame.machine.warnings.front().asFailure());
  return {};
}

void Stepper::fail(Frame &frame, const Failure &failure) {
  auto progress = running.find(frame.program);
  bool isRunning = progress != running.end();
  if (std::exchange(hasFailed, true) || isAbandoned || !(isRunning || interest.watchesFaults))
    return;
  current = &frame;
  // A program can still fail once it has returned, if it left work unfinished.
  if (std::optional<uint32_t> probe =
          isRunning ? probes.statements[progress->second.label] : probes.statements.back())
    listener.fail(frame.program, *probe, failure);
}

} // namespace tilecheck::debug
