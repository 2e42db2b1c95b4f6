// Library functions and inline assembly, whose meaning is in interp/mathlib.
#include "interp/mathlib/LaneFunction.h"
#include "interp/ops/Elementwise.h"
#include "interp/ops/Handler.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Tiles = llvm::SmallVector<Tile, 3>;

/// False unless the function has a short cut for the ranges of this operand.
bool boundFloats(const LaneFunction &function, const Tile &operand, Tile &result) {
  std::optional<Bounds> in = operand.type == Scalar::F32 ? operand.bounds() : std::nullopt;
  size_t count = result.count;
  Ranges ends{Storage(count * sizeof(float)), Storage(count * sizeof(float))};
  float *lows = ends.lows.as<float>(), *highs = ends.highs.as<float>();
  if (!in ||
      !function.boundFloats({in->low.as<float>(), in->high.as<float>()}, {lows, highs}, count))
    return false;
  // The lanes that are left are mostly alike, as those of a mask are.
  float low = 0, high = 0;
  std::optional<uint64_t> last;
  constexpr size_t stretch = 64;
  for (size_t first = 0; first < count; first += stretch) {
    size_t end = std::min(count, first + stretch);
    if (allLanes<Vectors::Avx512>(end - first,
                                  [=](size_t i) { return !std::isnan(lows[first + i]); }))
      continue;
    for (size_t lane = first; lane < end; ++lane) {
      if (!std::isnan(lows[lane]))
        continue;
      uint64_t key = uint64_t{in->low.as<uint32_t>()[lane]} << 32 | in->high.as<uint32_t>()[lane];
      if (std::exchange(last, key) != key) {
        Legal from = operand.interval(lane), to;
        function.bound({&from, 1}, {&to, 1});
        const auto &y = std::get<Interval>(to);
        if (y.mayBeNaN && y.hasNumbers())
          return false;
        low = y.mayBeNaN ? NAN : static_cast<float>(y.lo);
        high = y.mayBeNaN ? NAN : static_cast<float>(y.hi);
      }
      lows[lane] = low;
      highs[lane] = high;
    }
  }
  result.setEnds(std::move(ends));
  return true;
}

/// Fills `results`, which like `operands` have `count` lanes, a multiple of the function's pack.
Status applyToLanes(Frame &frame, const Instruction &instruction, const Tiles &operands,
                    Tiles &results, size_t count) {
  const LaneFunction &function = *instruction.get<Callee>().function;
  llvm::SmallVector<const void *, 3> in;
  llvm::SmallVector<void *, 1> out;
  for (const Tile &operand : operands)
    in.push_back(operand.lanes<std::byte>());
  for (Tile &result : results)
    out.push_back(result.lanes<std::byte>());
  if (!function.evaluate(in, out, count))
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      "has a loop that runs past the limit for inline assembly");
  if (!frame.isBounded() || (frame.machine.settings.usesFastPaths && operands.size() == 1 &&
                             boundFloats(function, operands[0], results[0])))
    return {};

  size_t pack = function.pack();
  bool fuses = function.fusesOperands();
  std::vector<Legal> arguments(operands.size() * pack);
  std::vector<Legal> legal(results.size() * count);
  for (size_t first = 0; first < count; first += pack) {
    for (size_t index = 0; index < arguments.size(); ++index) {
      const Tile &operand = operands[index / pack];
      size_t lane = first + index % pack;
      arguments[index] =
          fuses && isFloat(operand.type) ? operand.unrounded(lane) : operand.legal(lane);
    }
    function.bound(arguments,
                   std::span(legal).subspan(first * results.size(), results.size() * pack));
  }
  for (size_t index = 0; index < results.size(); ++index)
    results[index].setRanges([&](size_t lane) {
      return legal[(lane - lane % pack) * results.size() + index * pack + lane % pack];
    });
  return {};
}

/// Packed assembly takes neighbouring lanes of the whole tile, and the last pack is filled up.
Status applyPacked(Frame &frame, const Instruction &instruction, const LaneFunction &function) {
  const Shape &shape = frame.resultType(instruction).shape;
  size_t count = laneCount(shape);
  std::vector<uint32_t> lanes(llvm::alignTo(count, function.pack()));
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] = std::min(lane, count - 1);

  Tiles operands;
  Tiles results;
  for (Register operand : instruction.operands)
    operands.push_back(pick(repeat(frame.dense(operand), count), lanes));
  for (Register result : instruction.results)
    results.push_back(Tile::row(frame.typeOf(result).element, lanes.size()));
  TILECHECK_TRY(applyToLanes(frame, instruction, operands, results, lanes.size()));

  for (auto [index, padded] : llvm::enumerate(results)) {
    Tile result = shaped(pick(padded, View{0, {{static_cast<int64_t>(count), 1}}}), shape);
    for (const Tile &operand : operands) {
      for (size_t lane = 0; operand.taints && lane < count; ++lane)
        result.addTaints(lane, taint::mixed(operand.taintsAt(lane)));
      result.inheritPoisonSite(operand);
    }
    frame.setResult(instruction, std::move(result), index);
  }
  return {};
}

Status apply(Frame &frame, const Instruction &instruction) {
  const LaneFunction &function = *instruction.get<Callee>().function;
  if (function.pack() > 1 || instruction.operands.empty())
    return applyPacked(frame, instruction, function);

  Elementwise in(frame, instruction);
  Tiles operands;
  Tiles results;
  for (size_t index = 0; index < in.size(); ++index)
    operands.push_back(in[index]);
  for (size_t index = 0; index < instruction.results.size(); ++index)
    results.push_back(in.result(index));
  TILECHECK_TRY(applyToLanes(frame, instruction, operands, results, in.count()));
  for (auto [index, result] : llvm::enumerate(results))
    frame.setResult(instruction, std::move(result), index);
  return {};
}

} // namespace

Handler applyHandler(Opcode opcode) { return opcode == Opcode::Apply ? apply : nullptr; }

} // namespace tilecheck
