// Which lanes of its operands each lane of a result comes from.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

/// A number for every lane of a register, in row-major order. Empty stands for all zeros.
using Marks = std::vector<uint32_t>;

/// For each lane of result `index`, the largest mark among the lanes that it comes from. `operands`
/// has an entry for each operand. What is read from memory comes from no lane.
Marks flowMarks(Frame &frame, const Instruction &instruction, size_t index,
                llvm::ArrayRef<const Marks *> operands);

/// The mark of `lane`, where a scalar's stands for every lane.
inline uint32_t markAt(const Marks &marks, size_t lane) {
  return marks.empty() ? 0 : marks[lane % marks.size()];
}

/// The marks of all registers.
class MarkedRegisters {
public:
  explicit MarkedRegisters(const Plan &plan) : marks(plan.registers.size()) {}

  const Marks &operator[](Register value) const { return marks[value]; }
  void set(Register value, Marks lanes);
  /// `flowMarks` for the marks that the operands have.
  Marks flow(Frame &frame, const Instruction &instruction, size_t index) const;
  void move(const Instruction &instruction);

private:
  std::vector<Marks> marks;
};

} // namespace tilecheck
