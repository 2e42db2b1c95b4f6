// Inline PTX in decoded form, with the places of its operands and results.
#pragma once

#include "emulator/ptx/lanes/Branches.h"
#include "interp/mathlib/LaneFunction.h"
#include "interp/range/IntRules.h"

#include <vector>

namespace tilecheck {

/// What the loops of one application may take.
inline constexpr size_t maxAssemblyOperations = size_t{1} << 22;

struct Assembly : ptx::Routine {
  size_t registerCount = 0;
  /// Where each lane lives, in the order of `LaneFunction::bound`.
  std::vector<ptx::Operand> inputs;
  std::vector<ptx::Operand> outputs;
  Flushing flushing = Flushing::AsWritten;
};

/// Runs the code on ranges. A bit that nothing has written may have any value.
void boundAssembly(const Assembly &assembly, std::span<const Legal> operands,
                   std::span<Legal> results);

/// Every legal result of one operation, in the type of its destination.
Legal boundOperation(const ptx::Operation &operation, std::span<const Legal> sources,
                     Flushing flushing);

/// Whether `ptxas` may fuse the operation with a neighbour into an fma.
inline bool mayBeFused(const ptx::Operation &operation) {
  using enum ptx::Opcode;
  return operation.type.isFloat() && !operation.has(ptx::Rounded) &&
         (operation.opcode == Add || operation.opcode == Subtract || operation.opcode == Multiply);
}

} // namespace tilecheck
