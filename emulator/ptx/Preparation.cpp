#include "emulator/ptx/Preparation.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

/// A register is surely written before it is read if an instruction without a guard writes it
/// first, and either no branch passes over that, or it stays within its basic block.
void followRegisters(Program &program) {
  constexpr uint32_t unwritten = ~uint32_t{0}, everywhere = unwritten - 1;
  size_t count = program.registerWidths.size();
  std::vector<bool> startsBlock(program.instructions.size() + 1);
  for (const Instruction &instruction : program.instructions)
    if (instruction.kind == Instruction::Kind::Branch)
      startsBlock[instruction.target] = true;

  // For each register, the start of the basic block in which it is known to be written.
  std::vector<uint32_t> writtenIn(count, unwritten);
  std::vector<bool> isExposed(count);
  program.isRead.resize(count);
  uint32_t block = 0;
  uint32_t furthestTarget = 0;
  for (auto [index, instruction] : llvm::enumerate(program.instructions)) {
    block = startsBlock[index] ? index : block;
    auto read = [&](uint32_t each) {
      program.isRead[each] = true;
      if (writtenIn[each] != everywhere && writtenIn[each] != block)
        isExposed[each] = true;
    };
    llvm::for_each(instruction.reads, read);
    if (instruction.isProduct)
      llvm::for_each(instruction.writes, read);
    for (uint32_t each : instruction.writes)
      if (!instruction.guard && writtenIn[each] != everywhere)
        writtenIn[each] = furthestTarget <= index ? everywhere : block;
    if (instruction.kind == Instruction::Kind::Branch)
      furthestTarget = std::max(furthestTarget, instruction.target);
  }
  for (uint32_t each = 0; each < count; ++each)
    if (isExposed[each])
      program.exposedRegisters.push_back(each);
}

} // namespace

void prepareToRun(Program &program) {
  followRegisters(program);
  program.readsTime = llvm::any_of(program.specials, [](const SpecialRegister &special) {
    return special.kind == SpecialRegister::Kind::Time;
  });

  for (auto [index, instruction] : llvm::enumerate(program.instructions))
    if (instruction.isProduct || (instruction.kind == Instruction::Kind::Branch &&
                                  instruction.target < program.endOfProducts))
      program.endOfProducts = index + 1;

  std::vector<Operation> operations;
  for (Instruction &instruction : program.instructions) {
    program.firstOperations.push_back(operations.size());
    llvm::append_range(operations,
                       std::span(program.operations)
                           .subspan(instruction.firstOperation, instruction.operationCount));
  }
  program.firstOperations.push_back(operations.size());
  program.operations = {};
  program.code = RowCode(std::move(operations), program.registerWidths);
  program.endsOfPerLane.resize(program.instructions.size());
  for (uint32_t index = program.instructions.size(), end = index; index-- > 0;) {
    if (program.instructions[index].kind != Instruction::Kind::PerLane)
      end = index;
    program.endsOfPerLane[index] = end;
  }
}

} // namespace tilecheck::emulator::ptx
