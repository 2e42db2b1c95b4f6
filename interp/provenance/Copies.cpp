// The ops that only move lanes, in registers and through shared and tensor memory.
#include "interp/onchip/Views.h"
#include "interp/plan/Opcode.h"
#include "interp/provenance/Flow.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::provenance {
namespace {

/// None if it is poison.
std::optional<OnChipView> viewAt(const Tape &tape, uint32_t step) {
  Lane view = tape.steps[step].operands[0];
  const Tile &tile = tape.steps[view.step].results[view.result].second;
  return tile.taintsAt(0) & taint::poison ? std::nullopt
                                          : std::optional(OnChipView::fromTile(tile));
}

int64_t elementOf(const View &walk, int64_t lane) {
  int64_t element = walk.offset;
  for (const View::Axis &axis : llvm::reverse(walk.axes)) {
    element += lane % axis.size * axis.stride;
    lane /= axis.size;
  }
  return element;
}

std::optional<size_t> laneOf(const View &walk, int64_t element) {
  std::optional<size_t> found;
  int64_t last = elementOf(walk, static_cast<int64_t>(walk.count()) - 1);
  if (element >= walk.offset && element <= last)
    forEachElement(walk, [&](size_t lane, int64_t own) {
      if (own == element)
        found = lane;
    });
  return found;
}

} // namespace

Flow::Flow(const Tape &tape, const Lines &lines, const Launch &launch)
    : tape(tape), lines(lines), launch(launch), facts(analyze(tape.plan)) {
  for (auto [number, step] : llvm::enumerate(tape.steps))
    if (step.label && tape.plan.code[*step.label].opcode == Opcode::WriteOnChip)
      if (std::optional<OnChipView> view = viewAt(tape, number))
        onChipWrites[{step.program, view->allocation}].push_back(number);
}

std::optional<Source> Flow::findOnChip(Lane read) const {
  std::optional<OnChipView> view = viewAt(tape, read.step);
  auto writes = view ? onChipWrites.find({tape.steps[read.step].program, view->allocation})
                     : onChipWrites.end();
  if (writes == onChipWrites.end())
    return std::nullopt;
  int64_t element = elementOf(view->walk, read.index);
  for (auto at = llvm::lower_bound(writes->second, read.step); at != writes->second.begin();) {
    uint32_t step = *--at;
    OnChipView written = viewAt(tape, step).value();
    if (written.alias != view->alias)
      break;
    std::optional<size_t> lane = laneOf(written.walk, element);
    if (lane && (!tape.instructionOf(step)->get<Transfer>().hasMask() ||
                 tape.bitsOf(tape.operand(step, 2, *lane))))
      return Source{tape.operand(step, 1, *lane)};
  }
  return std::nullopt;
}

std::optional<Source> Flow::findPartner(Lane lane) const {
  auto originalOf = [&](Lane copy) {
    // An `xor` is not looked through, which keeps this from recursing.
    for (const Instruction *maker;
         (maker = tape.instructionOf(copy.step)) && maker->opcode != Opcode::XorI;) {
      std::optional<Source> source = copiedFrom(copy);
      if (!source)
        break;
      copy = source->lane;
    }
    return copy;
  };
  Lane both = originalOf(tape.operand(lane.step, 1, lane.index));
  const Instruction *reduction = tape.instructionOf(both.step);
  if (!reduction || reduction->opcode != Opcode::Reduce || reduction->operands.size() != 1)
    return std::nullopt;
  const Shape &shape = tape.plan.registers[reduction->operands[0]].shape;
  unsigned axis = reduction->get<Body>().axis;
  if (shape[axis] != 2)
    return std::nullopt;
  size_t inner = laneCount(Shape(shape.begin() + axis + 1, shape.end()));
  size_t first = both.index / inner * 2 * inner + both.index % inner;
  Lane own = originalOf(tape.operand(lane.step, 0, lane.index));
  for (auto [one, other] : {std::pair(first, first + inner), {first + inner, first}})
    if (originalOf(tape.operand(both.step, 0, one)) == own)
      return Source{tape.operand(both.step, 0, other)};
  return std::nullopt;
}

std::optional<Source> Flow::copiedFrom(Lane lane) const {
  const Instruction *instruction = tape.instructionOf(lane.step);
  if (!instruction || instruction->operands.empty())
    return std::nullopt;
  const Shape &from = tape.plan.registers[instruction->operands[0]].shape;
  const Shape &to = tape.typeOf(lane).shape;
  auto at = [&](const Shape &coordinates) {
    size_t index = 0;
    for (auto [coordinate, size] : llvm::zip(coordinates, from))
      index = index * size + coordinate % size;
    return operand(lane, 0, index);
  };

  std::optional<Source> source;
  switch (instruction->opcode) {
  case Opcode::Reshape:
  case Opcode::Shuffle:
  case Opcode::Hint:
  case Opcode::Defer:
  case Opcode::Use:
  case Opcode::Chain: source = operand(lane, 0, lane.index); break;
  case Opcode::Broadcast: source = at(coordinatesOf(lane.index, to)); break;
  case Opcode::Trans: {
    Shape coordinates(from.size());
    for (auto [d, coordinate] :
         llvm::zip_equal(instruction->get<Permutation>().order, coordinatesOf(lane.index, to)))
      coordinates[d] = coordinate;
    source = at(coordinates);
    break;
  }
  case Opcode::Cat:
    source = lane.index < laneCount(from) ? operand(lane, 0, lane.index)
                                          : operand(lane, 1, lane.index - laneCount(from));
    break;
  case Opcode::Join: source = operand(lane, lane.index % 2, lane.index / 2); break;
  case Opcode::Split: source = operand(lane, 0, 2 * lane.index + lane.result); break;
  case Opcode::Gather: {
    Shape coordinates = coordinatesOf(lane.index, to);
    unsigned axis = instruction->get<Axis>().index;
    if (uint64_t place = tape.bitsOf(tape.operand(lane.step, 1, lane.index));
        std::cmp_less(place, from[axis])) {
      coordinates[axis] = static_cast<int64_t>(place);
      source = at(coordinates);
    }
    break;
  }
  case Opcode::XorI: source = findPartner(lane); break;
  case Opcode::ReadOnChip: source = findOnChip(lane); break;
  default: break;
  }
  return source && tape.bitsOf(source->lane) == tape.bitsOf(lane) ? source : std::nullopt;
}

} // namespace tilecheck::provenance
