// Cluster launch control: a program takes over the work of one that has not started.
#include "interp/engine/Frame.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

/// Under the forward schedule. It is enough for both parities of a barrier to come twice, and it
/// leaves work for other programs, between which races can show.
constexpr unsigned cancelsPerProgram = 3;

bool triesToCancel(Frame &frame) {
  switch (frame.machine.schedule.kind) {
  case Schedule::Kind::Forward: return frame.onChip().cancelled < cancelsPerProgram;
  case Schedule::Kind::Backward: return false;
  case Schedule::Kind::Random: break;
  }
  return frame.machine.random.below(cancelsPerProgram + 1) != 0;
}

void setScheduled(Frame &frame, const Instruction &instruction, uint64_t bits) {
  Tile tile = Tile::scalar(frame.resultType(instruction).element, bits);
  if (frame.machine.findsRanges())
    tile.addTaints(taint::schedule);
  frame.setResult(instruction, std::move(tile));
}

Status cancel(Frame &frame, const Instruction &instruction) {
  if (!frame.machine.cancelNext)
    return frame.fail(Failure::Kind::Inconclusive, instruction, "needs the rest of its launch");
  OnChipState &onChip = frame.onChip();
  std::optional<uint32_t> program;
  if (!onChip.hasFailedToCancel && triesToCancel(frame))
    program = frame.machine.cancelNext();
  onChip.cancelled += program.has_value();
  onChip.hasFailedToCancel = !program;
  setScheduled(frame, instruction, program ? *program : ~uint64_t{0});
  return {};
}

Status isLaunched(Frame &frame, const Instruction &instruction) {
  setScheduled(frame, instruction, 1);
  return {};
}

} // namespace

Handler launchControlHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Cancel: return cancel;
  case Opcode::IsLaunched: return isLaunched;
  default: return nullptr;
  }
}

} // namespace tilecheck
