#include "interp/ops/combine/Combiner.h"

#include "interp/bounds/Combining.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck {

Result<Rows> Combiner::runOnce(const Rows &parameters) {
  for (auto [parameter, row] : llvm::zip_equal(owner.get<Body>().parameters, parameters))
    frame[parameter] = row;
  const Instruction *end = TILECHECK_GET(frame.runBody(owner));
  Rows results;
  for (Register result : end->operands)
    results.push_back(repeat(frame.withValues(result), parameters[0].count));
  return results;
}

Result<Rows> Combiner::runLaneByLane(const Rows &parameters) {
  llvm::SmallVector<std::vector<Tile>, 3> lanes;
  for (uint32_t lane = 0; lane < parameters[0].count; ++lane) {
    Rows scalars;
    for (const Tile &row : parameters)
      scalars.push_back(pick(row, llvm::ArrayRef(lane)));
    Rows results = TILECHECK_GET(runOnce(scalars));
    lanes.resize(results.size());
    for (auto [all, result] : llvm::zip_equal(lanes, results))
      all.push_back(std::move(result));
  }
  Rows results;
  for (const std::vector<Tile> &all : lanes)
    results.push_back(concatenate(all));
  return results;
}

Status Combiner::narrowAtPivot(const BodyFacts::Pivot &pivot, const Rows &parameters,
                               Rows &results) {
  const Tile &wide = parameters[pivot.parameter];
  if (!wide.ranges)
    return {};
  llvm::SmallVector<Rows, 2> atEnds;
  for (End end : {End::Low, End::High}) {
    Rows pinned = parameters;
    pinRanges(pinned[pivot.parameter], end);
    atEnds.push_back(TILECHECK_GET(runOnce(pinned)));
  }
  for (unsigned index : pivot.results.set_bits())
    narrowRanges(results[index], atEnds[0][index], atEnds[1][index]);
  return {};
}

Result<Rows> Combiner::run(const Rows &parameters, Domain domain) {
  llvm::SaveAndRestore outer(frame.domain, domain);
  Result<Rows> results = facts.runsOnRows ? runOnce(parameters) : runLaneByLane(parameters);
  if (results && domain == Domain::Loose)
    for (const BodyFacts::Pivot &pivot : facts.pivots)
      TILECHECK_TRY(narrowAtPivot(pivot, parameters, *results));
  return results;
}

} // namespace tilecheck
