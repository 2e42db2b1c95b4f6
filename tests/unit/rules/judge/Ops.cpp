#include "tests/unit/rules/judge/Ops.h"

#include "interp/plan/Opcode.h"
#include "tests/unit/rules/judge/FloatRules.h"
#include "tests/unit/rules/judge/Loose.h"

namespace judge {
namespace {

using tilecheck::Opcode;
using Lanes = std::span<const Lane>;

template <typename T>
const T *exprOf(const Lane &lane) {
  return std::get_if<T>(&lane.expr);
}

/// Calls `visit(product, addend)` for each way to fuse one operand into `a + b` or `a - b`.
template <typename Visit>
void forEachFusion(Lanes in, Opcode op, Visit visit) {
  if (const auto *product = exprOf<Product>(in[0]))
    visit(*product, op == Opcode::SubF ? negated(in[1].range) : in[1].range);
  if (const auto *product = exprOf<Product>(in[1]))
    visit(op == Opcode::SubF ? negated(*product) : *product, in[0].range);
}

Interval fusedOrNot(Lanes in, Opcode op, Scalar type) {
  Interval result = add(in[0].range, op == Opcode::SubF ? negated(in[1].range) : in[1].range, type);
  forEachFusion(in, op, [&](const Product &product, const Interval &addend) {
    result.include(add(product, addend, type));
  });
  return result;
}

Expr narrowableSum(Lanes in, Opcode op, Scalar type) {
  Interval exact;
  forEachFusion(in, op, [&](const Product &product, const Interval &addend) {
    if (product.isWidened && type == Scalar::F32)
      exact.include(addToOdd(product, addend));
  });
  return exact.hasNumbers() ? Expr(NarrowableSum{exact}) : Expr();
}

Expr exprOfAddition(Lanes in, Scalar type) {
  std::array sums{exprOf<Sum>(in[0]), exprOf<Sum>(in[1])};
  auto isShared = [](const Sum *sum) { return sum && sum->isShared(); };
  auto asOneTerm = [&](size_t index) { return Sum(in[index].unrounded(), type); };
  if (isShared(sums[0]) || isShared(sums[1])) {
    if (exprOf<DotSum>(in[0]) || exprOf<DotSum>(in[1]))
      return {};
    Sum total = isShared(sums[0]) ? *sums[0] : asOneTerm(0);
    total.merge(isShared(sums[1]) ? *sums[1] : asOneTerm(1));
    return total;
  }
  if (sums[0] && sums[1])
    return Sum::regrouped(*sums[0], *sums[1]);
  for (size_t index : {0, 1})
    if (sums[index] && sums[index]->isOneReduction())
      return sums[index]->addedTo(asOneTerm(1 - index));
  return narrowableSum(in, Opcode::AddF, type);
}

Lane addition(Lanes in, Scalar type) {
  Lane result{fusedOrNot(in, Opcode::AddF, type), exprOfAddition(in, type)};
  const auto *sum = exprOf<Sum>(result);
  if (sum && sum->isShared())
    return {sum->bound(type), result.expr};
  if (exprOf<Sum>(in[0]) && exprOf<Sum>(in[1]))
    result.range.include(sum->bound(type));
  for (size_t index : {0, 1})
    if (const auto *dot = exprOf<DotSum>(in[index]))
      result.range.include(dot->accumulate(in[1 - index].range, type));
  return result;
}

Expr exprOfNegation(const Lane &source) {
  const auto *product = exprOf<Product>(source);
  return product ? Expr(negated(*product)) : Expr();
}

/// `sides` is 1 if only the right operand can be neutral.
Lane withExprOfIdentity(Lane result, Lanes in, double neutral, size_t sides) {
  for (size_t index = 0; index < sides; ++index) {
    const Interval &other = in[1 - index].range;
    Expr kept;
    if (other.lo == other.hi && other.lo == neutral)
      kept = in[index].expr;
    else if (other.lo == other.hi && other.lo == -1 && neutral == 1)
      kept = exprOfNegation(in[index]);
    if (kept.index() && !exprOf<Sum>(result))
      result.expr = kept;
  }
  return result;
}

template <typename Extreme>
Lane extreme(Lanes in) {
  Lane result =
      withExprOfIdentity({Extreme::bound(in[0].range, in[1].range)}, in, Extreme::neutral, 2);
  if (in[0].expr.index() && in[0].expr.index() == in[1].expr.index() && in[0].range == in[1].range)
    result.expr = in[0].expr;
  return result;
}

Lane conversion(const Op &op, const Lane &source) {
  auto [rounding, overflow] = op.instruction.get<tilecheck::Conversion>();
  Lane result{rounded(source.range, op.to, rounding, overflow)};
  if (const auto *sum = exprOf<NarrowableSum>(source); sum && bitWidth(op.to) == 16)
    result.range.include(rounded(sum->exact, op.to, rounding));
  if (op.isCoarse && isFloat8(op.to)) {
    Interval half = rounded(source.range, Scalar::F16, Rounding::TowardZero);
    result.range.include(rounded(half, op.to, rounding, overflow));
    if (op.to == Scalar::F8E5M2 && rounding == Rounding::NearestEven)
      result.range.include(rounded(half, op.to, Rounding::NearestAway));
  }
  const auto *known = exprOf<Product>(source);
  if (!known || bitWidth(op.to) < 16)
    return result;
  Product product = *known;
  product.isWidened = bitWidth(op.to) > bitWidth(op.from);
  for (double factor : {product.loLeft, product.loRight, product.hiLeft, product.hiRight})
    if (!product.isWidened && roundTo(factor, op.to) != factor)
      return result;
  return {result.range, product};
}

std::optional<Interval> boundLoosely(Opcode opcode, Lanes in, bool areSame, Scalar type) {
  const Interval &a = in[0].range, &b = in.back().range;
  switch (opcode) {
  case Opcode::AddF: return loose::add(a, b, type);
  case Opcode::SubF: return loose::subtract(a, b, type);
  case Opcode::MulF: return areSame ? loose::square(a, type) : loose::multiply(a, b, type);
  case Opcode::Fma: return loose::add(loose::multiply(a, in[1].range, type), b, type);
  case Opcode::DivF:
  case Opcode::PreciseDivF: return loose::divide(a, b, type, 2 * floating::Divide::ulps);
  default: return std::nullopt;
  }
}

} // namespace

Interval Lane::unrounded() const {
  const auto *product = exprOf<Product>(*this);
  return product ? hull(range, product->enclosure()) : range;
}

Lane boundLane(const Op &op, Lanes in) {
  Opcode opcode = op.instruction.opcode;
  Scalar type = op.to;
  const Interval &a = in[0].range, &b = in[in.size() > 1].range;
  bool areSame = in.size() > 1 && op.instruction.operands[0] == op.instruction.operands[1];
  if (op.isLoose)
    if (std::optional<Interval> range = boundLoosely(opcode, in, areSame, type))
      return {*range};
  std::optional<Product> product = areSame ? Product::squareOf(a, type) : Product::of(a, b, type);
  switch (opcode) {
  case Opcode::AddF: return withExprOfIdentity(addition(in, type), in, 0, 2);
  case Opcode::SubF:
    return withExprOfIdentity({fusedOrNot(in, opcode, type), a.isZero()
                                                                 ? exprOfNegation(in[1])
                                                                 : narrowableSum(in, opcode, type)},
                              in, 0, 1);
  case Opcode::MulF:
    return withExprOfIdentity(
        {areSame ? square(a, type) : multiply(a, b, type), product ? Expr(*product) : Expr()}, in,
        1, 2);
  case Opcode::Fma: {
    Interval result = product ? add(*product, in[2].range, type) : Interval{};
    if (!a.isFinite() || !b.isFinite())
      result.include(add(multiply(a, b, type), in[2].range, type));
    return {result};
  }
  case Opcode::NegF: return {negated(a), exprOfNegation(in[0])};
  case Opcode::AbsF: {
    const auto *own = exprOf<Product>(in[0]);
    return {absolute(a), own && own->loLeft == own->loRight ? Expr(*own) : Expr()};
  }
  case Opcode::DivF:
    return withExprOfIdentity({floating::Divide::bound(a, b, type)}, in, floating::Divide::neutral,
                              1);
  case Opcode::PreciseDivF:
    return withExprOfIdentity({floating::PreciseDivide::bound(a, b, type)}, in, 1, 1);
  case Opcode::RemF: return {floating::Remainder::bound(a, b, type)};
  case Opcode::MinNumF: return extreme<floating::MinNum>(in);
  case Opcode::MaxNumF: return extreme<floating::MaxNum>(in);
  case Opcode::MinimumF: return extreme<floating::Extreme<false, true>>(in);
  case Opcode::MaximumF: return extreme<floating::Extreme<true, true>>(in);
  case Opcode::ClampF:
    return {floating::Clamped::bound(a, b, in[2].range, op.instruction.get<tilecheck::Clamp>())};
  default: return conversion(op, in[0]);
  }
}

Lane boundSelect(const tilecheck::IntRange &condition, const Lane &first, const Lane &second) {
  if (condition.isPoint())
    return condition.lo ? first : second;
  std::optional<Product> all;
  for (const Lane *arm : {&first, &second})
    if (const auto *product = exprOf<Product>(*arm))
      all = hull(all.value_or(*product), *product);
  return {hull(first.range, second.range), all ? Expr(*all) : Expr()};
}

tilecheck::IntRange boundComparison(const Interval &a, const Interval &b,
                                    tilecheck::FloatPredicate predicate, bool areSame) {
  return floating::Compare::bound(a, b, predicate, areSame);
}

} // namespace judge
