// Barriers in shared memory, and fences. The blocks of a cluster run as one program, so each
// barrier stands for its like in all of them.
#include "interp/lower/onchip/Buffers.h"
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

Status lowerExpect(Lowering &lowering, ttng::BarrierExpectOp op) {
  if (op.getFromCTA())
    return lowering.unsupported(op, "`fromCTA` on `ttng.barrier_expect`");
  return arriveIf(lowering, op.getPred(), op.getBarrier(), {.bytes = op.getSize()});
}

Status lowerArrive(Lowering &lowering, ttng::ArriveBarrierOp op) {
  if (op.getFromCTA() || op.getMulticastCTA())
    return lowering.unsupported(op, "`ttng.arrive_barrier` between the blocks of a cluster");
  TILECHECK_TRY(expectCount(lowering, op, op.getCount()));
  return arriveIf(lowering, op.getPred(), op.getBarrier(), {op.getCount()});
}

/// Every thread arrives. Without `noIncrement`, each first adds one to what the phase waits for.
Status lowerCopyArrive(Lowering &lowering, ttng::AsyncCopyArriveOp op) {
  uint32_t count = op.getNoIncrement() ? lowering.threads : 0;
  return lowering.direct(op, Opcode::Arrive, Arrival{.count = count, .after = Unit::Copies});
}

Status lowerMmaCommit(Lowering &lowering, ttng::MmaCommitOp op) {
  if (!op.getBuffers().empty())
    return lowering.unsupported(op, "`ttng.tc_gen5_commit` to several blocks of a cluster");
  return arriveIf(lowering, op.getPred(), op.getBarrier(), {.after = Unit::Pipeline});
}

Status lowerWait(Lowering &lowering, ttng::WaitBarrierOp op) {
  return emitIf(lowering, op.getPred(), [&] {
    lowering.emit(Opcode::AwaitPhase, {lowering[op.getBarrier()], lowering[op.getPhase()]}, {});
    return Status();
  });
}

} // namespace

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
