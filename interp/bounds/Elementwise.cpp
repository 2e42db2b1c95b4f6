#include "interp/bounds/Elementwise.h"

#include "interp/bounds/Combining.h"
#include "interp/bounds/Merging.h"
#include "interp/range/IntRules.h"
#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "interp/bounds/Elementwise.cpp"
#include <hwy/foreach_target.h>

#include "interp/bounds/Fusion-inl.h"
#include "interp/range/FloatRules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

bool hasRanges(const FloatOp &op) {
  return std::ranges::any_of(op.operands, [](const Tile &tile) { return bool(tile.ranges); });
}

void boundAddition(const FloatOp &op, Tile &result) {
  if (!hasRanges(op) && !op.operands[0].mayHave(productKinds) &&
      !op.operands[1].mayHave(productKinds))
    return;
  setRanges(result, op.operands,
            [addends = Addends(op), limits = Limits::of(result.type)](auto at) HWY_ATTR {
              Range sum = add(at.read(addends.left), addends.second(at), limits);
              addends.forEachFusion(
                  at, productKinds,
                  [&](const ExprReader &, const auto &product, const auto &addend)
                      HWY_ATTR { sum.include(add(product, addend, limits), product.exists()); });
              return sum;
            });
}

template <typename V>
Factors<V> productOf(const Range<V> &a, const Range<V> &b, bool areSame, const Limits &limits) {
  return areSame ? Factors<V>::ofSquare(a, limits) : Factors<V>::of(a, b, limits);
}

void boundMultiplication(const FloatOp &op, Tile &result) {
  const Tile &a = op.operands[0], &b = op.operands[1];
  ExprWriter products(result, setOf(ExprKind::Product));
  if (!hasRanges(op)) {
    products.exprs.factors = {a.values, b.values, a.values, b.values};
  } else {
    if (op.mayFuse)
      products.addFactors();
    setRanges(result, op.operands,
              [&products, left = RangeReader(a), right = RangeReader(b), areSame = op.areSame(),
               mayFuse = op.mayFuse, limits = Limits::of(result.type)](auto at) HWY_ATTR {
                Range x = at.read(left), y = at.read(right);
                if (mayFuse)
                  at.write(products, productOf(x, y, areSame, limits));
                return areSame ? square(x, limits) : multiply(x, y, limits);
              });
  }
  if (op.mayFuse)
    result.takeExprs(std::move(products.exprs));
}

/// Sets the ranges of `result` to `rule(ranges...)` of these operands.
template <size_t... indices, typename Rule>
void mapRanges(const FloatOp &op, Tile &result, Rule rule) {
  setRanges(result, op.operands,
            [rule, in = std::array{RangeReader(op.operands[indices])...}](auto at)
                HWY_ATTR { return rule(at.read(in[indices])...); });
}

void boundRemainder(const FloatOp &op, Tile &result) {
  RangeReader a(op.operands[0]), b(op.operands[1]);
  auto rule = [&](Cursor<Doubles> at)
                  HWY_ATTR { return remainder(at.read(a), at.read(b), Limits::of(result.type)); };
  setRanges<Doubles>(result, rule, endsFor(op.operands));
}

void boundComparison(const FloatOp &op, Tile &result) {
  // Where the answer in hand is not the only one: 1 if it may be true, plus 2 if it may be false.
  SparsePlane answers{result.count};
  forEachVector<Doubles>(result.count, [&answers, left = RangeReader(op.operands[0]),
                                        right = RangeReader(op.operands[1]),
                                        values = Plane::valuesOf(result),
                                        predicate = op.instruction.get<FloatPredicate>(),
                                        areSame = op.areSame()](Cursor<Doubles> at) HWY_ATTR {
    Range a = at.read(left), b = at.read(right);
    auto mayBeTrue = mayCompareAs(true, a, b, predicate, areSame);
    auto mayBeFalse = mayCompareAs(false, a, b, predicate, areSame);
    auto isTrue = at.read(values) != 0.0;
    at.write(answers, choose((isTrue & mayBeFalse) | (~isTrue & mayBeTrue),
                             choose(mayBeTrue, 1.0, 0.0) + choose(mayBeFalse, 2.0, 0.0), 0.0));
  });
  if (answers.storage)
    result.setRanges([&](size_t lane) {
      auto answer = static_cast<unsigned>(answers.storage.as<float>()[lane]);
      return answer ? truthRange(answer & 1, answer & 2) : IntRange::point(result.integer(lane));
    });
}

void boundConversion(const FloatOp &op, Tile &result) {
  const Tile &source = op.operands[0];
  Conversion how = op.instruction.get<Conversion>();
  bool isCoarse = op.mayConvertCoarsely && isFloat8(result.type);
  bool roundsOnce = source.mayHave(setOf(ExprKind::NarrowableSum)) && bitWidth(result.type) == 16;
  if (result.type == Scalar::F32 && !hasWideEnds(source) && how.overflow == Overflow::Standard) {
    result.ranges = source.ranges;
    return;
  }
  if (!source.ranges && !isCoarse && !roundsOnce)
    return;
  setRanges<Doubles>(result, [=, ranges = RangeReader(source), exprs = ExprReader(source),
                              to = Limits::of(result.type)](Cursor<Doubles> at) HWY_ATTR {
    Range x = at.read(ranges), range = rounded(x, to, how.rounding, how.overflow);
    if (roundsOnce) {
      const auto &ends = exprs.exprs->fields;
      auto exact = Range<Doubles>::numbers(at.read({ends[0], true}), at.read({ends[1], true}));
      range.include(rounded(exact, to, how.rounding), at.has(exprs, ExprKind::NarrowableSum));
    }
    if (isCoarse) {
      Range half = rounded(x, Limits::of(Scalar::F16), Rounding::TowardZero);
      range.include(rounded(half, to, how.rounding, how.overflow));
      if (to.type == Scalar::F8E5M2 && how.rounding == Rounding::NearestEven)
        range.include(rounded(half, to, Rounding::NearestAway));
    }
    return range;
  });
}

void boundSelection(const FloatOp &op, Tile &result) {
  Choices choices(op.operands[0]);
  setRanges(result, op.operands,
            [mayBeTrue = Plane(choices.mayBeTrue, false),
             mayBeFalse = Plane(choices.mayBeFalse, false), first = RangeReader(op.operands[1]),
             second = RangeReader(op.operands[2])](auto at) HWY_ATTR {
              auto takesFirst = at.read(mayBeTrue) != 0.0;
              Range other = at.read(second), range = choose(takesFirst, at.read(first), other);
              if (auto takesBoth = takesFirst & (at.read(mayBeFalse) != 0.0); any(takesBoth))
                range.include(other, takesBoth);
              return range;
            });
}

/// These ops give a point for points, unless an operand is a product that they fuse.
void boundExactOp(const FloatOp &op, Tile &result) {
  using enum Opcode;
  Opcode opcode = op.instruction.opcode;
  if (opcode == AddF || opcode == SubF)
    return boundAddition(op, result);
  if (opcode == MulF)
    return boundMultiplication(op, result);
  if (opcode == ConvertF)
    return boundConversion(op, result);
  if (!hasRanges(op))
    return;
  switch (opcode) {
  case CmpF: return boundComparison(op, result);
  case NegF: return mapRanges<0>(op, result, [](const auto &x) HWY_ATTR { return negated(x); });
  case AbsF: return mapRanges<0>(op, result, [](const auto &x) HWY_ATTR { return absolute(x); });
  case Select: return isFloat(result.type) ? boundSelection(op, result) : void();
  default: break;
  }
  const Limits &limits = Limits::of(result.type);
  if (opcode == PreciseDivF)
    return mapRanges<0, 1>(op, result, [limits](const auto &a, const auto &b) HWY_ATTR {
      return divide(a, b, limits);
    });
  TILECHECK_ASSERT(opcode == Fma);
  mapRanges<0, 1, 2>(
      op, result,
      [limits, areSame = op.areSame()](const auto &a, const auto &b, const auto &c)
          HWY_ATTR { return fusedMultiplyAdd(a, b, productOf(a, b, areSame, limits), c, limits); });
}

} // namespace

void boundRanges(const FloatOp &op, Tile &result) {
  switch (op.instruction.opcode) {
  case Opcode::DivF:
    return mapRanges<0, 1>(op, result,
                           [limits = Limits::of(result.type)](const auto &a, const auto &b)
                               HWY_ATTR { return divideApproximately(a, b, limits); });
  case Opcode::RemF: return boundRemainder(op, result);
  case Opcode::ClampF:
    return mapRanges<0, 1, 2>(
        op, result,
        [mode = op.instruction.get<Clamp>()](const auto &x, const auto &low, const auto &high)
            HWY_ATTR { return clamp(x, low, high, mode); });
  default: break;
  }
  if (std::optional<floating::ExtremeKind> kind = floating::extremeKindOf(op.instruction.opcode))
    return mapRanges<0, 1>(op, result, [kind = *kind](const auto &a, const auto &b) HWY_ATTR {
      return extreme(a, b, kind);
    });
  boundExactOp(op, result);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

void boundElementwise(const FloatOp &op, Tile &result) {
  if (!op.isLoose || !boundLoosely(op, result))
    TILECHECK_DISPATCH(boundRanges)(op, result);
  if (std::ranges::any_of(op.operands, [](const Tile &tile) { return bool(tile.exprs); }))
    mergeExprs(op, result);
}

} // namespace tilecheck
#endif
