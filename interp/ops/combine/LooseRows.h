// A short cut for combiners of plain arithmetic: their loose rules on bare rows, without the frame.
#pragma once

#include "interp/ops/combine/Sequence.h"

namespace tilecheck {

struct LooseRows {
  /// The lanes that go through all steps together, which keeps their rows in the nearest cache.
  static constexpr size_t chunk = 64;

  /// A value of the body in each lane of a chunk. A truth value has only `values`.
  struct Row {
    alignas(64) double values[chunk], lows[chunk], highs[chunk];
  };

  /// Nothing if the body has an op that is left to the frame.
  static std::optional<LooseRows> of(Frame &frame, const Instruction &owner);

  /// Gives what `Combiner::run` would, or false: for taints, an overflow, a comparison that may go
  /// either way, or a lane that may be NaN as well as a number.
  bool run(const Slice &left, const Slice &right, Rows &results) const;

  const RowCode *code;
  const BodyFacts *facts;
  llvm::SmallVector<Scalar, 3> types;
  /// For each pivot, the steps that lead from it to the results that it narrows.
  llvm::SmallVector<llvm::SmallVector<const RowCode::Step *, 8>, 2> dependents;
  /// Rows: one for each value, then as many for each end of a pivot, and one for each result.
  Storage rows;
};

} // namespace tilecheck
