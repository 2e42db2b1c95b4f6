// What can be known of a plan before it runs.
#pragma once

#include "interp/plan/Plan.h"

#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/SmallVector.h"

namespace tilecheck {

/// For how long an instruction that runs again and again gives the same result.
enum class Invariance : uint8_t { None, InProgram, InLaunch };

struct InstructionFacts {
  /// Nothing that the kernel does depends on it. The frontend leaves much of this behind.
  bool isDead = false;
  /// For an atomic: whether anything depends on the old value that it gives.
  bool isResultUsed = false;
  /// Whether its result reaches a broadcast or a branch, and so matters in more threads than one.
  bool isResultSpread = false;
  /// Whether its result may reach an addition of floats with no dot, function or rounding to
  /// another format on the way. Only then can a compiler merge the two.
  bool isResultAdded = false;
  /// For a Merge: whether its construct writes shared memory, tensor memory or a tensor map.
  bool writesOnChip = false;
  Invariance invariance = Invariance::None;
  /// Its share of the limit on steps, roughly in proportion to its time.
  uint32_t cost = 1;
  /// Registers that are not read again, so their memory can be reused.
  llvm::SmallVector<Register, 2> lastUses;
  /// For a memory access: the parameters that its pointer may come from. For a Merge: the same for
  /// all the writes of its construct.
  llvm::SmallBitVector roots;
};

/// One entry for each instruction.
std::vector<InstructionFacts> analyze(const Plan &plan);

/// For a memory access. A volatile load counts too.
bool isAtomic(const Instruction &access);

/// The type of the values that a memory access moves.
Scalar accessType(const Plan &plan, const Instruction &access);

/// The operand of a memory access that holds its mask, if it has one.
std::optional<size_t> maskIndexOf(const Instruction &access);

} // namespace tilecheck
