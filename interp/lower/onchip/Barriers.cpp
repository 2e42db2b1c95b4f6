// Barriers in shared memory, and fences. The blocks of a cluster run as one program, so each
// barrier stands for its like in all of them.
#include "interp/lower/onchip/Buffers.h"
#include "interp/lower/onchip/Placement.h"
#include "interp/plan/Opcode.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// What PTX allows for the counts of an mbarrier.
constexpr uint32_t maxCount = (1 << 20) - 1;

Status expectCount(Lowering &lowering, Operation *op, uint32_t count) {
  return lowering.expect(count >= 1 && count <= maxCount, op, "needs a count from 1 to 2^20 - 1");
}

Status arriveIf(Lowering &lowering, Value predicate, Value barrier, Arrival arrival) {
  return emitIf(lowering, predicate, [&] {
    lowering.emit(Opcode::Arrive, lowering[barrier], {}, arrival);
    return Status();
  });
}

Status lowerInit(Lowering &lowering, ttng::InitBarrierOp op) {
  TILECHECK_TRY(expectCount(lowering, op, op.getCount()));
  return lowering.direct(op, Opcode::InitBarrier, Arrival{op.getCount()});
}

/// `fromCTA` says which block makes the arrival, and each barrier still gets one.
Status lowerExpect(Lowering &lowering, ttng::BarrierExpectOp op) {
  return arriveIf(lowering, op.getPred(), op.getBarrier(), {.bytes = op.getSize()});
}

Status lowerArrive(Lowering &lowering, ttng::ArriveBarrierOp op) {
  if (op.getMulticastCTA().value_or(0) != 0)
    return lowering.unsupported(op, "`multicastCTA` on `ttng.arrive_barrier`");
  TILECHECK_TRY(expectCount(lowering, op, op.getCount()));
  return arriveIf(lowering, op.getPred(), op.getBarrier(), {op.getCount()});
}

/// Every thread arrives. Without `noIncrement`, each first adds one to what the phase waits for.
Status lowerCopyArrive(Lowering &lowering, ttng::AsyncCopyArriveOp op) {
  uint32_t count = op.getNoIncrement() ? lowering.threads : 0;
  return lowering.direct(op, Opcode::Arrive, Arrival{.count = count, .after = Unit::Copies});
}

Status lowerMmaCommit(Lowering &lowering, ttng::MmaCommitOp op) {
  return arriveIf(lowering, op.getPred(), op.getBarrier(),
                  {.count = committersOf(lowering, op.getBuffers()), .after = Unit::Pipeline});
}

Status lowerWait(Lowering &lowering, ttng::WaitBarrierOp op) {
  return emitIf(lowering, op.getPred(), [&] {
    lowering.emit(Opcode::AwaitPhase, {lowering[op.getBarrier()], lowering[op.getPhase()]}, {});
    return Status();
  });
}

} // namespace

/// Of a pair of CTAs, only the first commits.
uint32_t committersOf(const Lowering &lowering, ValueRange buffers) {
  constexpr uint32_t mostBlocks = 16;
  uint32_t count = 1;
  for (uint32_t block = 1; block < mostBlocks; ++block)
    count += !(lowering.pairsBlocks && block % 2) && llvm::any_of(buffers, [&](Value buffer) {
      return (block & ~spreadOf(cast<ttg::MemDescType>(buffer.getType())).copied) == 0;
    });
  return count;
}

void addBarrierRules(Rules &rules) {
  rules.add(lowerInit);
  rules.addDirect<ttng::InvalBarrierOp>(Opcode::InvalBarrier);
  rules.add(lowerExpect);
  rules.add(lowerArrive);
  rules.add(lowerCopyArrive);
  rules.add(lowerMmaCommit);
  rules.add(lowerWait);
  rules.add(lowerToNothing<ttng::FenceAsyncSharedOp>);
  rules.add(lowerToNothing<ttng::FenceBarrierInitOp>);
  rules.add(lowerToNothing<ttng::ClusterArriveOp>);
  rules.addDirect<ttng::ClusterWaitOp, ttng::ClusterBarrierOp>(Opcode::Barrier);
}

} // namespace tilecheck::lower
