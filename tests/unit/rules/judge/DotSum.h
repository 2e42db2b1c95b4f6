// Bounds on one element of a matrix product, for each kind of unit that may compute it.
#pragma once

#include "interp/ops/dot/DotMethod.h"
#include "tests/unit/rules/judge/Sum.h"

namespace judge {

using tilecheck::DotUnit;

inline double leastNormal(Scalar type) { return std::ldexp(1.0, formatOf(type).minExponent); }

/// What a block of a Float8Core can lose, relative to its largest addend: 2^-13 on each product, on
/// the accumulator and on the result.
constexpr double float8BlockError(unsigned products) { return (products + 2) * 0x1p-13; }

/// The finite products along K, without the accumulator.
struct DotSum {
  /// Bounds on their exact total.
  double lo = 0;
  double hi = 0;
  /// No partial sum, in any order, is above `positive` or below minus `negative`.
  double positive = 0;
  double negative = 0;
  /// Error that does not depend on the accumulator.
  double extraError = 0;
  /// How many products may differ from zero, of `length`.
  uint32_t count = 0;
  uint32_t length = 0;
  /// Every product is a multiple of 2^quantum.
  int16_t quantum = anyQuantum;
  DotUnit unit = DotUnit::Scalar;
  /// The shortest block that a Float8Core may have.
  uint8_t block = tilecheck::hopperBlock;

  /// Every result in `type` when the products are added to `accumulator`.
  Interval accumulate(const Interval &accumulator, Scalar type) const;
};

} // namespace judge
