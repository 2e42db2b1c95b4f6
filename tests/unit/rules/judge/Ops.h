// The ranges and expressions of ops, one lane at a time.
#pragma once

#include "interp/ops/dot/DotMethod.h"
#include "interp/range/IntRange.h"
#include "tests/unit/rules/judge/Arithmetic.h"
#include "tests/unit/rules/judge/DotSum.h"

#include <span>
#include <variant>

namespace judge {

using Expr = std::variant<std::monostate, Product, NarrowableSum, Sum, DotSum>;

struct Lane {
  Interval range;
  Expr expr;

  /// Its interval, and what it was before rounding if it is a product.
  Interval unrounded() const;
};

struct Op {
  const tilecheck::Instruction &instruction;
  Scalar from, to;
  bool isLoose, isCoarse;
};

/// For float arithmetic and conversions.
Lane boundLane(const Op &op, std::span<const Lane> in);
Lane boundSelect(const tilecheck::IntRange &condition, const Lane &first, const Lane &second);
tilecheck::IntRange boundComparison(const Interval &a, const Interval &b,
                                    tilecheck::FloatPredicate predicate, bool areSame);

/// For one matrix of `type`.
std::vector<Lane> boundDot(std::span<const Lane> a, std::span<const Lane> b,
                           std::span<const Lane> c, tilecheck::ProductSize size,
                           const tilecheck::DotMethod &method, Scalar type);

} // namespace judge
