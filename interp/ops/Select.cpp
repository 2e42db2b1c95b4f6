// `arith.select`.
#include "interp/ops/Elementwise.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

/// The operand that a lane takes in the result at hand.
const Tile &chosen(const Elementwise &in, size_t lane) { return in[in[0].integer(lane) ? 1 : 2]; }

/// The operands that a lane may take: the same one twice, if the condition is decided.
std::pair<const Tile *, const Tile *> choices(const Elementwise &in, size_t lane) {
  IntRange condition = in[0].intRange(lane);
  return {&in[condition.lo ? 1 : 2], &in[condition.hi ? 1 : 2]};
}

/// For a condition without ranges.
void takeChosenTaints(const Elementwise &in, Tile &result) {
  Storage none(in.count() * sizeof(Taints));
  std::fill_n(none.as<Taints>(), in.count(), 0);
  auto planeOf = [&](size_t index) {
    return (in[index].taints ? in[index].taints : none).as<Taints>();
  };
  auto apply = [](int32_t condition, Taints own, Taints a, Taints b) -> Taints {
    return taint::mixed(own) | (condition ? a : b);
  };
  result.taints = Storage(in.count() * sizeof(Taints));
  mapLanes(in.count(), result.taints.as<Taints>(), apply, in[0].lanes<int32_t>(), planeOf(0),
           planeOf(1), planeOf(2));
  result.removeTaints(0);
}

void takePossibleTaints(const Elementwise &in, Tile &result) {
  for (size_t lane = 0; lane < in.count(); ++lane) {
    auto [first, second] = choices(in, lane);
    // Poison that the result at hand does not take is no proof of a fault.
    Taints either = first->taintsAt(lane) | second->taintsAt(lane);
    if ((either & taint::poison) && first != second)
      either = (either & ~taint::poison) | taint::open;
    result.setTaints(lane,
                     taint::mixed(in[0].taintsAt(lane)) | either | chosen(in, lane).taintsAt(lane));
  }
}

void selectTaints(const Elementwise &in, Tile &result) {
  if (in[0].ranges)
    takePossibleTaints(in, result);
  else
    takeChosenTaints(in, result);
  for (size_t index = 0; index < in.size(); ++index)
    result.inheritPoisonSite(in[index]);
}

Status select(Frame &frame, const Instruction &instruction) {
  if (const Tile &condition = frame[instruction.operands[0]];
      condition.count == 1 && condition.isCertain()) {
    frame.setResult(instruction, frame[instruction.operands[condition.integer(0) ? 1 : 2]]);
    return {};
  }
  Elementwise in(frame, instruction);
  Tile result = in.blankResult();
  result.origin = in[1].origin == in[2].origin ? in[1].origin : Tile::anyBuffer;
  in.compute(result);
  if (in.hasTaints())
    selectTaints(in, result);
  if (in.hasRanges() && !isFloat(result.type))
    result.setRanges([&](size_t lane) {
      auto [first, second] = choices(in, lane);
      return hull(first->intRange(lane), second->intRange(lane));
    });
  in.bound(result);
  frame.setResult(instruction, std::move(result));
  return {};
}

} // namespace

Handler selectHandler(Opcode opcode) { return opcode == Opcode::Select ? select : nullptr; }

} // namespace tilecheck
