// Setting up barriers in shared memory and arriving at them. The frame carries out the waits.
#include "interp/ops/Handler.h"
#include "interp/ops/onchip/Operands.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

/// Each has an entry in every clock.
constexpr size_t maxBarriers = 1024;

Status initialize(Frame &frame, const Instruction &instruction) {
  OnChipView view = TILECHECK_GET(viewOperand(frame, instruction, 0));
  frame.onChip().barrier(view).initialize(instruction.get<Arrival>().count);
  if (frame.onChip().barrierCount() > maxBarriers)
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      concat("goes past the limit of ", maxBarriers, " barriers"));
  return frame.onChip().overwriteNeighbours(view.allocation, actorOf(frame, instruction),
                                            frame.agent().known);
}

Status invalidate(Frame &frame, const Instruction &instruction) {
  MBarrier *barrier = TILECHECK_GET(barrierOperand(frame, instruction, 0));
  barrier->invalidate();
  ++frame.onChip().version;
  return {};
}

Status arrive(Frame &frame, const Instruction &instruction) {
  MBarrier *barrier = TILECHECK_GET(barrierOperand(frame, instruction, 0));
  auto [count, bytes, after] = instruction.get<Arrival>();
  // The arrival is an event of its own, so that only those who learn of it know that it was made.
  Agent &agent = frame.agent();
  Event &event = agent.queue(after).issued;
  ++event.tick;
  if (after == Unit::Threads)
    agent.known.add(event);
  ++frame.onChip().version;
  if (barrier->arrive(count, bytes, agent.knownAfter(after)))
    return {};
  OnChipView view = OnChipView::fromTile(frame[instruction.operands[0]]);
  return frame.fail(Failure::Kind::Undefined, instruction,
                    Phrase("makes ", plural(count, "arrival"), " at ",
                           frame.onChip().describeBarrier(view), ", whose ",
                           barrier->describeState()));
}

} // namespace

Handler phaseHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::InitBarrier: return initialize;
  case Opcode::InvalBarrier: return invalidate;
  case Opcode::Arrive: return arrive;
  default: return nullptr;
  }
}

} // namespace tilecheck
