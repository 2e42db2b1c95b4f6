#include "interp/bounds/Merging.h"

#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "interp/bounds/Merging.cpp"
#include <hwy/foreach_target.h>

#include "interp/bounds/Fusion-inl.h"
#include "interp/range/DotSum-inl.h"
#include "interp/range/FloatRules-inl.h"
#include "interp/range/Sum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

using At = Cursor<Doubles>;
using R = Range<Doubles>;

/// Gives `result` the expression of `source` in the lanes of `where(cursor)`.
template <typename Where>
void passExprs(const Tile &source, Tile &result, Where where) {
  if (!source.exprs)
    return;
  SparsePlane kinds{result.count};
  forEachVector<Doubles>(result.count, [&kinds, where, exprs = ExprReader(source)](At at) HWY_ATTR {
    if (auto passes = where(at); any(passes))
      at.write(kinds, choose(passes, at.kinds(exprs), 0.0));
  });
  if (!kinds.storage)
    return;
  Exprs passed = *source.exprs;
  passed.kinds = std::move(kinds.storage);
  result.takeExprs(std::move(passed));
}

/// `source` with no other expressions than its products.
Tile withProducts(Tile source) {
  source.dropExprs(sumKinds);
  return source;
}

/// The same, with the products negated.
Tile withNegatedProducts(const Tile &tile) {
  Tile source = withProducts(tile);
  if (!source.exprs)
    return source;
  ExprWriter products(source, source.exprs->present);
  products.addFactors();
  forEachVector<Doubles>(source.count, [&, exprs = ExprReader(source)](At at) HWY_ATTR {
    at.write(products, negated(at.product(exprs)));
  });
  source.exprs.edit().factors = std::move(products.exprs.factors);
  return source;
}

template <typename Where>
void passNegatedProducts(const Tile &source, Tile &result, Where where) {
  bool negates = false;
  if (source.mayHave(productKinds))
    forEachVector<Doubles>(result.count, [&, where](At at) HWY_ATTR { negates |= any(where(at)); });
  if (negates)
    passExprs(withNegatedProducts(source), result, where);
}

/// Where the other operand is `neutral`, the op may be folded away, and the result has the
/// expression of operand `index`. -1 is to 1 as a negation is to nothing.
void passOnIdentity(const FloatOp &op, size_t index, double neutral, Tile &result) {
  const Tile &source = op.operands[index];
  if (!source.exprs)
    return;
  auto where = [other = RangeReader(op.operands[1 - index]), &result](double value) HWY_ATTR {
    return [=, own = ExprReader(result)](At at) HWY_ATTR {
      auto isValue = (at.read(other.lows) == value) & (at.read(other.highs) == value);
      // Adding a reduction that happens to be zero does not end the regrouping of the others.
      return any(isValue) ? isValue & ~at.has(own, ExprKind::Sum) : isValue;
    };
  };
  passExprs(source, result, where(neutral));
  if (neutral == 1)
    passNegatedProducts(source, result, where(-1));
}

/// The minimum or the maximum of a value and itself may be folded away too, also where only the
/// compiler can see that the two are one.
void passOnEquality(const FloatOp &op, Tile &result) {
  const Tile &a = op.operands[0], &b = op.operands[1];
  if (!b.exprs)
    return;
  passExprs(a, result,
            [left = RangeReader(a), right = RangeReader(b), leftExprs = ExprReader(a),
             rightExprs = ExprReader(b)](At at) HWY_ATTR {
              R x = at.read(left), y = at.read(right);
              auto areEqual = ((x.lo == y.lo) & (x.hi == y.hi) &
                               (choose(x.mayBeNaN, 1.0, 0.0) == choose(y.mayBeNaN, 1.0, 0.0))) |
                              ~(x.hasNumbers() | y.hasNumbers());
              if (!any(areEqual))
                return areEqual;
              // It makes no difference whether a product was widened.
              Doubles product = setOf(ExprKind::WidenedProduct), other = at.kinds(rightExprs);
              return areEqual & (other != 0.0) &
                     (most(at.kinds(leftExprs), product) == most(other, product));
            });
}

void addNarrowableSums(const FloatOp &op, Tile &result) {
  constexpr ExprKinds widened = setOf(ExprKind::WidenedProduct);
  if (result.type != Scalar::F32 ||
      !(op.operands[0].mayHave(widened) || op.operands[1].mayHave(widened)))
    return;
  ExprWriter sums(result, setOf(ExprKind::NarrowableSum));
  sums.addFields(2);
  forEachVector<Doubles>(result.count, [&sums, addends = Addends(op)](At at) HWY_ATTR {
    R exact = R::nothing();
    addends.forEachFusion(
        at, widened,
        [&](const ExprReader &source, const Factors<Doubles> &product, const R &addend)
            HWY_ATTR { exact.include(addToOdd(product, addend), at.kinds(source) == widened); });
    auto exists = exact.hasNumbers();
    if (addends.subtracts)
      exists = exists & ~at.read(addends.left).isZero();
    at.write({sums.exprs.fields[0], true}, exact.lo);
    at.write({sums.exprs.fields[1], true}, exact.hi);
    at.write(sums.kinds, choose(exists, sums.exprs.present, 0.0));
  });
  sums.giveTo(result);
}

/// `dot(x, y, 0) + z` may become `dot(x, y, z)`.
void accumulateDot(const Tile &dot, const Tile &addend, Tile &result) {
  if (!dot.mayHave(setOf(ExprKind::Dot)))
    return;
  setRanges<Doubles>(result, [exprs = ExprReader(dot), start = RangeReader(addend),
                              apart = RangeReader(result),
                              limits = Limits::of(result.type)](At at) HWY_ATTR {
    R range = at.read(apart);
    range.include(at.record<DotSums>(*exprs.exprs).accumulate(at.read(start), limits),
                  at.has(exprs, ExprKind::Dot));
    return range;
  });
}

struct Addend {
  Doubles::Mask isSum, isShared;
  Sums sum, asOneTerm;

  static Addend of(const UnroundedReader &source, At at, const Limits &limits) {
    Sums term = Sums::of(source[at], limits);
    auto isSum = at.has(source.exprs, ExprKind::Sum);
    Sums sum = any(isSum) ? at.record<Sums>(*source.exprs.exprs) : term;
    return {isSum, isSum & sum.has(Sum::IsShared), sum, term};
  }
};

/// A short cut for `regroupSums`. False unless each lane of `total` is one that programs share, and
/// `term` has no sum or dot.
bool addToSharedTotal(const Tile &total, const Tile &term, Tile &result) {
  constexpr ExprKinds kind = setOf(ExprKind::Sum);
  if (!total.exprs || total.exprs->present != kind || total.exprs->kinds ||
      term.mayHave(setOf(ExprKind::Sum, ExprKind::Dot)) ||
      !allLanes(total.count, [traits = total.exprs->fields.back().as<uint64_t>()](size_t i) {
        return (traits[i] & Sum::IsShared) != 0;
      }))
    return false;
  ExprWriter sums(result, kind);
  sums.addFields(Sums::fields().size());
  setRanges<Doubles>(result, [&sums, &before = *total.exprs, terms = UnroundedReader(term),
                              limits = Limits::of(result.type)](At at) HWY_ATTR {
    Sums sum = at.record<Sums>(before);
    sum.merge(Sums::of(terms[at], limits));
    at.writeRecord(sums.exprs, sum);
    return sum.bound(limits);
  });
  result.takeExprs(std::move(sums.exprs));
  return true;
}

void regroupSums(const FloatOp &op, Tile &result) {
  constexpr ExprKinds kind = setOf(ExprKind::Sum);
  if ((!op.operands[0].mayHave(kind) && !op.operands[1].mayHave(kind)) ||
      addToSharedTotal(op.operands[0], op.operands[1], result) ||
      addToSharedTotal(op.operands[1], op.operands[0], result))
    return;
  ExprWriter sums(result, kind);
  sums.addFields(Sums::fields().size());
  setRanges<Doubles>(result, [&sums, left = UnroundedReader(op.operands[0]),
                              right = UnroundedReader(op.operands[1]), apart = RangeReader(result),
                              limits = Limits::of(result.type)](At at) HWY_ATTR {
    Addend a = Addend::of(left, at, limits), b = Addend::of(right, at, limits);
    // Triton regroups `total += reduce(...)` across the trips of a loop, and nothing else.
    auto areSums = a.isSum & b.isSum, isShared = a.isShared | b.isShared;
    Sums one = choose(a.isSum, a.sum, b.sum);
    auto exists = areSums | ((a.isSum | b.isSum) & one.isOneReduction());
    Sums total = choose(areSums, Sums::regrouped(a.sum, b.sum),
                        one.addedTo(choose(a.isSum, b.asOneTerm, a.asOneTerm)));
    if (any(isShared)) {
      Sums shared = choose(a.isShared, a.sum, a.asOneTerm);
      shared.merge(choose(b.isShared, b.sum, b.asOneTerm));
      total = choose(isShared, shared, total);
      // A total that becomes a dot's accumulator is rounded as the dot rounds.
      auto isDot = at.has(left.exprs, ExprKind::Dot) | at.has(right.exprs, ExprKind::Dot);
      exists = (exists | isShared) & ~(isShared & isDot);
      isShared = isShared & ~isDot;
    }
    at.writeRecord(sums.exprs, total);
    at.write(sums.kinds, choose(exists, kind, 0.0));
    R range = at.read(apart);
    if (!any(areSums | isShared))
      return range;
    R anyOrder = total.bound(limits);
    range.include(anyOrder, areSums);
    return choose(isShared, anyOrder, range);
  });
  sums.giveTo(result);
}

/// A product stays fusable when it is widened. When it is narrowed, it does if its factors are
/// narrow numbers, since LLVM then multiplies in the narrow type.
void convertProducts(const Tile &source, Tile &result) {
  if (!source.mayHave(productKinds) || bitWidth(result.type) < 16)
    return;
  bool widens = bitWidth(result.type) > bitWidth(source.type);
  bool copies = laneBytes(result.type) != laneBytes(source.type);
  ExprWriter products(result, setOf(widens ? ExprKind::WidenedProduct : ExprKind::Product));
  if (copies)
    products.addFactors();
  else
    products.exprs.factors = source.exprs->factors;
  forEachVector<Doubles>(result.count, [=, &products, exprs = ExprReader(source),
                                        to = Limits::of(result.type)](At at) HWY_ATTR {
    Factors x = at.product(exprs);
    auto stays = x.exists();
    for (Doubles factor : {x.loLeft, x.loRight, x.hiLeft, x.hiRight})
      if (!widens && any(stays))
        stays = stays & (roundTo(factor, to) == factor);
    if (copies)
      at.write(products, x);
    at.write(products.kinds, choose(stays, products.exprs.present, 0.0));
  });
  products.giveTo(result);
}

/// The compiler can move a later addition into both arms, and fuse it there.
void selectExprs(const FloatOp &op, Tile &result) {
  Choices choices(op.operands[0]);
  Plane mayBeTrue(choices.mayBeTrue, false), mayBeFalse(choices.mayBeFalse, false);
  const Tile &first = op.operands[1], &second = op.operands[2];
  passExprs(first, result, [=](At at) HWY_ATTR { return at.read(mayBeFalse) == 0.0; });
  passExprs(second, result, [=](At at) HWY_ATTR { return at.read(mayBeTrue) == 0.0; });
  if (!op.operands[0].ranges || !(first.mayHave(productKinds) || second.mayHave(productKinds)))
    return;
  ExprWriter products(result, 0);
  for (const Tile *arm : {&first, &second})
    products.exprs.present |= arm->exprs ? arm->exprs->present & productKinds : 0;
  products.addFactors();
  forEachVector<Doubles>(result.count, [&](At at) HWY_ATTR {
    Factors<Doubles> both{Doubles::nan(), 0.0, 0.0, 0.0};
    Doubles kinds = 0.0;
    for (ExprReader arm : {ExprReader(first), ExprReader(second)}) {
      if (!arm.mayHave(productKinds))
        continue;
      Factors product = at.product(arm);
      both = hull(both, product);
      kinds = most(kinds, choose(product.exists(), at.kinds(arm), 0.0));
    }
    at.write(products, both);
    at.write(products.kinds,
             choose((at.read(mayBeTrue) != 0.0) & (at.read(mayBeFalse) != 0.0), kinds, 0.0));
  });
  products.giveTo(result);
}

void mergeAddition(const FloatOp &op, Tile &result) {
  addNarrowableSums(op, result);
  accumulateDot(op.operands[0], op.operands[1], result);
  accumulateDot(op.operands[1], op.operands[0], result);
  regroupSums(op, result);
  passOnIdentity(op, 0, 0, result);
  passOnIdentity(op, 1, 0, result);
}

void mergeSubtraction(const FloatOp &op, Tile &result) {
  addNarrowableSums(op, result);
  // Triton spells negation `0 - x`, and LLVM may move that into a product.
  passNegatedProducts(op.operands[1], result, [left = RangeReader(op.operands[0])](At at) HWY_ATTR {
    return at.read(left).isZero();
  });
  passOnIdentity(op, 0, 0, result);
}

} // namespace

void mergeExprs(const FloatOp &op, Tile &result) {
  const Tile &first = op.operands[0];
  switch (op.instruction.opcode) {
  case Opcode::AddF: return op.isLoose ? void() : mergeAddition(op, result);
  case Opcode::SubF: return op.isLoose ? void() : mergeSubtraction(op, result);
  case Opcode::MulF: passOnIdentity(op, 0, 1, result); return passOnIdentity(op, 1, 1, result);
  case Opcode::DivF:
  case Opcode::PreciseDivF: return passOnIdentity(op, 0, 1, result);
  case Opcode::NegF: result.exprs = withNegatedProducts(first).exprs; return;
  case Opcode::AbsF:
    // LLVM drops it after a square.
    return passExprs(withProducts(first), result, [exprs = ExprReader(first)](At at) HWY_ATTR {
      Factors product = at.product(exprs);
      return product.loLeft == product.loRight;
    });
  case Opcode::ConvertF: return convertProducts(first, result);
  case Opcode::Select: return selectExprs(op, result);
  default: break;
  }
  if (std::optional<floating::ExtremeKind> kind = floating::extremeKindOf(op.instruction.opcode)) {
    for (size_t index : {0, 1})
      passOnIdentity(op, index, kind->isMax ? -infinity : infinity, result);
    passOnEquality(op, result);
  }
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

Choices::Choices(const Tile &condition)
    : mayBeTrue(condition.values), mayBeFalse(condition.count * sizeof(int32_t)) {
  auto *isFalse = mayBeFalse.as<int32_t>();
  if (!condition.ranges) {
    forLanes(condition.count,
             [=, isTrue = condition.lanes<int32_t>()](size_t i) { isFalse[i] = ~isTrue[i]; });
    return;
  }
  mayBeTrue = Storage(condition.count * sizeof(int32_t));
  for (size_t lane = 0; lane < condition.count; ++lane) {
    IntRange range = condition.intRange(lane);
    mayBeTrue.as<int32_t>()[lane] = static_cast<int32_t>(range.lo);
    isFalse[lane] = static_cast<int32_t>(~range.hi);
  }
}

void mergeExprs(const FloatOp &op, Tile &result) { TILECHECK_DISPATCH(mergeExprs)(op, result); }

} // namespace tilecheck
#endif
