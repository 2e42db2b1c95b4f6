#include "emulator/Fusion.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

using ptx::Opcode;
using ptx::Operand;
using ptx::Operation;

bool isFusible(const Operation &operation) {
  return operation.type.isFloat() && operation.sourceCount == 2 && !operation.has(ptx::Rounded);
}

class Fuser {
public:
  explicit Fuser(Program &program) : program(program), lastWrite(program.registerCount, none) {}

  void run() {
    std::vector<bool> isTarget(program.instructions.size());
    for (const Instruction &instruction : program.instructions)
      if (instruction.kind == Instruction::Kind::Branch)
        isTarget[instruction.target] = true;
    for (auto [index, instruction] : llvm::enumerate(program.instructions)) {
      if (isTarget[index])
        start = index;
      for (Operation &operation : operationsOf(index))
        fuse(operation);
      for (uint32_t written : instruction.writes)
        lastWrite[written] = index;
    }
  }

private:
  static constexpr int64_t none = -1;

  std::span<Operation> operationsOf(size_t index) {
    const Instruction &instruction = program.instructions[index];
    return std::span(program.operations)
        .subspan(instruction.firstOperation, instruction.operationCount);
  }

  const Operation *productIn(const Operand &operand, const Operation &sum) {
    int64_t index = operand.isRegister() ? lastWrite[operand.index] : none;
    if (index < start)
      return nullptr;
    auto isIntact = [&](const Operand &factor) {
      return !factor.isRegister() || lastWrite[factor.index] < index;
    };
    for (const Operation &operation : operationsOf(index))
      if (operation.opcode == Opcode::Multiply && isFusible(operation) && !operation.guard &&
          operation.destination.index == operand.index &&
          operation.destination.offset == operand.offset &&
          operation.type.scalar == sum.type.scalar && operation.flags == sum.flags &&
          llvm::all_of(operation.sources(), isIntact))
        return &operation;
    return nullptr;
  }

  void fuse(Operation &sum) {
    bool subtracts = sum.opcode == Opcode::Subtract;
    if ((sum.opcode != Opcode::Add && !subtracts) || !isFusible(sum))
      return;
    for (size_t side : {0, 1})
      if (const Operation *product = productIn(sum.sources()[side], sum)) {
        sum.sourceStorage = {product->sources()[0], product->sources()[1], sum.sources()[1 - side]};
        if (subtracts)
          sum.sourceStorage[side == 0 ? 2 : 0].constant ^= uint64_t{1} << (sum.type.width() - 1);
        sum.sourceCount = 3;
        sum.opcode = Opcode::Multiply;
        sum.flags |= ptx::Rounded;
        return;
      }
  }

  Program &program;
  /// For each register, the last instruction so far that writes it.
  std::vector<int64_t> lastWrite;
  /// The first instruction since which there has been only one way.
  int64_t start = 0;
};

} // namespace

void fuseProducts(Program &program) { Fuser(program).run(); }

} // namespace tilecheck::emulator
