// Reductions and scans over bare rows, in the first order of ops/combine.
#include "interp/bounds/Reductions.h"
#include "interp/fast/FastPath.h"
#include "interp/fast/Rows.h"
#include "interp/fast/Trees.h"
#include "interp/ops/combine/Depth.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Lane = uint32_t;
/// One row for each operand.
using Rows = llvm::SmallVector<Storage, 3>;

/// Runs the body on up to `width` lanes at a time.
class RowMachine {
public:
  RowMachine(const RowCode &code, size_t width)
      : code(code), width(llvm::alignTo(width, 16)),
        space(code.valueCount * this->width * sizeof(Lane)), rows(code.valueCount) {
    for (auto [value, row] : llvm::enumerate(rows))
      row = ownRow(value);
  }

  bool fillUniforms(Frame &frame) {
    return llvm::all_of(code.uniforms, [&](const RowCode::Uniform &uniform) {
      std::optional<Lane> lane = laneOf(frame, uniform);
      std::fill_n(ownRow(uniform.value), width, lane.value_or(0));
      return lane.has_value();
    });
  }

  /// Combines `leftCut` of `left` with `rightCut` of `right`, into `to`, which may be either.
  void combine(const Rows &left, Cut leftCut, const Rows &right, Cut rightCut, const Rows &to,
               size_t offset = 0) {
    size_t arity = left.size(), count = leftCut.count;
    for (size_t index = 0; index < arity; ++index) {
      take(index, leftCut, left[index]);
      take(arity + index, rightCut, right[index]);
    }
    for (const RowCode::Step &step : code.steps) {
      std::array<const void *, 3> in{};
      for (size_t index = 0; index < step.operands.size(); ++index)
        in[index] = rows[step.operands[index]];
      step.loop(step, ownRow(step.result), in.data(), count);
    }
    for (size_t index = 0; index < arity; ++index)
      std::memcpy(to[index].as<Lane>() + offset, rows[code.results[index]], count * sizeof(Lane));
  }

private:
  Lane *ownRow(size_t value) const { return space.as<Lane>() + value * width; }

  void take(size_t parameter, Cut cut, const Storage &from) {
    rows[parameter] = cut.of(from.as<const Lane>(), ownRow(parameter));
    // A result must not lie in rows that another result overwrites.
    if (rows[parameter] != ownRow(parameter) && llvm::is_contained(code.results, parameter))
      rows[parameter] = std::copy_n(rows[parameter], cut.count, ownRow(parameter)) - cut.count;
  }

  const RowCode &code;
  size_t width;
  Storage space;
  llvm::SmallVector<const Lane *, 24> rows;
};

Rows blankRows(size_t arity, size_t count) {
  Rows rows;
  for (size_t index = 0; index < arity; ++index)
    rows.emplace_back(count * sizeof(Lane));
  return rows;
}

Rows reduce(RowMachine &machine, Rows rows, const Blocks &blocks) {
  Rows halves = blankRows(rows.size(), blocks.count() / 2);
  for (size_t count = blocks.count() / 2; count >= blocks.outer * blocks.inner; count /= 2) {
    machine.combine(rows, {blocks.inner, 0, 2, count}, rows, {blocks.inner, 1, 2, count}, halves);
    rows = halves;
  }
  return rows;
}

/// As `Orders::scanPairs`, on all sequences at once.
Rows scan(RowMachine &machine, const Rows &rows, Blocks blocks) {
  if (blocks.length == 1)
    return rows;
  size_t size = blocks.inner, half = blocks.count() / 2, arity = rows.size();
  Rows odd = blankRows(arity, half), even = blankRows(arity, half);
  machine.combine(rows, {size, 0, 2, half}, rows, {size, 1, 2, half}, odd);
  blocks.length /= 2;
  odd = scan(machine, odd, blocks);
  // The first block of each sequence is combined with the one before it too, and then put back.
  if (half > size)
    machine.combine(odd, {size, 0, 1, half - size}, rows, {size, 2, 2, half - size}, even, size);
  Rows all = blankRows(arity, 2 * half);
  for (size_t index = 0; index < arity; ++index) {
    Lane *to = all[index].as<Lane>(), *first = even[index].as<Lane>();
    const Lane *second = odd[index].as<Lane>();
    for (size_t start = 0; start < half; start += blocks.length * size)
      std::copy_n(rows[index].as<Lane>() + 2 * start, size, first + start);
    if (size == 1)
      forLanes(half, [=](size_t i) {
        to[2 * i] = first[i];
        to[2 * i + 1] = second[i];
      });
    for (size_t start = 0; size > 1 && start < half; start += size)
      std::copy_n(second + start, size, std::copy_n(first + start, size, to + 2 * start));
  }
  return all;
}

/// The results, from the values of the operands alone.
bool combineValues(Frame &frame, const Instruction &instruction, const RowCode &code,
                   const Blocks &blocks) {
  bool isReverse = instruction.get<Body>().isReverse;
  auto inOrder = [&](const Tile &tile) {
    auto outer = int64_t(blocks.outer), length = int64_t(blocks.length),
         inner = int64_t(blocks.inner);
    return isReverse ? pick(tile, View{(length - 1) * inner,
                                       {{outer, length * inner}, {length, -inner}, {inner, 1}}})
                     : tile;
  };
  Rows rows;
  for (Register operand : instruction.operands) {
    Tile tile = combinedOperand(frame, instruction, operand);
    if (isFloat(tile.type) && frame.isBounded())
      tile.dropRanges();
    if (!tile.isCertain() || tile.exprs)
      return false;
    rows.push_back(inOrder(expand(tile, frame.typeOf(operand).shape)).values);
  }
  bool scans = instruction.opcode == Opcode::Scan;
  if (Storage whole = blocks.inner == 1 ? combineRows(code, instruction.opcode, rows[0],
                                                      blocks.outer, blocks.length)
                                        : Storage()) {
    rows[0] = std::move(whole);
  } else {
    RowMachine machine(code, blocks.count() / 2);
    if (!machine.fillUniforms(frame))
      return false;
    rows = scans ? scan(machine, rows, blocks) : reduce(machine, std::move(rows), blocks);
  }
  for (auto [index, row] : llvm::enumerate(rows)) {
    const TileType &type = frame.resultType(instruction, index);
    Tile tile{.type = type.element, .count = uint32_t(laneCount(type.shape)), .values = row};
    frame.setResult(instruction, shaped(inOrder(tile), type.shape), index);
  }
  return true;
}

/// Gives the results their ranges, if each is a sum or an extreme of its own operand.
bool boundResults(Frame &frame, const Instruction &instruction, const RowCode &code,
                  const Blocks &blocks) {
  Sequences layout{blocks.outer, blocks.length, blocks.inner, instruction.get<Body>().isReverse};
  for (auto [operand, result, value] :
       llvm::zip_equal(instruction.operands, instruction.results, code.results)) {
    Tile terms = expand(combinedOperand(frame, instruction, operand), frame.typeOf(operand).shape);
    if (!isFloat(terms.type))
      continue;
    const auto *step =
        &*llvm::find_if(code.steps, [&](const auto &each) { return each.result == value; });
    std::optional<floating::ExtremeKind> kind = floating::extremeKindOf(step->instruction->opcode);
    bool scans = instruction.opcode == Opcode::Scan;
    if (!kind)
      (scans ? boundPrefixSums : boundTotals)(terms, layout, depthOf(frame, instruction),
                                              frame[result]);
    else if (scans || !boundExtremes(terms, layout, *kind, frame[result]))
      return false;
  }
  return true;
}

bool combine(Frame &frame, const Instruction &instruction) {
  const Executable &executable = frame.machine.executable;
  const BodyFacts &facts = executable.bodyFactsOf(instruction);
  const std::optional<RowCode> &code = executable.rowCode.at(executable.labelOf(instruction));
  Blocks blocks(frame, instruction);
  if (!code || blocks.length < 2 || !std::has_single_bit(blocks.length) || frame.isInBody())
    return false;
  if (!frame.isBounded())
    return combineValues(frame, instruction, *code, blocks);
  bool picksOrder =
      frame.machine.perturbation &&
      Perturbation::picksOrder(facts.isFloatSum, frame.operandType(instruction, 0).element);
  return (facts.isOrderFree || (facts.isFloatSum && !picksOrder)) &&
         combineValues(frame, instruction, *code, blocks) &&
         boundResults(frame, instruction, *code, blocks);
}

} // namespace

FastPath fastCombine(const Plan &, const Instruction &instruction) {
  return instruction.opcode == Opcode::Reduce || instruction.opcode == Opcode::Scan ? combine
                                                                                    : nullptr;
}

} // namespace tilecheck
