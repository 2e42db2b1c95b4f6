// One lane of the sums in Sum-inl.h, in the form that memory keeps for a running total.
#pragma once

#include "interp/range/Interval.h"

#include <array>
#include <cstdint>

namespace tilecheck {

/// The default has no terms.
class Sum {
public:
  using Traits = uint8_t;
  enum Trait : Traits {
    MayBeNaN = 1,
    MayBePlusInfinity = 2,
    MayBeMinusInfinity = 4,
    /// Some term is sure to be this infinity, or NaN.
    IsPlusInfinity = 8,
    IsMinusInfinity = 16,
    /// Some term is sure not to be -0, so a zero total is +0.
    IsNotMinusZero = 32,
    /// A running total that programs take turns to add to, so that any order is legal from here on.
    IsShared = 64,
  };
  /// As `Sums::fields` lists them. The last holds the traits in its lowest bits.
  using Fields = std::array<double, 11>;

  Sum() = default;
  /// One term of format `type`.
  Sum(const Interval &term, Scalar type);
  explicit Sum(const Fields &fields);
  Fields fields() const;

  /// Takes in the terms of `other`, all to be added in any order.
  void merge(const Sum &other);

  bool isShared() const { return traits & IsShared; }
  void share() { traits |= IsShared; }

  /// Every result that adding the terms in `type`, with rounding to nearest, can give.
  Interval bound(Scalar type) const;
  /// The same for atomic additions, which may flush subnormal numbers to zero.
  Interval ofAtomics(Scalar type) const;
  /// The total if only the last addition rounds.
  Interval roundedOnce(Scalar type) const;

private:
  double lo = -0.0, hi = -0.0, slack = 0, positive = 0, negative = 0, starts = 0, bit = infinity;
  uint32_t count = 0, depth = 0, links = 0;
  Traits traits = 0;
};

/// A float whose bits lie in an integer, from bit `shift` up, or a running total in memory.
struct PackedFloat {
  Sum total;
  Scalar type = Scalar::F32;
  uint8_t shift = 0;
};

} // namespace tilecheck
