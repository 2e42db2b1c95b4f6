// Bounds on a floating-point sum whose terms may be added in any order.
#pragma once

#include "tests/unit/rules/judge/Interval.h"

#include <cstdint>

namespace judge {

/// Stands for the exponent of a zero's lowest bit, which is above every other.
inline constexpr int16_t noQuantum = 8000;
/// The same for a term that is not a point, which no sum holds exactly.
inline constexpr int16_t anyQuantum = -8000;

/// The exponent of the lowest set bit of `x`, which must be finite.
int16_t quantumOf(const Interval &x);

/// What the error bound needs to know of the terms. The default has none.
class Sum {
public:
  Sum() = default;
  /// One term of format `type`.
  Sum(const Interval &term, Scalar type);

  /// Takes in the terms of `other`, all to be added in any order.
  void merge(const Sum &other);
  /// `a + b` for two sums of reductions, which the compiler may regroup. It leaves no term passing
  /// through more additions than it did.
  static Sum regrouped(const Sum &a, const Sum &b);
  /// This sum added to the one term `start`, which regrouping keeps apart from the other terms.
  Sum addedTo(const Sum &start) const;
  bool isOneReduction() const { return links == 0; }

  /// Notes that no term passes through more additions than this.
  void limitDepth(uint32_t additions) { depth = std::min(depth, additions + 1); }

  /// A running total that programs take turns to add to, so that any order is legal from here on.
  bool isShared() const { return traits & IsShared; }
  void share() { traits |= IsShared; }

  /// Every result that adding the terms in `type`, with rounding to nearest, can give.
  Interval bound(Scalar type) const;
  /// The same where additions may flush subnormal numbers to zero.
  Interval boundWithFlushing(Scalar type) const;
  /// The total if only the last addition rounds.
  Interval roundedOnce(Scalar type) const;

private:
  void setTerm(const Interval &finite);
  Interval finiteBound(Scalar type) const;
  double roundingError(Scalar type) const;

  enum Trait : uint8_t {
    MayBeNaN = 1,
    MayBePlusInfinity = 2,
    MayBeMinusInfinity = 4,
    /// Some term is sure to be this infinity, or NaN.
    IsPlusInfinity = 8,
    IsMinusInfinity = 16,
    /// Some term is sure not to be -0, so a zero total is +0.
    IsNotMinusZero = 32,
    IsShared = 64,
  };

  /// The totals of the terms' ends, and what computing them lost. Adding to -0 changes nothing.
  double lo = -0.0;
  double hi = -0.0;
  double slack = 0;
  /// No partial sum, in any order, is above `positive` or below minus `negative`.
  double positive = 0;
  double negative = 0;
  /// How much of the two is due to start values.
  double starts = 0;
  /// How many terms may differ from zero.
  uint32_t count = 0;
  /// One more than the additions that a term can pass through.
  uint32_t depth = 0;
  /// The additions outside reductions.
  uint32_t links = 0;
  int16_t quantum = noQuantum;
  uint8_t traits = 0;
};

} // namespace judge
