// Takes an instruction apart, for the code that knows what it means. After a mistake it goes on
// with made-up answers, and `finish` tells of the first.
#pragma once

#include "emulator/ptx/Step.h"
#include "emulator/ptx/lanes/Decoder.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::ptx {

using llvm::StringRef;
using Operands = llvm::SmallVector<Operand, 4>;

inline constexpr PackedType pred{{Scalar::I1}};
inline constexpr PackedType b16{{Scalar::I16}};
inline constexpr PackedType b32{{Scalar::I32}};
inline constexpr PackedType b64{{Scalar::I64}};

class Syntax {
public:
  /// Notes in `instruction` which registers it reads and writes.
  Syntax(const Statement &statement, Decoder &decoder, Instruction &instruction,
         unsigned capability);

  StringRef mnemonic() const { return first; }
  /// Of the module's `.target`.
  const unsigned capability;

  // A modifier can be taken once, wherever it stands.

  bool has(StringRef word) const { return llvm::is_contained(modifiers, word); }
  bool take(StringRef word) { return !takeAny({word}).empty(); }
  /// The first modifier that is one of `choices`, or nothing.
  StringRef takeAny(llvm::ArrayRef<StringRef> choices);
  /// As `takeAny`, but there must be one.
  StringRef takeOne(llvm::ArrayRef<StringRef> choices);
  /// The first modifier that is left.
  StringRef takeNext();
  /// The name of the first type.
  StringRef takeTypeName();
  PackedType takeType() { return findType(takeTypeName()).value_or(b32); }
  Space takeSpace();
  /// `.v4` gives 4, and none 1.
  unsigned takeVectorSize();
  /// Takes the modifiers that name a memory order or a scope.
  Ordering takeOrdering();
  /// `.cta_group::2` gives 2, and none 1.
  unsigned takeCtaGroup() {
    return takeAny({"cta_group::1", "cta_group::2"}).ends_with("2") ? 2 : 1;
  }
  /// Takes the modifiers that tune caches. Says whether a cache policy is the last operand.
  bool takeCacheHints();

  // Operands are taken from left to right.

  size_t operandsLeft() const { return statement.operands.size() - taken; }
  bool nextIsVector() const { return nextIs(Term::Kind::Vector); }
  bool nextIsAddress() const { return nextIs(Term::Kind::Address); }
  bool nextIsPredicate();
  void skipOperand() { next(); }
  Operand source(PackedType type) { return sourceFrom(next(), type); }
  /// An integer that is narrower than its register is extended.
  Operand destination(PackedType type) { return destinationFrom(next(), type); }
  /// `{a, b}`. The braces may be left out around one.
  Operands sources(PackedType type, size_t count);
  Operands destinations(PackedType type, size_t count);
  /// The lower and the upper half of a register of 128 bits.
  std::array<Operand, 2> wideSource();
  /// `d|p`, or `d` alone.
  std::pair<Operand, std::optional<Operand>> destinationAndPredicate();
  uint64_t constant();
  /// With `coordinates`, it is a tensor map's: `[map, {x, y}]`.
  Address address(Space space, Operands *coordinates = nullptr);

  /// The modifiers and operands that are left do not matter.
  void takeAll() {
    modifiers.clear();
    taken = statement.operands.size();
  }
  /// The instruction waits until these lanes, or all, have come to it.
  void gather(std::optional<Operand> members = std::nullopt);
  void noteFence(Scope acquires) { instruction.acquires = acquires; }
  void noteProduct() { instruction.isProduct = true; }

  void require(bool holds, std::string_view otherwise);
  /// Fails too if a modifier or an operand is left.
  Status finish();

private:
  bool nextIs(Term::Kind kind) const {
    return operandsLeft() > 0 && statement.operands[taken].kind == kind;
  }
  const Term &next();
  llvm::ArrayRef<Term> nextVector(size_t count);
  Operand sourceFrom(const Term &term, PackedType type);
  Operand destinationFrom(const Term &term, PackedType type);

  const Statement &statement;
  Decoder &decoder;
  Instruction &instruction;
  StringRef first;
  llvm::SmallVector<StringRef, 12> modifiers;
  size_t taken = 0;
  std::string mistake;
};

} // namespace tilecheck::emulator::ptx
