#include "interp/plan/Analysis.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Facts = std::vector<InstructionFacts>;
/// For each register, the instructions that write it.
using Writers = std::vector<llvm::SmallVector<Label, 1>>;

Writers findWriters(const Plan &plan) {
  Writers writers(plan.registers.size());
  for (Label label = 0; label < plan.code.size(); ++label)
    for (Register result : plan.code[label].results)
      writers[result].push_back(label);
  return writers;
}

/// A load counts: an access out of bounds is a fault whether or not its value is used.
bool mustRun(const Instruction &instruction) {
  return instruction.results.empty() || accessesMemory(instruction.opcode) ||
         llvm::is_contained({Opcode::Hint, Opcode::Commit, Opcode::Await, Opcode::Cancel},
                            instruction.opcode) ||
         std::holds_alternative<Body>(instruction.attribute);
}

/// Sets `fact` for each instruction that the operands of `users` depend on, except through `stops`.
void markProducers(const Plan &plan, const Writers &writers, const std::vector<Label> &users,
                   bool InstructionFacts::*fact, Facts &facts, llvm::ArrayRef<Opcode> stops = {}) {
  std::vector<Register> pending;
  for (Label user : users)
    llvm::append_range(pending, plan.code[user].operands);
  std::vector<bool> isSeen(plan.registers.size());
  while (!pending.empty()) {
    Register value = pending.back();
    pending.pop_back();
    if (isSeen[value])
      continue;
    isSeen[value] = true;
    for (Label label : writers[value]) {
      const Instruction &writer = plan.code[label];
      facts[label].*fact = true;
      if (writer.opcode == Opcode::Move)
        pending.push_back(
            writer.operands[llvm::find(writer.results, value) - writer.results.begin()]);
      else if (!llvm::is_contained(stops, writer.opcode))
        llvm::append_range(pending, writer.operands);
    }
  }
}

void findDeadCode(const Plan &plan, const Writers &writers, Facts &facts) {
  std::vector<Label> roots;
  for (Label label = 0; label < plan.code.size(); ++label)
    if (mustRun(plan.code[label]) && plan.code[label].opcode != Opcode::Merge)
      roots.push_back(label);
  markProducers(plan, writers, roots, &InstructionFacts::isResultUsed, facts);
  for (Label label = 0; label < plan.code.size(); ++label)
    facts[label].isDead = !mustRun(plan.code[label]) && !facts[label].isResultUsed;
}

void findSpreadResults(const Plan &plan, const Writers &writers, Facts &facts) {
  std::vector<Label> roots;
  auto lanesOf = [&](Register value) { return laneCount(plan.registers[value].shape); };
  for (auto [label, instruction] : llvm::enumerate(plan.code))
    if (instruction.opcode == Opcode::Branch ||
        (instruction.opcode == Opcode::Broadcast && !facts[label].isDead &&
         lanesOf(instruction.results[0]) > lanesOf(instruction.operands[0])))
      roots.push_back(label);
  // The threads that a reduction gathers from wait for each other.
  markProducers(plan, writers, roots, &InstructionFacts::isResultSpread, facts, Opcode::Reduce);
}

void findAddedResults(const Plan &plan, const Writers &writers, Facts &facts) {
  using enum Opcode;
  // Lanes are not followed through memory on the chip, as integers, or into a body that adds.
  auto mayAdd = [](const Instruction &each) {
    return llvm::is_contained({AddF, WriteOnChip, Bitcast}, each.opcode);
  };
  std::vector<Label> roots;
  for (auto [label, instruction] : llvm::enumerate(plan.code)) {
    const auto *body = std::get_if<Body>(&instruction.attribute);
    if (instruction.opcode == Return ||
        llvm::any_of(llvm::ArrayRef(plan.code).slice(label, body ? body->end - label : 1), mayAdd))
      roots.push_back(label);
  }
  markProducers(plan, writers, roots, &InstructionFacts::isResultAdded, facts,
                {Dot, DotScaled, Apply, ConvertF, Load});
}

/// For each instruction, one more than the start of the innermost stretch of code around it that
/// can run again, or 0.
std::vector<Label> findRepeatStarts(const Plan &plan) {
  std::vector<Label> starts(plan.code.size(), 0);
  auto mark = [&](Label first, Label last) {
    for (Label label = first; label <= last; ++label)
      starts[label] = std::max(starts[label], first + 1);
  };
  for (Label label = 0; label < plan.code.size(); ++label) {
    const Attribute &attribute = plan.code[label].attribute;
    if (const auto *target = std::get_if<Destination>(&attribute)) {
      mark(target->label, label);
    } else if (const auto *fork = std::get_if<Fork>(&attribute)) {
      mark(fork->ifTrue, label);
      mark(fork->ifFalse, label);
    } else if (const auto *body = std::get_if<Body>(&attribute)) {
      mark(label + 1, body->end - 1);
    }
  }
  return starts;
}

/// Triton's frontend leaves invariants inside loops, and every program starts with the same ones.
void findInvariants(const Plan &plan, const Writers &writers,
                    const std::vector<Label> &repeatStarts, Facts &facts) {
  // A Merge may add taints to its operands, long after they were computed.
  std::vector<bool> isMerged(plan.registers.size());
  std::vector<bool> isForked(plan.code.size());
  for (const Instruction &instruction : plan.code)
    if (const auto *fork = std::get_if<Fork>(&instruction.attribute);
        fork && !isForked[fork->merge]) {
      isForked[fork->merge] = true;
      for (Register value : plan.code[fork->merge].operands)
        isMerged[value] = true;
    }
  std::vector<Invariance> levels(plan.registers.size(), Invariance::None);
  for (const ParameterRegisters &parameter : plan.parameters)
    for (Register value : {parameter.value, parameter.padsWithNaN.value_or(parameter.value)})
      levels[value] = isMerged[value] ? Invariance::None : Invariance::InLaunch;

  for (Label label = 0; label < plan.code.size(); ++label) {
    const Instruction &instruction = plan.code[label];
    Opcode opcode = instruction.opcode;
    bool isRepeatable =
        (hasAny(opcode, trait::Source | trait::Elementwise) ||
         llvm::is_contained({Opcode::Broadcast, Opcode::Reshape, Opcode::Trans, Opcode::Move},
                            opcode)) &&
        instruction.results.size() == 1;
    Invariance level = !isRepeatable                 ? Invariance::None
                       : opcode == Opcode::ProgramId ? Invariance::InProgram
                                                     : Invariance::InLaunch;
    for (Register operand : instruction.operands)
      level = std::min(level, levels[operand]);
    bool runsOnce = repeatStarts[label] == 0;
    for (Register result : instruction.results) {
      if (writers[result].size() > 1 || isMerged[result])
        continue;
      levels[result] = runsOnce ? std::max(level, Invariance::InProgram) : level;
      if (!runsOnce || level == Invariance::InLaunch)
        facts[label].invariance = level;
    }
    // A body runs on rows of any length, and in several domains.
    if (const auto *body = std::get_if<Body>(&instruction.attribute))
      label = body->end - 1;
  }
}

void findLastUses(const Plan &plan, const Writers &writers, const std::vector<Label> &repeatStarts,
                  Facts &facts) {
  std::vector<bool> isReadLater(plan.registers.size());
  for (Label label = plan.code.size(); label-- > 0;) {
    if (facts[label].isDead)
      continue;
    for (Register operand : plan.code[label].operands) {
      bool isWrittenAgainFirst =
          writers[operand].size() == 1 && writers[operand][0] + 1 >= repeatStarts[label];
      if (!isReadLater[operand] && isWrittenAgainFirst)
        facts[label].lastUses.push_back(operand);
      isReadLater[operand] = true;
    }
  }
}

/// Whether a pointer that the instruction gives is one of its operands, moved or advanced.
bool keepsRoots(const Instruction &instruction) {
  return !accessesMemory(instruction.opcode) && instruction.opcode != Opcode::IntToPtr &&
         instruction.opcode != Opcode::Apply && instruction.opcode != Opcode::ReadOnChip &&
         !std::holds_alternative<Body>(instruction.attribute);
}

/// The scratch memory that `pointer` may point into.
llvm::SmallVector<Register, 1> scratchOf(const Plan &plan, const Writers &writers,
                                         Register pointer) {
  while (writers[pointer].size() == 1) {
    const Instruction &writer = plan.code[writers[pointer][0]];
    if (writer.opcode == Opcode::Scratch)
      return {pointer};
    if (writer.opcode != Opcode::AddPtr)
      break;
    pointer = writer.operands[0];
  }
  llvm::SmallVector<Register, 1> all;
  for (const Instruction &instruction : plan.code)
    if (instruction.opcode == Opcode::Scratch)
      all.push_back(instruction.results[0]);
  return all;
}

std::vector<llvm::SmallBitVector> findPointerRoots(const Plan &plan, const Writers &writers) {
  size_t parameterCount = plan.parameters.size();
  std::vector roots(plan.registers.size(), llvm::SmallBitVector(parameterCount));
  const llvm::SmallBitVector all(parameterCount, true);
  for (size_t index = 0; index < parameterCount; ++index)
    roots[plan.parameters[index].value].set(index);

  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    auto flow = [&](const llvm::SmallBitVector &from, Register to) {
      if (plan.registers[to].isPointer && from.test(roots[to])) {
        roots[to] |= from;
        hasGrown = true;
      }
    };
    for (const Instruction &instruction : plan.code) {
      if (const auto *body = std::get_if<Body>(&instruction.attribute))
        for (Register parameter : body->parameters)
          flow(all, parameter);
      // A pointer to a tensor map leads where the map does.
      if (instruction.opcode == Opcode::WriteTensorMap)
        for (Register scratch : scratchOf(plan, writers, instruction.operands[0]))
          flow(roots[instruction.operands[1]], scratch);
      for (auto [index, result] : llvm::enumerate(instruction.results)) {
        if (instruction.opcode == Opcode::Move)
          flow(roots[instruction.operands[index]], result);
        else if (!keepsRoots(instruction))
          flow(all, result);
        else
          for (Register operand : instruction.operands)
            if (plan.registers[operand].isPointer)
              flow(roots[operand], result);
      }
    }
  }
  return roots;
}

void findRoots(const Plan &plan, const Writers &writers, Facts &facts) {
  std::vector<llvm::SmallBitVector> roots = findPointerRoots(plan, writers);
  std::vector<Label> writes;
  for (Label label = 0; label < plan.code.size(); ++label) {
    const Instruction &instruction = plan.code[label];
    if (accessesMemory(instruction.opcode))
      facts[label].roots = roots[instruction.operands[0]];
    if (writesMemory(instruction.opcode))
      writes.push_back(label);
  }
  for (const Instruction &instruction : plan.code)
    if (const auto *fork = std::get_if<Fork>(&instruction.attribute))
      for (auto write = llvm::lower_bound(writes, fork->begin);
           write != writes.end() && *write < fork->merge; ++write)
        facts[fork->merge].roots |= facts[*write].roots;
}

void findOnChipWrites(const Plan &plan, Facts &facts) {
  std::vector<Label> writesBefore{0};
  for (const Instruction &instruction : plan.code)
    writesBefore.push_back(writesBefore.back() + (instruction.opcode == Opcode::WriteOnChip ||
                                                  instruction.opcode == Opcode::WriteTensorMap));
  for (const Instruction &instruction : plan.code)
    if (const auto *fork = std::get_if<Fork>(&instruction.attribute))
      facts[fork->merge].writesOnChip = writesBefore[fork->merge] > writesBefore[fork->begin];
}

uint32_t costOf(const Plan &plan, Label label) {
  constexpr size_t lanesPerStep = 64;
  constexpr size_t productsPerLane = 8;
  constexpr size_t slowOpWeight = 16;
  constexpr size_t stepsPerLine = 64;
  const Instruction &instruction = plan.code[label];
  size_t lanes = 1;
  for (Register value : llvm::concat<const Register>(instruction.operands, instruction.results))
    lanes = std::max(lanes, laneCount(plan.registers[value].shape));
  if (instruction.opcode == Opcode::Dot || instruction.opcode == Opcode::DotScaled)
    lanes += laneCount(plan.registers[instruction.results[0]].shape) *
             plan.registers[instruction.operands[0]].shape.back() / productsPerLane;
  if (instruction.opcode == Opcode::AtomicRMW || instruction.opcode == Opcode::AtomicCAS ||
      instruction.opcode == Opcode::Apply)
    lanes *= slowOpWeight;
  if (instruction.opcode == Opcode::Allocate)
    lanes += laneCount(instruction.get<Extent>().shape);
  // Each partition gets a copy of the registers, and a wait for dots looks through them.
  if (instruction.opcode == Opcode::Spawn)
    lanes += plan.registers.size() * instruction.get<Partitioning>().partitions.size();
  if (instruction.opcode == Opcode::Await)
    lanes += plan.registers.size();
  if (instruction.opcode == Opcode::Print)
    lanes *= stepsPerLine * lanesPerStep;
  if (const auto *body = std::get_if<Body>(&instruction.attribute))
    lanes *= body->end - label;
  return 1 + std::min<size_t>(lanes / lanesPerStep, 1 << 30);
}

} // namespace

Facts analyze(const Plan &plan) {
  Facts facts(plan.code.size());
  Writers writers = findWriters(plan);
  findDeadCode(plan, writers, facts);
  findSpreadResults(plan, writers, facts);
  findAddedResults(plan, writers, facts);
  std::vector<Label> repeatStarts = findRepeatStarts(plan);
  findInvariants(plan, writers, repeatStarts, facts);
  findLastUses(plan, writers, repeatStarts, facts);
  findRoots(plan, writers, facts);
  findOnChipWrites(plan, facts);
  for (Label label = 0; label < plan.code.size(); ++label)
    facts[label].cost = costOf(plan, label);
  return facts;
}

bool isAtomic(const Instruction &access) {
  const auto *mode = std::get_if<AccessMode>(&access.attribute);
  return mode ? mode->isAtomic : access.opcode != Opcode::Spill;
}

Scalar accessType(const Plan &plan, const Instruction &access) {
  Register value = access.opcode == Opcode::Load ? access.results[0] : access.operands[1];
  return plan.registers[value].element;
}

std::optional<size_t> maskIndexOf(const Instruction &access) {
  size_t index = access.opcode == Opcode::Load ? 1 : 2;
  bool isMasked = access.opcode != Opcode::AtomicCAS && index < access.operands.size();
  return isMasked ? std::optional(index) : std::nullopt;
}

} // namespace tilecheck
