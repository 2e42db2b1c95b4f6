// The loose ranges of an f32 reduction in the three usual orders, over bare rows. The rules are
// those of range/Loose.h, for finite numbers.
#include "interp/ops/combine/Orders.h"
#include "interp/engine/LazyRanges.h"
#include "interp/fast/Rows.h"
#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "interp/tile/Rearrange.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// A truth value has only `values`.
struct Row {
  const uint32_t *values = nullptr;
  const double *lo = nullptr, *hi = nullptr;
};

struct RowBuffer {
  uint32_t *values;
  double *lo, *hi;

  operator Row() const { return {values, lo, hi}; }
};

constexpr double roundoff = 0x1p-24, smallestUlp = 0x1p-149;
constexpr double largest = std::numeric_limits<float>::max();

/// All ones or all zeros. GCC turns a choice by a `bool` into a branch, and then does not
/// vectorise.
using Mask = uint64_t;

Mask when(bool condition) { return -Mask{condition}; }
double choose(Mask mask, double yes, double no) {
  return std::bit_cast<double>((std::bit_cast<Mask>(yes) & mask) |
                               (std::bit_cast<Mask>(no) & ~mask));
}

struct Span {
  double lo, hi;

  Mask isPoint() const { return when(std::bit_cast<int64_t>(lo) == std::bit_cast<int64_t>(hi)); }
  Mask isZero() const { return when(lo == 0) & when(hi == 0); }
  Mask isUnit() const { return when(lo == hi) & when(std::abs(lo) == 1); }
  Mask isWhole() const {
    return isPoint() & when(lo == (lo + 0x1.8p52) - 0x1.8p52) & when(std::abs(lo) <= 0x1p24);
  }

  /// It does not grow across zero.
  Span widened(double absolute, double relative) const {
    double least = lo - (absolute + relative * std::abs(lo));
    double most = hi + (absolute + relative * std::abs(hi));
    return {choose(when(std::bit_cast<int64_t>(lo) >= 0) & when(least <= 0), 0.0, least),
            choose(when(std::bit_cast<int64_t>(hi) < 0) & when(most >= 0), -0.0, most)};
  }
  Span unless(Mask isExact, Span wide) const {
    return {choose(isExact, lo, wide.lo), choose(isExact, hi, wide.hi)};
  }
};

Mask isTrivial(Span a, Span b, Span result) {
  return a.isZero() | b.isZero() | (a.isWhole() & b.isWhole() & result.isWhole());
}

Span addSpans(Span a, Span b) {
  Span exact{a.lo + b.lo, a.hi + b.hi};
  double reach =
      std::max(std::abs(a.lo), std::abs(a.hi)) + std::max(std::abs(b.lo), std::abs(b.hi));
  double error = reach * roundoff;
  return exact.unless(isTrivial(a, b, exact), {exact.lo - error, exact.hi + error});
}

Span subtractSpans(Span a, Span b) {
  Span exact{a.lo - b.hi, a.hi - b.lo};
  return exact.unless(isTrivial(a, b, exact) | exact.isZero(), exact.widened(0, roundoff));
}

Span multiplySpans(Span a, Span b) {
  auto [lo, hi] = exactProduct(a.lo, a.hi, b.lo, b.hi);
  Span exact{lo, hi};
  return exact.unless(isTrivial(a, b, exact) | a.isUnit() | b.isUnit(),
                      exact.widened(smallestUlp, roundoff));
}

Span squareSpan(Span a, Span) {
  double x = std::abs(a.lo), y = std::abs(a.hi), least = std::min(x, y);
  Span size{choose(when(a.lo <= 0) & when(a.hi >= 0), 0.0, least), std::max(x, y)};
  return multiplySpans(size, size);
}

/// NaN if the divisor may be zero.
Span divideSpans(Span a, Span b) {
  constexpr int halfUlps = 2 * floating::Divide::ulps;
  // With a divisor of one sign, the ends of the quotient come from known corners.
  Mask isPositive = when(b.lo > 0);
  double least = choose(isPositive, a.lo, a.hi), most = choose(isPositive, a.hi, a.lo);
  Span exact{least / choose(when(least < 0), b.lo, b.hi),
             most / choose(when(most < 0), b.hi, b.lo)};
  exact.lo =
      choose(isPositive | when(b.hi < 0), exact.lo, std::numeric_limits<double>::quiet_NaN());
  return exact.unless(a.isZero() | b.isUnit(),
                      exact.widened(halfUlps * smallestUlp, halfUlps * roundoff));
}

template <Span (*rule)(Span, Span)>
bool apply(Row a, Row b, RowBuffer to, size_t count) {
  return allLanes<Vectors::Avx512>(count, [=](size_t i) {
    Span result = rule({a.lo[i], a.hi[i]}, {b.lo[i], b.hi[i]});
    to.lo[i] = result.lo;
    to.hi[i] = result.hi;
    return (result.lo >= -largest) & (result.hi <= largest);
  });
}

bool boundStep(const RowCode::Step &step, const Row *in, RowBuffer to, size_t count) {
  Row a = in[0], b = in[1];
  switch (step.instruction->opcode) {
  case Opcode::AddF: return apply<addSpans>(a, b, to, count);
  case Opcode::SubF: return apply<subtractSpans>(a, b, to, count);
  case Opcode::MulF:
    return step.instruction->operands[0] == step.instruction->operands[1]
               ? apply<squareSpan>(a, b, to, count)
               : apply<multiplySpans>(a, b, to, count);
  case Opcode::DivF:
  case Opcode::PreciseDivF: return apply<divideSpans>(a, b, to, count);
  case Opcode::CmpF:
    // The answer is sure if both are just their values.
    return allLanes(count, [=](size_t i) {
      double x = std::bit_cast<float>(a.values[i]), y = std::bit_cast<float>(b.values[i]);
      return (a.lo[i] == x) & (a.hi[i] == x) & (b.lo[i] == y) & (b.hi[i] == y);
    });
  default:
    for (size_t i = 0; i < count; ++i) {
      const Row &chosen = in[a.values[i] ? 1 : 2];
      to.lo[i] = chosen.lo[i];
      to.hi[i] = chosen.hi[i];
    }
    return true;
  }
}

bool hasRule(const RowCode::Step &step) {
  using enum Opcode;
  Opcode opcode = step.instruction->opcode;
  return opcode == CmpF ||
         (step.type == Scalar::F32 &&
          llvm::is_contained({AddF, SubF, MulF, DivF, PreciseDivF, Select}, opcode));
}

using RowBuffers = llvm::SmallVector<RowBuffer, 3>;
using RowList = llvm::SmallVector<Row, 24>;

class LooseMachine {
public:
  LooseMachine(const RowCode &code, const BodyFacts &facts, size_t width)
      : code(code), facts(facts), width(width), rows(code.valueCount) {
    for (unsigned value = 0; value < code.valueCount; ++value)
      own.push_back(allocate(width));
    for (const BodyFacts::Pivot &pivot : facts.pivots)
      dependents.push_back(stepsBetween(pivot));
    for (size_t value = 0; !dependents.empty() && value < 2 * size_t{code.valueCount}; ++value)
      pinned.push_back(allocate(width));
  }

  RowBuffer allocate(size_t count) {
    auto *lo = spaces.emplace_back(count * (2 * sizeof(double) + sizeof(float))).as<double>();
    return {reinterpret_cast<uint32_t *>(lo + 2 * count), lo, lo + count};
  }

  bool fillUniforms(Frame &frame) {
    return llvm::all_of(code.uniforms, [&](const RowCode::Uniform &uniform) {
      std::optional<uint32_t> lane = laneOf(frame, uniform);
      auto value = std::bit_cast<float>(lane.value_or(0));
      RowBuffer buffer = own[uniform.value];
      std::fill_n(buffer.values, width, lane.value_or(0));
      std::fill_n(buffer.lo, width, value);
      std::fill_n(buffer.hi, width, value);
      rows[uniform.value] = buffer;
      return lane && isFinite(value);
    });
  }

  /// `to` may be `left` or `right`.
  bool combine(const RowBuffers &left, Cut leftCut, const RowBuffers &right, Cut rightCut,
               const RowBuffers &to) {
    size_t arity = left.size(), count = leftCut.count;
    for (size_t index = 0; index < arity; ++index) {
      take(index, leftCut, left[index]);
      take(arity + index, rightCut, right[index]);
    }
    for (const RowCode::Step &step : code.steps) {
      if (!run(step, rows, own[step.result], count, Compute::ValuesAndBounds))
        return false;
    }
    for (size_t index = 0; index < facts.pivots.size(); ++index)
      if (!narrow(index, count))
        return false;
    for (auto [buffer, result] : llvm::zip_equal(to, code.results)) {
      std::copy_n(own[result].values, count, buffer.values);
      std::copy_n(own[result].lo, count, buffer.lo);
      std::copy_n(own[result].hi, count, buffer.hi);
    }
    return true;
  }

private:
  void take(size_t parameter, Cut cut, Row from) {
    const RowBuffer &to = own[parameter];
    rows[parameter] = {cut.of(from.values, to.values), cut.of(from.lo, to.lo),
                       cut.of(from.hi, to.hi)};
  }

  enum class Compute : uint8_t { Bounds, ValuesAndBounds };

  bool run(const RowCode::Step &step, RowList &list, RowBuffer to, size_t count, Compute compute) {
    std::array<Row, 3> in{};
    std::array<const void *, 3> values{};
    for (size_t index = 0; index < step.operands.size(); ++index) {
      in[index] = list[step.operands[index]];
      values[index] = in[index].values;
    }
    if (compute == Compute::ValuesAndBounds)
      step.loop(step, to.values, values.data(), count);
    list[step.result] = {own[step.result].values, to.lo, to.hi};
    return boundStep(step, in.data(), to, count);
  }

  /// The steps that lead from the pivot to the results that it narrows.
  llvm::SmallVector<const RowCode::Step *> stepsBetween(const BodyFacts::Pivot &pivot) const {
    llvm::SmallBitVector depends(code.valueCount), isNeeded(code.valueCount);
    depends.set(pivot.parameter);
    for (const RowCode::Step &step : code.steps)
      depends[step.result] =
          llvm::any_of(step.operands, [&](unsigned x) { return depends.test(x); });
    for (unsigned index : pivot.results.set_bits())
      isNeeded.set(code.results[index]);
    llvm::SmallVector<const RowCode::Step *> steps;
    for (const RowCode::Step &step : llvm::reverse(code.steps)) {
      if (!isNeeded[step.result] || !depends[step.result])
        continue;
      steps.insert(steps.begin(), &step);
      for (unsigned operand : step.operands)
        isNeeded.set(operand);
    }
    return steps;
  }

  /// As `Combiner::narrowAtPivot`.
  bool narrow(size_t index, size_t count) {
    const BodyFacts::Pivot &pivot = facts.pivots[index];
    Row wide = rows[pivot.parameter];
    if (allLanes(count, [=](size_t i) { return Span{wide.lo[i], wide.hi[i]}.isPoint(); }))
      return true;
    std::array<RowList, 2> atEnds{rows, rows};
    for (size_t end : {0, 1}) {
      const double *point = end ? wide.hi : wide.lo;
      atEnds[end][pivot.parameter] = {wide.values, point, point};
      for (const RowCode::Step *step : dependents[index])
        if (!run(*step, atEnds[end], pinned[end * code.valueCount + step->result], count,
                 Compute::Bounds))
          return false;
    }
    for (unsigned position : pivot.results.set_bits()) {
      unsigned result = code.results[position];
      forLanes(count, [x = own[result], a = atEnds[0][result], b = atEnds[1][result]](size_t i) {
        double value = std::bit_cast<float>(x.values[i]);
        x.lo[i] = higher(x.lo[i], lower(lower(a.lo[i], b.lo[i]), value));
        x.hi[i] = lower(x.hi[i], higher(higher(a.hi[i], b.hi[i]), value));
      });
    }
    return true;
  }

  const RowCode &code;
  const BodyFacts &facts;
  size_t width;
  llvm::SmallVector<Storage, 64> spaces;
  llvm::SmallVector<RowBuffer, 24> own;
  llvm::SmallVector<RowBuffer, 48> pinned;
  RowList rows;
  llvm::SmallVector<llvm::SmallVector<const RowCode::Step *>, 2> dependents;
};

/// Each result is a step's own, and none that a pivot narrows feeds another step.
bool hasSimpleResults(const RowCode &code) {
  return llvm::all_of(code.results, [&](unsigned result) {
    return llvm::count(code.results, result) == 1 &&
           llvm::any_of(code.steps,
                        [&](const RowCode::Step &step) { return step.result == result; });
  });
}

bool feedsAnotherStep(const RowCode &code, const BodyFacts::Pivot &pivot) {
  return llvm::any_of(pivot.results.set_bits(), [&](unsigned position) {
    return llvm::any_of(code.steps, [&](const RowCode::Step &step) {
      return llvm::is_contained(step.operands, code.results[position]);
    });
  });
}

Sequence sequenceOf(const RowBuffers &buffers, size_t count) {
  Sequence sequence{{}, count};
  for (const RowBuffer &buffer : buffers) {
    Tile &tile = sequence.rows.emplace_back(Tile::row(Scalar::F32, count));
    std::copy_n(buffer.values, count, tile.lanes<uint32_t>());
    tile.setRanges([&](size_t lane) { return Interval{buffer.lo[lane], buffer.hi[lane]}; });
  }
  return sequence;
}

} // namespace

bool boundByOrders(Frame &frame, const Instruction &instruction, const RowCode &code) {
  const BodyFacts &facts = frame.machine.executable.bodyFactsOf(instruction);
  if (frame.machine.isThorough || !llvm::all_of(code.steps, hasRule) || !hasSimpleResults(code) ||
      llvm::any_of(facts.pivots, [&](const auto &pivot) { return feedsAnotherStep(code, pivot); }))
    return false;
  Blocks blocks(frame, instruction);
  size_t total = blocks.count(), size = blocks.inner, width = blocks.outer * size;
  LooseMachine machine(code, facts, total / 2);
  LaneSpace space = LaneSpace::dense(frame.operandType(instruction, 0).shape);
  RowBuffers input, totals;
  for (Register operand : instruction.operands) {
    Tile tile = combinedOperand(frame, instruction, operand);
    RowBuffer buffer = input.emplace_back(machine.allocate(total));
    if (tile.type != Scalar::F32 || tile.taints ||
        !findUnrounded(tile, space, buffer.lo, buffer.hi))
      return false;
    std::copy_n(space.spread(tile.values, tile).as<uint32_t>(), total, buffer.values);
    totals.push_back(machine.allocate(total / 2));
  }

  // Each order leaves its result in `totals`.
  auto neighbours = [&] {
    bool holds = true;
    for (size_t count = total / 2; holds && count >= width; count /= 2) {
      const RowBuffers &from = count == total / 2 ? input : totals;
      holds = machine.combine(from, {size, 0, 2, count}, from, {size, 1, 2, count}, totals);
    }
    return holds;
  };
  auto halves = [&](size_t all) {
    bool holds = true;
    for (size_t count = all / 2; holds && count >= width; count /= 2) {
      const RowBuffers &from = count == total / 2 ? input : totals;
      size_t half = count / blocks.outer;
      holds = machine.combine(from, {half, 1, 2, count}, from, {half, 0, 2, count}, totals);
    }
    return holds;
  };
  auto chains = [&] {
    size_t chain = std::min(usualChain, blocks.length), count = total / chain;
    bool holds =
        machine.combine(input, {size, 0, chain, count}, input, {size, 1, chain, count}, totals);
    for (size_t link = 2; holds && link < chain; ++link)
      holds =
          machine.combine(totals, {size, 0, 1, count}, input, {size, link, chain, count}, totals);
    return holds && halves(count);
  };

  if (!machine.fillUniforms(frame) || !neighbours())
    return false;
  Sequence result = sequenceOf(totals, width);
  if (!halves(total))
    return false;
  includeOrder(result, sequenceOf(totals, width));
  if (!chains())
    return false;
  includeOrder(result, sequenceOf(totals, width));
  encloseRanges(result);
  frame.machine.hasSampledOrders = true;
  for (auto [index, row] : llvm::enumerate(result.rows))
    frame.setResult(instruction, shaped(row, frame.resultType(instruction, index).shape), index);
  return true;
}

} // namespace tilecheck
