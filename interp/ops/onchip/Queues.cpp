// Groups of asynchronous work and the waits for them. Only a wait makes such work finish.
#include "interp/ops/Handler.h"
#include "interp/ops/onchip/Operands.h"
#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

/// Far more than any wait leaves pending, so the oldest can be merged into the next.
constexpr size_t maxGroups = 1 << 16;

Status commit(Frame &frame, const Instruction &instruction) {
  const Backlog &backlog = instruction.get<Backlog>();
  Queue &queue = frame.agent().queue(backlog.unit);
  if (backlog.measure == Backlog::Measure::Groups)
    queue.groups.push_back(queue.issued.tick);
  if (queue.groups.size() > maxGroups)
    queue.groups.pop_front();
  frame.setResult(instruction, Tile::scalar(Scalar::I64, queue.issued.tick));
  return {};
}

/// The tick up to which a wait finishes the work in `queue`.
uint64_t awaitedTick(Frame &frame, const Instruction &instruction, Queue &queue) {
  const Backlog &backlog = instruction.get<Backlog>();
  auto byGroups = [&] {
    for (; queue.groups.size() > backlog.count; queue.groups.pop_front())
      queue.awaitedGroups = queue.groups.front();
    return queue.awaitedGroups;
  };
  auto byTokens = [&] {
    uint64_t last = 0;
    for (Register token : instruction.operands)
      last = std::max(last, frame.withValues(token).bits(0));
    return last;
  };
  uint64_t tick = queue.issued.tick;
  switch (backlog.measure) {
  case Backlog::Measure::Groups: tick = byGroups(); break;
  case Backlog::Measure::Instructions:
    tick = queue.issued.tick - std::min<uint64_t>(backlog.count, queue.issued.tick);
    break;
  case Backlog::Measure::AfterTokens: tick = byTokens(); break;
  case Backlog::Measure::GroupsOrTokens: tick = std::min(byGroups(), byTokens()); break;
  case Backlog::Measure::Nothing: break;
  }
  // A token may come from another partition.
  return std::min(tick, queue.issued.tick);
}

Status await(Frame &frame, const Instruction &instruction) {
  Unit unit = instruction.get<Backlog>().unit;
  Agent &agent = frame.agent();
  Queue &queue = agent.queue(unit);
  uint64_t tick = awaitedTick(frame, instruction, queue);
  agent.known.add(Event{queue.issued.timeline, tick});
  if (unit == Unit::Dots)
    frame.finishDots(tick);
  if (unit == Unit::Writes) {
    bool endsAll = instruction.get<Backlog>().measure == Backlog::Measure::Nothing;
    TILECHECK_TRY(finishStores(frame, endsAll ? nullptr : &agent.known));
  }
  frame.setResult(instruction, Tile::scalar(Scalar::I64, tick));
  return {};
}

Status defer(Frame &frame, const Instruction &instruction) {
  Agent &agent = frame.agent();
  Tile tile = frame[instruction.operands[0]];
  if (!(tile.anyTaints() & taint::poison))
    tile.poisonSite = frame.machine.onChipLog.blame(instruction.site, agent.partition, [&] {
      return Phrase("the result of ", describe(frame.machine.plan, actorOf(frame, instruction)),
                    ", which is used before a wait has finished it");
    });
  tile.addTaints(taint::unfinished);
  tile.awaitedDot = agent.queue(Unit::Dots).issued.tick;
  frame.setResult(instruction, std::move(tile));
  return {};
}

Status use(Frame &frame, const Instruction &instruction) {
  Tile tile = frame[instruction.operands[0]];
  tile.use();
  frame.setResult(instruction, std::move(tile));
  return {};
}

Status chain(Frame &frame, const Instruction &instruction) {
  Tile tile = frame[instruction.operands[0]];
  if (std::exchange(tile.awaitedDot, 0))
    tile.removeTaints(taint::unfinished);
  frame.setResult(instruction, std::move(tile));
  return {};
}

} // namespace

Handler queueHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::BeginCopy: return beginCopy;
  case Opcode::Commit: return commit;
  case Opcode::Await: return await;
  case Opcode::Defer: return defer;
  case Opcode::Use: return use;
  case Opcode::Chain: return chain;
  default: return nullptr;
  }
}

} // namespace tilecheck
