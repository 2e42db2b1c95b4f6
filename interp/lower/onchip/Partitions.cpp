// The control flow of TTGIR: partitions of warps, and the masks of the software pipeliner.
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// A block has at most 1,024 threads.
constexpr size_t maxPartitions = 32;

/// `first` is the default partition, which gives the op's results. `others` take `captures`.
Status lowerPartitions(Lowering &lowering, Operation *op, Region &first,
                       MutableArrayRef<Region> others, ArrayRef<int32_t> warps,
                       RegisterList captures) {
  if (lowering.isInPartition || lowering.isInBody)
    return lowering.unsupported(op, "warp specialisation inside a partition or a combiner");
  if (others.size() > maxPartitions)
    return lowering.unsupported(op, concat("use of more than ", maxPartitions, " partitions"));
  TILECHECK_TRY(lowering.expect(warps.size() == others.size(), op,
                                "needs a number of warps for each partition"));
  llvm::SaveAndRestore inPartition(lowering.isInPartition, true);
  Label spawn = lowering.emit(Opcode::Spawn, {}, {}, Partitioning{});
  Registers results = TILECHECK_GET(lowering.lowerRegion(first, {}, op->getResultTypes()));
  lowering.bind(op->getResults(), results);
  Label join = lowering.emit(Opcode::Leave, {}, {}, Destination{});

  for (auto [region, count] : llvm::zip_equal(others, warps)) {
    llvm::SaveAndRestore threads(lowering.threads, threadsOf(lowering.module, count).value_or(1));
    lowering.attributeAt<Partitioning>(spawn).partitions.push_back(
        {lowering.nextLabel(), lowering.threads});
    TILECHECK_TRY(lowering.lowerRegion(region, captures, {}));
    lowering.emit(Opcode::Leave, {}, {});
  }
  lowering.attributeAt<Destination>(join).label = lowering.nextLabel();
  return {};
}

Status lowerSpecialize(Lowering &lowering, ttg::WarpSpecializeOp op) {
  return lowerPartitions(lowering, op, op.getDefaultRegion(), op.getPartitions(),
                         op.getPartitionNumWarps(), lowering.partsOf(op.getCaptures()));
}

Status lowerWarpGroup(Lowering &lowering, nvws::WarpGroupOp op) {
  MutableArrayRef<Region> regions = op.getPartitions();
  TILECHECK_TRY(lowering.expect(!regions.empty() && !op.getNumWarps().empty(), op,
                                "needs at least one partition"));
  return lowerPartitions(lowering, op, regions.front(), regions.drop_front(),
                         op.getNumWarps().drop_front(), {});
}

/// What is masked off does not run, and gives poison.
Status lowerMask(Lowering &lowering, ttg::MaskOp op) {
  Registers results = lowering.define(op.getOutputs());
  Registers poison = lowering.newRegisters(op.getResultTypes());
  for (Register part : poison)
    lowering.emit(Opcode::Poison, {}, part);
  lowering.move(poison, results);

  Construct construct(lowering);
  Label branch = construct.skipUnless(lowering[op.getPred()]);
  Registers yielded = TILECHECK_GET(lowering.lowerRegion(op.getBody(), {}, op.getResultTypes()));
  lowering.move(yielded, results);
  construct.land(branch);
  construct.merge(results);
  return {};
}

/// Whether the trip that this stage works on, which lies ahead of the last stage's, exists.
Status lowerStagePredicate(Lowering &lowering, ttg::PredicateStageOp op) {
  Register step = lowering[op.getStep()];
  Register lead = lowering.binary(
      Opcode::MulI, step, lowering.constantLike(step, int64_t{op.getMaxStage()} - op.getStage()));
  lowering.bind(op.getResult(),
                lowering.compare(IntPredicate::SLT, lowering[op.getIndex()],
                                 lowering.binary(Opcode::SubI, lowering[op.getLimit()], lead)));
  return {};
}

} // namespace

void addPartitionRules(Rules &rules) {
  rules.add(lowerSpecialize);
  rules.add(lowerWarpGroup);
  rules.add(lowerMask);
  rules.add(lowerStagePredicate);
}

} // namespace tilecheck::lower
