#include "interp/engine/OnChipOperands.h"

namespace tilecheck {

Result<OnChipView> viewOperand(Frame &frame, const Instruction &instruction, size_t index) {
  const Tile &tile = frame[instruction.operands[index]];
  TILECHECK_TRY(frame.observeWhole(instruction, tile, "its buffer"));
  return OnChipView::fromTile(tile);
}

Result<MBarrier *> barrierOperand(Frame &frame, const Instruction &instruction, size_t index) {
  OnChipView view = TILECHECK_GET(viewOperand(frame, instruction, index));
  TILECHECK_TRY(checkNotFreed(frame, instruction, view));
  MBarrier &barrier = frame.onChip().barrier(view);
  if (!barrier.isValid())
    return frame.fail(
        Failure::Kind::Undefined, instruction,
        Phrase("uses ", frame.onChip().describeBarrier(view), ", which is not initialised"));
  return &barrier;
}

Status checkNotFreed(Frame &frame, const Instruction &instruction, const OnChipView &view) {
  if (std::optional<Actor> freer = frame.onChip().allocation(view.allocation).freedBy())
    return frame.fail(Failure::Kind::Undefined, instruction,
                      Phrase("uses a buffer after ", describe(frame.machine.plan, *freer)));
  return {};
}

} // namespace tilecheck
