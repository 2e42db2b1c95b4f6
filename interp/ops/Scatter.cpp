// Stores and atomic updates at computed positions of a tile, as shared memory takes them.
#include "interp/engine/Frame.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"
#include "interp/range/AtomicRules.h"
#include "interp/range/Sum.h"
#include "interp/tile/Rearrange.h"

namespace tilecheck {
namespace {

/// One lane, while updates change it.
struct Cell {
  uint64_t bits = 0;
  Legal legal;
  Taints taints = 0;
};

Cell cellOf(const Tile &tile, size_t lane) {
  return {tile.bits(lane), tile.legal(lane), tile.taintsAt(lane)};
}

class Scatter {
public:
  Scatter(Frame &frame, const Instruction &instruction)
      : frame(frame), instruction(instruction), kind(instruction.get<AtomicKind>()),
        target(rowOf(0)), positions(rowOf(1)), values(rowOf(2)), mask(rowOf(3)),
        visitors(target.count) {
    values.use();
    for (size_t lane = 0; lane < target.count; ++lane)
      cells.push_back(cellOf(target, lane));
    found.assign(values.count, {0, legalPoint(0, target.type), taint::open});
  }

  Status run() {
    for (uint32_t lane : frame.machine.laneOrder(values.count)) {
      if (mask.integer(lane))
        visitors[positions.integer(lane)].push_back(lane);
      if (!mask.intRange(lane).isPoint() ||
          (mask.integer(lane) && !positions.intRange(lane).isPoint()))
        doubt |= taint::open;
      if (mask.integer(lane))
        doubt |= taint::mixed(positions.taintsAt(lane));
      doubt |= taint::mixed(mask.taintsAt(lane));
    }
    Tile reached = Tile::row(Scalar::I1, target.count);
    for (size_t position = 0; position < cells.size(); ++position) {
      reached.setBits(position, !visitors[position].empty());
      update(cells[position], visitors[position]);
    }
    // Only a run in order is followed by others, under other schedules.
    if (dependsOnOrder && frame.machine.claims)
      return frame.machine.giveUpBatches();
    reached.addTaints(doubt);
    frame.setResult(instruction, tileOf(cells, 0));
    frame.setResult(instruction, shaped(std::move(reached), frame.resultType(instruction, 1).shape),
                    1);
    if (!givesOldValues())
      return {};
    // No schedule changes the order of the partitions, and any of them may have come first.
    if (frame.onChip().hasPartitions())
      doubt |= taint::open;
    frame.setResult(instruction, tileOf(found, 2), 2);
    return {};
  }

private:
  Tile rowOf(size_t operand) const {
    return repeat(frame.dense(instruction.operands[operand]),
                  laneCount(frame.operandType(instruction, operand).shape));
  }
  bool givesOldValues() const { return instruction.results.size() > 2; }

  void update(Cell &cell, const std::vector<uint32_t> &lanes) {
    Scalar type = target.type;
    Legal first = cell.legal;
    bool differs = false;
    for (uint32_t lane : lanes) {
      Cell value = cellOf(values, lane);
      found[lane] = cell;
      differs |= value.bits != values.bits(lanes[0]) || !values.isCertainAt(lane);
      if (kind == AtomicKind::Swap)
        cell = value;
      else
        cell = {updatedBits(kind, type, cell.bits, value.bits),
                updatedRange(kind, type, cell.legal, value.legal),
                taint::mixed(cell.taints | value.taints)};
    }
    if (kind == AtomicKind::FAdd && !lanes.empty()) {
      Sum sum(std::get<Interval>(first), type);
      for (uint32_t lane : lanes)
        sum.merge(Sum(values.interval(lane), type));
      cell.legal = sum.ofAtomics(type);
      // The terms of other partitions may come in between, and are not known here.
      if (frame.onChip().hasPartitions())
        cell.taints |= taint::open;
    }
    if (lanes.size() < 2)
      return;
    if (kind == AtomicKind::Swap && differs)
      for (uint32_t lane : lanes)
        cell.taints |= taint::order | values.taintsAt(lane);
    if (givesOldValues() && frame.machine.findsRanges()) {
      dependsOnOrder = true;
      for (uint32_t lane : lanes)
        found[lane].taints |= taint::schedule;
    }
  }

  Tile tileOf(const std::vector<Cell> &lanes, size_t result) const {
    Tile tile = Tile::uninitialized(target.type, frame.resultType(instruction, result).shape);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      tile.setBits(lane, lanes[lane].bits);
      tile.addTaints(lane, lanes[lane].taints | doubt);
    }
    if (frame.isBounded())
      tile.setRanges([&](size_t lane) { return lanes[lane].legal; });
    tile.poisonSite = instruction.site;
    for (const Tile *source : {&target, &values, &positions, &mask})
      tile.inheritPoisonSite(*source);
    return tile;
  }

  Frame &frame;
  const Instruction &instruction;
  AtomicKind kind;
  Tile target, positions, values, mask;
  /// For each position, the lanes that go there, in their order.
  std::vector<std::vector<uint32_t>> visitors;
  std::vector<Cell> cells;
  /// What each lane found. That may be anything for one that is off.
  std::vector<Cell> found;
  /// The taints on where the lanes go, which every result has.
  Taints doubt = 0;
  bool dependsOnOrder = false;
};

Status scatter(Frame &frame, const Instruction &instruction) {
  return Scatter(frame, instruction).run();
}

} // namespace

Handler scatterHandler(Opcode opcode) { return opcode == Opcode::Scatter ? scatter : nullptr; }

} // namespace tilecheck
