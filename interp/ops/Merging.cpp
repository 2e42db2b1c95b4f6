#include "interp/ops/Merging.h"

namespace tilecheck {
namespace {

/// Calls `visit(product, addend)` for each way to fuse one operand into `a + b` or `a - b`.
template <typename Visit>
void forEachFusion(const Elementwise &in, size_t lane, bool subtracts, Visit visit) {
  if (const auto *product = in[0].termsAt<Product>(lane))
    visit(*product, subtracts ? negated(in[1].interval(lane)) : in[1].interval(lane));
  if (const auto *product = in[1].termsAt<Product>(lane))
    visit(subtracts ? negated(*product) : *product, in[0].interval(lane));
}

Interval fusedOrNot(const Elementwise &in, size_t lane, bool subtracts) {
  Scalar type = in[0].type;
  Interval right = in[1].interval(lane);
  Interval result = add(in[0].interval(lane), subtracts ? negated(right) : right, type);
  forEachFusion(in, lane, subtracts, [&](const Product &product, const Interval &addend) {
    result.include(add(product, addend, type));
  });
  return result;
}

Terms narrowableSum(const Elementwise &in, size_t lane, bool subtracts) {
  Interval exact;
  forEachFusion(in, lane, subtracts, [&](const Product &product, const Interval &addend) {
    if (product.isWidened && in[0].type == Scalar::F32)
      exact.include(addToOdd(product, addend));
  });
  return exact.hasNumbers() ? Terms(NarrowableSum{exact}) : Terms();
}

Terms termsOfAddition(const Elementwise &in, size_t lane) {
  std::array sums{in[0].termsAt<Sum>(lane), in[1].termsAt<Sum>(lane)};
  auto isShared = [](const Sum *sum) { return sum && sum->isShared(); };
  auto asOneTerm = [&](size_t index) { return Sum(in[index].unrounded(lane), in[index].type); };
  if (isShared(sums[0]) || isShared(sums[1])) {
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
  return narrowableSum(in, lane, false);
}

Interval rangeOfAddition(const Elementwise &in, const Tile &result, size_t lane) {
  const auto *sum = result.termsAt<Sum>(lane);
  if (sum && sum->isShared())
    return sum->bound(result.type);
  Interval range = fusedOrNot(in, lane, false);
  if (in[0].termsAt<Sum>(lane) && in[1].termsAt<Sum>(lane))
    range.include(sum->bound(result.type));
  // `dot(x, y, 0) + z` may become `dot(x, y, z)`.
  for (size_t index : {0, 1})
    if (const auto *dot = in[index].termsAt<DotSum>(lane))
      range.include(dot->accumulate(in[1 - index].interval(lane), result.type));
  return range;
}

/// Most additions leave no terms, and then need no plane.
template <typename Rule>
void setTermsIfAny(Tile &tile, Rule rule) {
  for (size_t lane = 0; lane < tile.count; ++lane)
    if (!std::holds_alternative<std::monostate>(rule(lane)))
      return tile.setTerms(rule);
}

} // namespace

void boundAddition(const Elementwise &in, Tile &result) {
  if (in.hasTerms())
    setTermsIfAny(result, [&](size_t lane) { return termsOfAddition(in, lane); });
  result.setRanges([&](size_t lane) { return rangeOfAddition(in, result, lane); });
  keepTermsOfIdentity(in, result, 0, true);
}

void boundSubtraction(const Elementwise &in, Tile &result) {
  result.setRanges([&](size_t lane) { return fusedOrNot(in, lane, true); });
  // Triton spells negation `0 - x`, and LLVM may move that into a product.
  if (in.hasTerms())
    setTermsIfAny(result, [&](size_t lane) {
      return in[0].interval(lane).isZero() ? termsOfNegation(in[1], lane)
                                           : narrowableSum(in, lane, true);
    });
  keepTermsOfIdentity(in, result, 0, false);
}

std::optional<Product> productOf(const Elementwise &in, size_t lane) {
  Interval a = in[0].interval(lane);
  return in.areSame(0, 1) ? Product::squareOf(a, in[0].type)
                          : Product::of(a, in[1].interval(lane), in[0].type);
}

void keepTermsOfIdentity(const Elementwise &in, Tile &result, double neutral, bool commutes) {
  for (size_t index = 0; index < (commutes ? 2 : 1); ++index) {
    for (size_t lane = 0; in[index].terms && lane < result.count; ++lane) {
      Interval other = in[1 - index].interval(lane);
      if (other.lo != other.hi)
        continue;
      Terms kept;
      if (other.lo == neutral)
        kept = in[index].terms.as<Terms>()[lane];
      else if (other.lo == -1 && neutral == 1)
        kept = termsOfNegation(in[index], lane);
      // Adding a reduction that happens to be zero does not end the regrouping of the others.
      if (std::holds_alternative<std::monostate>(kept) || result.termsAt<Sum>(lane))
        continue;
      if (!result.terms)
        result.setTerms([](size_t) { return Terms(); });
      result.terms.as<Terms>()[lane] = kept;
    }
  }
}

void keepTermsOfEqualOperands(const Elementwise &in, Tile &result) {
  for (size_t lane = 0; in[0].terms && in[1].terms && lane < result.count; ++lane) {
    const Terms &kept = in[0].terms.as<Terms>()[lane];
    if (kept.index() != in[1].terms.as<Terms>()[lane].index() ||
        in[0].interval(lane) != in[1].interval(lane) || !kept.index())
      continue;
    if (!result.terms)
      result.setTerms([](size_t) { return Terms(); });
    result.terms.as<Terms>()[lane] = kept;
  }
}

Terms termsOfNegation(const Tile &source, size_t lane) {
  const auto *product = source.termsAt<Product>(lane);
  return product ? Terms(negated(*product)) : Terms();
}

/// A product stays fusable when it is widened. When it is narrowed, it does if its factors are
/// narrow numbers, since LLVM then multiplies in the narrow type.
Terms termsOfConversion(const Tile &source, size_t lane, Scalar to) {
  const auto *known = source.termsAt<Product>(lane);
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
