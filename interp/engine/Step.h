// All that a frame looks up for an instruction each time that it comes to it, in one place.
#pragma once

#include "interp/engine/Executable.h"
#include "interp/engine/LaneOp.h"

#include <array>

namespace tilecheck {

struct Step : LaneOp {
  /// As a `FastPath`, for operands of which the values are all there is to know.
  using Shortcut = bool (*)(Frame &, const Step &);

  /// A register that is not read again. It keeps a tile of at most `sparedLanes` stored lanes.
  struct Release {
    Register value;
    uint32_t sparedLanes;
  };

  Shortcut shortcut = nullptr;
  /// Those of the first result, if there is one.
  const Shape *shape = nullptr;
  Register result = 0;
  /// The first few.
  std::array<Register, 3> operands{};
  uint32_t cost = 1;
  /// The instruction after it and its body. For a dead one, the next that is not dead.
  Label next = 0;
  Opcode opcode{};
  bool isDead = false;
  /// While its register holds a result, it would only compute that result again.
  bool isInvariant = false;
  /// For a frame that reuses results. Another frame clears all of `InstructionFacts::lastUses`.
  llvm::SmallVector<Release, 3> releases;
};

/// One for each instruction, with no loop and no shortcut yet.
std::shared_ptr<Step[]> makeSteps(const Plan &plan, llvm::ArrayRef<InstructionFacts> facts);

} // namespace tilecheck
