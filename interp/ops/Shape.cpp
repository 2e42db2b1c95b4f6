// Ops that move lanes without looking at them.
#include "interp/engine/Frame.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"
#include "interp/tile/Rearrange.h"

#include <algorithm>
#include <numeric>

namespace tilecheck {
namespace {

/// A broadcast stores nothing new.
Status broadcast(Frame &frame, const Instruction &instruction) {
  Register source = instruction.operands[0];
  frame.setResult(instruction, frame[source].shuffle ? frame.inOrder(source) : frame[source]);
  return {};
}

/// The same stored lanes, if `to` differs from `from` only in dimensions of length 1.
std::optional<Tile> withUnitDimensions(const Tile &tile, const Shape &from, const Shape &to) {
  Tile result = tile;
  result.varying = 0;
  Affine form{tile.affine ? tile.affine.as<Affine>()->base : 0};
  size_t source = 0;
  for (size_t d = 0; d < to.size(); ++d) {
    if (to[d] == 1)
      continue;
    while (from[source] == 1)
      ++source;
    if (from[source] != to[d])
      return std::nullopt;
    if (tile.varying >> source & 1) {
      if (tile.affine && d >= Affine::maxRank)
        return std::nullopt;
      result.varying |= Dimensions{1} << d;
      if (tile.affine)
        form.strides[d] = tile.affine.as<Affine>()->strides[source];
    }
    ++source;
  }
  if (tile.affine) {
    result.affine = Storage(sizeof(Affine));
    new (result.affine.as<Affine>()) Affine(form);
  }
  return result;
}

/// The operand in the result's shape, in row-major order. A shuffle that it has stays.
Tile reshaped(Frame &frame, const Instruction &instruction) {
  Register source = instruction.operands[0];
  const Shape &from = frame.typeOf(source).shape;
  const Shape &to = frame.resultType(instruction).shape;
  if (frame[source].count == 1)
    return frame[source];
  if (std::optional<Tile> tile = withUnitDimensions(frame[source], from, to))
    return *tile;
  Tile tile = shaped(expand(frame.withValues(source), from), to);
  tile.affine = {};
  return tile;
}

Status reshape(Frame &frame, const Instruction &instruction) {
  frame.setResult(instruction, reshaped(frame, instruction));
  return {};
}

std::vector<uint32_t> positionsIn(unsigned laneOrder, size_t count) {
  if (laneOrder > 2)
    return Random(laneOrder).permutation(count);
  std::vector<uint32_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  if (laneOrder == 1)
    std::ranges::reverse(positions);
  else
    std::ranges::rotate(positions, positions.begin() + 1);
  return positions;
}

/// Row-major is one legal order. The mark lasts until an op needs to know the order.
Status setShuffled(Frame &frame, const Instruction &instruction, Tile tile) {
  if (tile.count > 1) {
    if (unsigned order = frame.machine.settings.laneOrder)
      tile = pick(tile, positionsIn(order, tile.count));
    tile = shaped(std::move(tile), frame.resultType(instruction).shape);
    tile.affine = {};
    tile.shuffle = ++frame.machine.lastShuffle;
  }
  frame.setResult(instruction, std::move(tile));
  return {};
}

/// Every lane of operand `index`, in any order.
Tile everyLane(Frame &frame, const Instruction &instruction, size_t index) {
  return expand(frame.withValues(instruction.operands[index]),
                frame.operandType(instruction, index).shape);
}

Status shuffle(Frame &frame, const Instruction &instruction) {
  const Tile &source = frame[instruction.operands[0]];
  return setShuffled(frame, instruction,
                     source.count == 1 ? source : everyLane(frame, instruction, 0));
}

Status cat(Frame &frame, const Instruction &instruction) {
  return setShuffled(
      frame, instruction,
      concatenate({everyLane(frame, instruction, 0), everyLane(frame, instruction, 1)}));
}

Status transpose(Frame &frame, const Instruction &instruction) {
  Tile source = frame.inOrder(instruction.operands[0]);
  View from = viewOf(frame.operandType(instruction, 0).shape, source.varying);
  View to;
  Dimensions varying = 0;
  for (unsigned d : instruction.get<Permutation>().order) {
    bool isStored = source.varying >> d & 1;
    varying |= Dimensions{isStored} << to.axes.size();
    to.axes.push_back(isStored ? from.axes[d] : View::Axis{});
  }
  Tile result = pick(source, to);
  result.varying = varying;
  frame.setResult(instruction, std::move(result));
  return {};
}

Status join(Frame &frame, const Instruction &instruction) {
  Tile both =
      concatenate({frame.dense(instruction.operands[0]), frame.dense(instruction.operands[1])});
  int64_t half = both.count / 2;
  frame.setResult(instruction, shaped(pick(both, View{0, {{half, 1}, {2, half}}}),
                                      frame.resultType(instruction).shape));
  return {};
}

Status split(Frame &frame, const Instruction &instruction) {
  Tile source = frame.dense(instruction.operands[0]);
  for (int64_t side : {0, 1})
    frame.setResult(instruction,
                    shaped(pick(source, View{side, {{source.count / 2, 2}}}),
                           frame.resultType(instruction).shape),
                    side);
  return {};
}

} // namespace

Handler shapeHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Broadcast: return broadcast;
  case Opcode::Reshape: return reshape;
  case Opcode::Shuffle: return shuffle;
  case Opcode::Cat: return cat;
  case Opcode::Trans: return transpose;
  case Opcode::Join: return join;
  case Opcode::Split: return split;
  default: return nullptr;
  }
}

} // namespace tilecheck
