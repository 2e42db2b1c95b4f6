// Channels of buffers (`nvws.aref`), in a loop that has yet to be split into partitions. Such a
// loop runs in order, so entering a channel only picks a slot.
#include "interp/lower/chip/Buffers.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

Result<nvws::ArefCreateOp> channelOf(Lowering &lowering, Operation *op, Value channel) {
  if (lowering.isInPartition)
    return lowering.unsupported(op, "`nvws.aref` between partitions that have been split");
  if (auto create = channel.getDefiningOp<nvws::ArefCreateOp>())
    return create;
  return lowering.unsupported(op, "`nvws.aref` that is passed around");
}

Status lowerCreate(Lowering &lowering, nvws::ArefCreateOp op) {
  for (Value buffer : op.getBuffers())
    if (!isa<ttg::MemDescType>(buffer.getType()))
      return lowering.unsupported(op, "`nvws.aref` of something other than buffers");
  lowering.bind(op.getResult(), lowering.constant(numbers(Scalar::I64), 0));
  return {};
}

/// Without stages, the IR does not say which slot is meant. In order, one slot will do.
Status bindSlots(Lowering &lowering, Operation *op, Value channel, Value stage, ValueRange slots) {
  Result<nvws::ArefCreateOp> create = channelOf(lowering, op, channel);
  TILECHECK_TRY(create);
  TILECHECK_TRY(lowering.expect(slots.size() == create->getBuffers().size() &&
                                    llvm::all_of(slots.getTypes(), llvm::IsaPred<ttg::MemDescType>),
                                op, "needs a result for each buffer of its channel"));
  Register index = stage ? lowering[stage] : lowering.constant(numbers(Scalar::I32), 0);
  for (auto [buffer, slot] : llvm::zip_equal(create->getBuffers(), slots))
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

} // namespace

void addChannelRules(Rules &rules) {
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
