#include "interp/accuracy/Uses.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck::accuracy {
namespace {

bool keepsNumbers(const Instruction &instruction) {
  using enum Opcode;
  return llvm::is_contained({ConvertF, Broadcast, Reshape, Trans}, instruction.opcode) ||
         (instruction.opcode == Move && instruction.results.size() == 1);
}

} // namespace

Uses::Uses(const Plan &plan)
    : facts(analyze(plan)), plan(plan), writers(plan.registers.size()),
      users(plan.registers.size()), loaded(plan.parameters.size()) {
  for (auto [instruction, fact] : llvm::zip_equal(plan.code, facts)) {
    for (Register result : instruction.results)
      writers[result] = writers[result] ? writers[result] : &instruction;
    if (fact.isDead || instruction.opcode == Opcode::Merge)
      continue;
    for (Register operand : instruction.operands)
      users[operand].push_back(&instruction);
    if (instruction.opcode == Opcode::Load)
      loaded |= fact.roots;
  }
}

const Instruction *Uses::originOf(Register value) const {
  const Instruction *writer = writers[value];
  while (writer && keepsNumbers(*writer) && writers[writer->operands[0]] < writer)
    writer = writers[writer->operands[0]];
  return writer;
}

const Instruction *Uses::firstUseOf(Register value) const {
  const Instruction *user = nullptr;
  while (!users[value].empty() && users[value][0] > user) {
    user = users[value][0];
    if (!keepsNumbers(*user))
      break;
    value = user->results[0];
  }
  return user;
}

bool Uses::isCarried(const Instruction &instruction) const {
  llvm::DenseSet<Register> seen;
  std::vector<Register> pending = instruction.results;
  while (!pending.empty()) {
    Register value = pending.back();
    pending.pop_back();
    if (!isFloat(plan.registers[value].element) || !seen.insert(value).second)
      continue;
    for (const Instruction *user : users[value]) {
      if (user == &instruction)
        return true;
      for (auto [index, result] : llvm::enumerate(user->results))
        if (user->opcode != Opcode::Move || user->operands[index] == value)
          pending.push_back(result);
    }
  }
  return false;
}

bool Uses::isKeptInMemory(Register value) const {
  return llvm::any_of(users[value], [&](const Instruction *user) {
    return user->opcode == Opcode::Store && facts[user - plan.code.data()].roots.anyCommon(loaded);
  });
}

bool Uses::endsInAtomics(const Instruction &instruction) const {
  llvm::DenseSet<Register> seen;
  std::vector<Register> pending = instruction.results;
  while (!pending.empty()) {
    Register value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second)
      continue;
    for (const Instruction *user : users[value]) {
      if (isFloat(plan.registers[value].element) ||
          (!hasAny(user->opcode, trait::Elementwise | trait::Rearranges) &&
           user->opcode != Opcode::AtomicRMW))
        return false;
      llvm::append_range(pending, user->results);
    }
  }
  return true;
}

const Instruction *Uses::mergedDotOf(const Instruction &addition) const {
  if (addition.opcode != Opcode::AddF || plan.registers[addition.results[0]].element != Scalar::F32)
    return nullptr;
  for (Register operand : addition.operands) {
    const Instruction *dot = writers[operand];
    if (!dot || dot->opcode != Opcode::Dot || users[operand].size() != 1 ||
        dot->get<Accuracy>().accumulationLimit != 0)
      continue;
    const Instruction *start = originOf(dot->operands[2]);
    if (start && start->opcode == Opcode::Constant &&
        start->get<ConstantBits>().lanes == std::vector<uint64_t>{0} &&
        std::none_of(dot, &addition,
                     [](const auto &each) { return hasAny(each.opcode, trait::Control); }))
      return dot;
  }
  return nullptr;
}

} // namespace tilecheck::accuracy
