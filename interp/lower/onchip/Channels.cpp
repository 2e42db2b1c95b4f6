// The channels of `nvws`, which exist only between the steps of warp specialisation.
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

//===--- Channels of buffers -----------------------------------------------------------------===//

/// An `aref` is in a loop that has yet to be split into partitions. That loop runs in order, so to
/// enter the channel is only to pick a slot.
Result<nvws::ArefCreateOp> channelOf(Lowering &lowering, Operation *op, Value channel) {
  if (lowering.isInPartition)
    return lowering.unsupported(op, "`nvws.aref` between partitions that have been split");
  if (auto create = channel.getDefiningOp<nvws::ArefCreateOp>())
    return create;
  return lowering.unsupported(op, "`nvws.aref` that is passed around");
}

Status lowerCreate(Lowering &lowering, nvws::ArefCreateOp op) {
  if (!llvm::all_of(op.getBuffers().getTypes(), llvm::IsaPred<ttg::MemDescType>))
    return lowering.unsupported(op, "`nvws.aref` of something other than buffers");
  lowering.bind(op.getResult(), lowering.constant(numbers(Scalar::I64), 0));
  return {};
}

/// Without stages, the IR does not say which slot is meant. In order, one slot will do.
Status bindSlots(Lowering &lowering, Operation *op, Value channel, Value stage, ValueRange slots) {
  nvws::ArefCreateOp create = TILECHECK_GET(channelOf(lowering, op, channel));
  TILECHECK_TRY(lowering.expect(slots.size() == create.getBuffers().size() &&
                                    llvm::all_of(slots.getTypes(), llvm::IsaPred<ttg::MemDescType>),
                                op, "needs a result for each buffer of its channel"));
  Register index = stage ? lowering[stage] : lowering.constant(numbers(Scalar::I32), 0);
  for (auto [buffer, slot] : llvm::zip_equal(create.getBuffers(), slots))
    TILECHECK_TRY(takeSlot(lowering, op, buffer, index, slot));
  return {};
}

template <typename Op>
Status lowerEnter(Lowering &lowering, Op op) {
  ValueRange slots = op.getOutputs();
  if (!slots.empty() && isa<ttg::AsyncTokenType>(slots.back().getType())) {
    bindIdleToken(lowering, slots.back());
    slots = slots.drop_back();
  }
  return bindSlots(lowering, op, op.getAref(), op.getStage(), slots);
}

/// The next to enter, which comes later, waits for the work that this names.
template <typename Op>
Status lowerExit(Lowering &lowering, Op op) {
  TILECHECK_TRY(channelOf(lowering, op, op.getAref()));
  for (StringRef kind : op.getAsyncKinds()) {
    if (kind == "tc5mma" || kind == "tmem_copy")
      await(lowering, {Unit::Pipeline, Backlog::Measure::Instructions});
    else if (kind == "cp_async" || kind == "wgmma")
      await(lowering,
            {kind == "wgmma" ? Unit::Dots : Unit::Copies, Backlog::Measure::Instructions});
  }
  return {};
}

//===--- Channels of tokens ------------------------------------------------------------------===//

/// Each slot has these two barriers, and one arrival ends a phase of either.
enum class Side : uint8_t { Full, Empty };

Shape barriersOf(Value slots) { return {tt::shapeOf(slots.getType()).front(), 2}; }

Status checkSlots(Lowering &lowering, Operation *op, Value slots) {
  constexpr int64_t maxSlots = 64;
  ArrayRef<int64_t> shape = tt::shapeOf(slots.getType());
  return lowering.expect(shape.size() == 1 && shape[0] >= 1 && shape[0] <= maxSlots, op,
                         "needs a list of 1 to 64 tokens");
}

Register barrierOf(Lowering &lowering, Value slots, Register index, Side side) {
  Register column = lowering.constantLike(index, static_cast<uint64_t>(side));
  return lowering.compute(Opcode::Subview, {lowering[slots], index, column}, viewType(),
                          Selection{barriersOf(slots), {1, 1}, {0, 1}});
}

Status lowerCreateToken(Lowering &lowering, nvws::CreateTokenOp op) {
  Value slots = op.getResult();
  TILECHECK_TRY(checkSlots(lowering, op, slots));
  lowering.emit(Opcode::Allocate, {}, lowering.define(slots),
                Extent{Scalar::I64, barriersOf(slots)});
  for (int64_t slot = 0; slot < barriersOf(slots).front(); ++slot) {
    Register index = lowering.constant(numbers(Scalar::I32), slot);
    for (Side side : {Side::Full, Side::Empty})
      lowering.emit(Opcode::InitBarrier, barrierOf(lowering, slots, index, side), {}, Arrival{});
  }
  return {};
}

/// Slots start out empty, so the producer waits for the phase before the one that it names.
template <typename Op, Side side>
Status lowerAwaitSlot(Lowering &lowering, Op op) {
  TILECHECK_TRY(checkSlots(lowering, op, op.getSlots()));
  Register phase = lowering[op.getPhase()];
  if (side == Side::Empty)
    phase = lowering.binary(Opcode::XorI, phase, lowering.constantLike(phase, 1));
  lowering.emit(Opcode::AwaitPhase,
                {barrierOf(lowering, op.getSlots(), lowering[op.getIndex()], side), phase}, {});
  return {};
}

template <typename Op, Side side>
Status lowerReleaseSlot(Lowering &lowering, Op op) {
  TILECHECK_TRY(checkSlots(lowering, op, op.getSlots()));
  lowering.emit(Opcode::Arrive, barrierOf(lowering, op.getSlots(), lowering[op.getIndex()], side),
                {}, Arrival{});
  return {};
}

} // namespace

void addChannelRules(Rules &rules) {
  rules.add(lowerCreateToken);
  rules.add(lowerAwaitSlot<nvws::ProducerAcquireOp, Side::Empty>);
  rules.add(lowerReleaseSlot<nvws::ProducerCommitOp, Side::Full>);
  rules.add(lowerAwaitSlot<nvws::ConsumerWaitOp, Side::Full>);
  rules.add(lowerReleaseSlot<nvws::ConsumerReleaseOp, Side::Empty>);
  rules.add(lowerCreate);
  rules.add(lowerEnter<nvws::ArefPutEnterOp>);
  rules.add(lowerEnter<nvws::ArefGetEnterOp>);
  rules.add(lowerExit<nvws::ArefPutExitOp>);
  rules.add(lowerExit<nvws::ArefGetExitOp>);
  rules.add(+[](Lowering &lowering, nvws::ArefBufferOp op) {
    return bindSlots(lowering, op, op.getAref(), op.getStage(), op.getOutputs());
  });
}

} // namespace tilecheck::lower
