// The partitions of a frame. Each runs until it has to wait. The order does not decide whether a
// missing wait shows, since the vector clocks do.
#include "interp/engine/OnChipOperands.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck {

void Frame::spawn(const Instruction &instruction) {
  partitions.emplace_back();
  for (auto [start, count] : instruction.get<Partitioning>().partitions) {
    onChip().agent(partitions.size()).known.add(agent().known);
    partitions.push_back({registers, taintedBranches, start, count});
  }
  if (machine.keepsTime())
    fences.lastBarrier = machine.tick();
}

Status Frame::leave(const Instruction &instruction) {
  TILECHECK_ASSERT(current < partitions.size());
  if (current != 0) {
    partitions[current].isFinished = true;
    ++onChip().version;
    return stall(instruction);
  }
  if (!llvm::all_of(llvm::drop_begin(partitions), std::mem_fn(&Partition::isFinished)))
    return stall(instruction);
  for (unsigned other = 1; other < partitions.size(); ++other)
    agent().known.add(onChip().agent(other).known);
  partitions.clear();
  if (machine.keepsTime())
    fences.lastBarrier = machine.tick();
  next = instruction.get<Destination>().label;
  return {};
}

Status Frame::awaitPhase(const Instruction &instruction) {
  MBarrier *barrier = TILECHECK_GET(barrierOperand(*this, instruction, 0));
  const Tile &phase = withValues(instruction.operands[1]);
  TILECHECK_TRY(observeWhole(instruction, phase, "its phase"));
  bool parity = phase.integer(0) & 1;
  agent().wait.reset();
  if (barrier->tryWait(parity, agent().known))
    return {};
  agent().wait = {instruction.site, OnChipView::fromTile(registers[instruction.operands[0]]),
                  parity};
  return stall(instruction);
}

Status Frame::stall(const Instruction &instruction) {
  next = machine.executable.labelOf(instruction);
  if (!partitions.empty())
    partitions[current].stalledAt = onChip().version;
  return switchPartition() ? Status() : describeDeadlock();
}

bool Frame::switchPartition() {
  auto exchangeWith = [&](Partition &partition) {
    std::swap(registers, partition.registers);
    std::swap(taintedBranches, partition.taintedBranches);
    std::swap(next, partition.next);
    std::swap(threads, partition.threads);
  };
  for (size_t step = 1; step < partitions.size(); ++step) {
    size_t other = (current + step) % partitions.size();
    if (partitions[other].isFinished || partitions[other].stalledAt == onChip().version)
      continue;
    exchangeWith(partitions[current]);
    current = other;
    exchangeWith(partitions[current]);
    return true;
  }
  return false;
}

Failure Frame::describeDeadlock() {
  Failure failure{Failure::Kind::Undefined};
  std::vector<std::string> waits;
  for (unsigned index = 0; index < std::max<size_t>(partitions.size(), 1); ++index) {
    std::string who = partitions.empty() ? "it" : partitionName(index);
    const std::optional<Agent::Wait> &wait = onChip().agent(index).wait;
    if (!wait) {
      waits.push_back(concat(who, index ? " has finished" : " waits for the others to finish"));
      continue;
    }
    Phrase standing(who, " waits in ", describe(machine.plan, {wait->site}), " for parity ",
                    int{wait->parity}, " of ", onChip().describeBarrier(wait->barrier), ", whose ",
                    onChip().barrier(wait->barrier).describeState());
    waits.push_back(standing.words);
    llvm::append_range(failure.related, standing.places);
    if (failure.place.empty())
      failure.place = machine.plan.sites[wait->site].place();
    failure.detail += concat(partitions.empty() ? "the program" : who, " waits at ",
                             machine.plan.sites[wait->site].ir, "\n");
  }
  failure.message = concat("deadlock in program ", programName(program, machine.launch.grid), ": ",
                           llvm::join(waits, "; "));
  return failure;
}

} // namespace tilecheck
