// Ops that use the values of one tile as positions: gather and histogram.
#include "interp/engine/Frame.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntRules.h"
#include "interp/tile/Rearrange.h"

namespace tilecheck {
namespace {

/// An index out of range gives poison: the lowering reads some other lane, or shared memory.
Status gather(Frame &frame, const Instruction &instruction) {
  Tile source = frame.dense(instruction.operands[0]);
  Tile indices = frame.dense(instruction.operands[1]);
  const Shape &shape = frame.resultType(instruction).shape;
  unsigned axis = instruction.get<Axis>().index;
  int64_t length = frame.operandType(instruction, 0).shape[axis];
  size_t inner = laneCount(Shape(shape.begin() + axis + 1, shape.end()));
  // The lowering extends a narrow index with zeros.
  auto isInRange = [&](size_t lane) { return std::cmp_less(indices.bits(lane), length); };
  auto position = [&](size_t lane, size_t index) {
    return (lane / inner / shape[axis] * length + index) * inner + lane % inner;
  };

  std::vector<uint32_t> positions(indices.count);
  for (size_t lane = 0; lane < indices.count; ++lane)
    positions[lane] = position(lane, isInRange(lane) ? indices.bits(lane) : 0);
  Tile result = shaped(pick(source, positions), shape);

  result.inheritPoisonSite(indices);
  for (size_t lane = 0; lane < indices.count; ++lane) {
    result.addTaints(lane, taint::mixed(indices.taintsAt(lane)));
    if (!indices.intRange(lane).isPoint())
      result.addTaints(lane, taint::open);
    if (!isInRange(lane)) {
      result.addTaints(lane, taint::poison);
      result.poisonSite = instruction.site;
    }
  }
  frame.setResult(instruction, std::move(result));
  return {};
}

/// A value outside the bins is dropped by newer NVIDIA backends. The others count it in the bin
/// that its low bits name, so that bin has a range.
Status histogram(Frame &frame, const Instruction &instruction) {
  bool isAlike = frame.commonShuffle(instruction) != 0;
  auto lanesOf = [&](Register value) {
    return isAlike ? expand(frame.withValues(value), frame.typeOf(value).shape)
                   : frame.dense(value);
  };
  Tile values = lanesOf(instruction.operands[0]);
  Tile mask = instruction.operands.size() > 1 ? lanesOf(instruction.operands[1])
                                              : repeat(Tile::scalar(Scalar::I1, 1), values.count);
  const TileType &type = frame.resultType(instruction);
  auto bins = static_cast<int64_t>(laneCount(type.shape));

  struct Bin {
    int64_t count = 0, least = 0, most = 0;
  };
  std::vector<Bin> counts(bins);
  Taints taints = 0;
  for (size_t lane = 0; lane < values.count; ++lane) {
    int64_t value = values.integer(lane);
    if (mask.integer(lane) && value >= 0 && value < bins)
      ++counts[value].count;
    taints |= mask.taintsAt(lane);
    if (!mask.intRange(lane).lo)
      continue;
    taints |= values.taintsAt(lane);
    IntRange range = values.intRange(lane);
    if (range.span() > smallSpan)
      taints |= taint::open;
    else
      forEachValue(range, [&](int64_t each) { ++counts[static_cast<uint64_t>(each) % bins].most; });
    if (range.isPoint() && mask.intRange(lane).isPoint() && value >= 0 && value < bins)
      ++counts[value].least;
  }

  Tile result = Tile::uninitialized(type.element, type.shape);
  for (int64_t bin = 0; bin < bins; ++bin)
    result.setBits(bin, counts[bin].count);
  if (frame.isBounded())
    result.setRanges([&](size_t bin) {
      return wrapped(counts[bin].least, counts[bin].most, bitWidth(type.element));
    });
  result.addTaints(taint::mixed(taints));
  result.inheritPoisonSite(values);
  result.inheritPoisonSite(mask);
  frame.setResult(instruction, std::move(result));
  return {};
}

} // namespace

Handler indexingHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Gather: return gather;
  case Opcode::Histogram: return histogram;
  default: return nullptr;
  }
}

} // namespace tilecheck
