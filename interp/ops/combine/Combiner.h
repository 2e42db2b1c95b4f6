// Runs the body of a reduction, a scan or a map on whole rows of lanes.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

/// One row of lanes for each operand, parameter or result, all of one length.
using Rows = llvm::SmallVector<Tile, 3>;

class Combiner {
public:
  Combiner(Frame &frame, const Instruction &owner)
      : frame(frame), owner(owner), facts(frame.machine.executable.bodyFactsOf(owner)) {}

  /// The body's results for each lane of `parameters`, computed in `domain`.
  Result<Rows> run(const Rows &parameters, Domain domain);

  Frame &frame;
  const Instruction &owner;

private:
  Result<Rows> runOnce(const Rows &parameters);
  Result<Rows> runLaneByLane(const Rows &parameters);
  Status narrowAtPivot(const BodyFacts::Pivot &pivot, const Rows &parameters, Rows &results);

  const BodyFacts &facts;
};

} // namespace tilecheck
