// Takes one instruction apart. Its decoder must use every operand and every modifier.
#pragma once

#include "emulator/amdgcn/Counters.h"
#include "support/Scalar.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::amdgcn {

using llvm::StringRef;
struct Program;

class Syntax {
public:
  /// `encoding` has the instruction's first two words.
  Syntax(StringRef text, uint64_t encoding, uint64_t nextAddress, Program &program);

  /// Without the suffix that names its encoding.
  StringRef mnemonic() const { return name; }
  bool isSdwa() const { return suffix == "sdwa"; }
  bool isDpp() const { return suffix == "dpp"; }
  size_t operandsLeft() const { return operands.size() - taken; }

  // Each takes the next operand, which must be of so many words. Only `source` has modifiers.
  Operand source(Scalar type, bool isSigned = false) {
    return source(type, isSigned, bitWidth(type) == 64 ? 2 : 1);
  }
  /// Registers that hold several of `type`, or one constant.
  Operand source(Scalar type, bool isSigned, unsigned count);
  /// A scalar register or a constant.
  Operand uniform(Scalar type, bool isSigned = false);
  Operand scalars(unsigned count);
  Operand vectors(unsigned count);
  /// `off` too.
  Operand optional(Operand::Kind kind, unsigned count);
  /// With any count.
  Operand any();
  /// For a load, whose registers may still await an earlier one.
  Operand loaded(Operand::Kind kind, unsigned count);
  /// For registers that the text does not name.
  Operand implied(unsigned first, unsigned count);

  bool has(StringRef modifier) const { return find(modifier) != modifiers.end(); }
  bool take(StringRef modifier) { return takeText(modifier).has_value(); }
  /// What follows the colon.
  std::optional<StringRef> takeText(StringRef modifier);
  int64_t takeNumber(StringRef modifier, int64_t otherwise = 0);
  /// A list such as `[1,0,3]`, with `width` bits for each item and the first one lowest.
  unsigned takeList(StringRef modifier, unsigned otherwise = 0, unsigned width = 1);
  /// The low half of the first word, in place of the text that stands for it.
  uint16_t takeImmediate();

  void require(bool condition, const char *otherwise = "this form of it is not known") {
    if (!condition && !problem)
      problem = otherwise;
  }
  /// Why it cannot run, or null. For when its decoder has finished.
  const char *finish();

  llvm::ArrayRef<Operand> allOperands() const { return operands; }
  /// In the program.
  uint32_t index() const;

  const uint64_t encoding;
  const uint64_t nextAddress;
  Program &program;
  /// All that it reads or writes, but for those that are `loaded`.
  llvm::SmallVector<RegisterBits, 4> registers;
  /// Whether one is past those that the kernel's descriptor asks for.
  bool exceedsRegisters = false;

private:
  bool parseOperand(StringRef word);
  bool parseRegisters(StringRef word, Operand &operand);
  const StringRef *find(StringRef modifier) const;
  Operand next();
  Operand noted(Operand operand);

  StringRef name;
  StringRef suffix;
  llvm::SmallVector<Operand, 6> operands;
  size_t taken = 0;
  llvm::SmallVector<StringRef, 6> modifiers;
  const char *problem = nullptr;
};

} // namespace tilecheck::emulator::amdgcn
