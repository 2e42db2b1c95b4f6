#include "interp/ops/Merging.h"

#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

/// Calls `visit(product, addend)` for each way to fuse one operand into `a + b` or `a - b`.
template <typename Visit>
void forEachFusion(const Elementwise &in, size_t lane, Opcode op, Visit visit) {
  if (const auto *product = in[0].exprAt<Product>(lane))
    visit(*product, op == Opcode::SubF ? negated(in[1].interval(lane)) : in[1].interval(lane));
  if (const auto *product = in[1].exprAt<Product>(lane))
    visit(op == Opcode::SubF ? negated(*product) : *product, in[0].interval(lane));
}

Interval fusedOrNot(const Elementwise &in, size_t lane, Opcode op) {
  Scalar type = in[0].type;
  Interval right = in[1].interval(lane);
  Interval result = add(in[0].interval(lane), op == Opcode::SubF ? negated(right) : right, type);
  forEachFusion(in, lane, op, [&](const Product &product, const Interval &addend) {
    result.include(add(product, addend, type));
  });
  return result;
}

Expr narrowableSum(const Elementwise &in, size_t lane, Opcode op) {
  Interval exact;
  forEachFusion(in, lane, op, [&](const Product &product, const Interval &addend) {
    if (product.isWidened && in[0].type == Scalar::F32)
      exact.include(addToOdd(product, addend));
  });
  return exact.hasNumbers() ? Expr(NarrowableSum{exact}) : Expr();
}

Expr exprOfAddition(const Elementwise &in, size_t lane) {
  std::array sums{in[0].exprAt<Sum>(lane), in[1].exprAt<Sum>(lane)};
  auto isShared = [](const Sum *sum) { return sum && sum->isShared(); };
  auto asOneTerm = [&](size_t index) { return Sum(in[index].unrounded(lane), in[index].type); };
  if (isShared(sums[0]) || isShared(sums[1])) {
    // A total that becomes a dot's accumulator is rounded as the dot rounds.
    if (in[0].exprAt<DotSum>(lane) || in[1].exprAt<DotSum>(lane))
      return {};
    Sum total = isShared(sums[0]) ? *sums[0] : asOneTerm(0);
    total.merge(isShared(sums[1]) ? *sums[1] : asOneTerm(1));
    return total;
  }
  // Triton regroups `total += reduce(...)` across the trips of a loop, and nothing else.
  if (sums[0] && sums[1])
    return Sum::regrouped(*sums[0], *sums[1]);
  for (size_t index : {0, 1})
    if (sums[index] && sums[index]->isOneReduction())
      return sums[index]->addedTo(asOneTerm(1 - index));
  return narrowableSum(in, lane, Opcode::AddF);
}

Interval rangeOfAddition(const Elementwise &in, const Tile &result, size_t lane) {
  const auto *sum = result.exprAt<Sum>(lane);
  if (sum && sum->isShared())
    return sum->bound(result.type);
  Interval range = fusedOrNot(in, lane, Opcode::AddF);
  if (in[0].exprAt<Sum>(lane) && in[1].exprAt<Sum>(lane))
    range.include(sum->bound(result.type));
  // `dot(x, y, 0) + z` may become `dot(x, y, z)`.
  for (size_t index : {0, 1})
    if (const auto *dot = in[index].exprAt<DotSum>(lane))
      range.include(dot->accumulate(in[1 - index].interval(lane), result.type));
  return range;
}

/// Most additions leave no expression, and then need no plane.
template <typename Rule>
void setExprsIfAny(Tile &tile, Rule rule) {
  for (size_t lane = 0; lane < tile.count; ++lane)
    if (!std::holds_alternative<std::monostate>(rule(lane)))
      return tile.setExprs(rule);
}

void setExprAt(Tile &tile, size_t lane, const Expr &expr) {
  if (!tile.exprs)
    tile.setExprs([](size_t) { return Expr(); });
  tile.exprs.as<Expr>()[lane] = expr;
}

} // namespace

void boundAddition(const Elementwise &in, Tile &result) {
  if (in.hasExprs())
    setExprsIfAny(result, [&](size_t lane) { return exprOfAddition(in, lane); });
  result.setRanges([&](size_t lane) { return rangeOfAddition(in, result, lane); });
  keepExprOfIdentity(in, result, 0, NeutralSide::Either);
}

void boundSubtraction(const Elementwise &in, Tile &result) {
  result.setRanges([&](size_t lane) { return fusedOrNot(in, lane, Opcode::SubF); });
  // Triton spells negation `0 - x`, and LLVM may move that into a product.
  if (in.hasExprs())
    setExprsIfAny(result, [&](size_t lane) {
      return in[0].interval(lane).isZero() ? exprOfNegation(in[1], lane)
                                           : narrowableSum(in, lane, Opcode::SubF);
    });
  keepExprOfIdentity(in, result, 0, NeutralSide::Right);
}

std::optional<Product> productOf(const Elementwise &in, size_t lane) {
  Interval a = in[0].interval(lane);
  return in.areSame(0, 1) ? Product::squareOf(a, in[0].type)
                          : Product::of(a, in[1].interval(lane), in[0].type);
}

void keepExprOfIdentity(const Elementwise &in, Tile &result, double neutral, NeutralSide side) {
  for (size_t index = 0; index < (side == NeutralSide::Either ? 2 : 1); ++index) {
    for (size_t lane = 0; in[index].exprs && lane < result.count; ++lane) {
      Interval other = in[1 - index].interval(lane);
      if (other.lo != other.hi)
        continue;
      Expr kept;
      if (other.lo == neutral)
        kept = in[index].exprs.as<Expr>()[lane];
      else if (other.lo == -1 && neutral == 1)
        kept = exprOfNegation(in[index], lane);
      // Adding a reduction that happens to be zero does not end the regrouping of the others.
      if (!std::holds_alternative<std::monostate>(kept) && !result.exprAt<Sum>(lane))
        setExprAt(result, lane, kept);
    }
  }
}

void keepExprOfEqualOperands(const Elementwise &in, Tile &result) {
  for (size_t lane = 0; in[0].exprs && in[1].exprs && lane < result.count; ++lane) {
    const Expr &kept = in[0].exprs.as<Expr>()[lane];
    if (kept.index() && kept.index() == in[1].exprs.as<Expr>()[lane].index() &&
        in[0].interval(lane) == in[1].interval(lane))
      setExprAt(result, lane, kept);
  }
}

Expr exprOfNegation(const Tile &source, size_t lane) {
  const auto *product = source.exprAt<Product>(lane);
  return product ? Expr(negated(*product)) : Expr();
}

/// A product stays fusable when it is widened. When it is narrowed, it does if its factors are
/// narrow numbers, since LLVM then multiplies in the narrow type.
Expr exprOfConversion(const Tile &source, size_t lane, Scalar to) {
  const auto *known = source.exprAt<Product>(lane);
  if (!known || bitWidth(to) < 16)
    return {};
  Product product = *known;
  product.isWidened = bitWidth(to) > bitWidth(source.type);
  for (double factor : {product.loLeft, product.loRight, product.hiLeft, product.hiRight})
    if (!product.isWidened && roundTo(factor, to) != factor)
      return {};
  return product;
}

} // namespace tilecheck
