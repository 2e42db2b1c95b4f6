// This folder has the rules for floats in plain scalar code. It shares only the number formats with
// the product, whose vector rules the tests hold against it.
#pragma once

#include "support/FloatFormat.h"

#include <bit>
#include <cmath>
#include <limits>

namespace judge {

using tilecheck::FloatFormat;
using tilecheck::Overflow;
using tilecheck::Rounding;
using tilecheck::Scalar;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Whether `a` comes before `b`, with -0 before +0. Neither may be NaN.
inline bool precedes(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

/// Every number from `lo` to `hi`, with -0 before +0, and perhaps NaN. NaN payloads are not told
/// apart. The default interval is empty.
struct Interval {
  double lo = infinity;
  double hi = -infinity;
  bool mayBeNaN = false;

  static Interval nan() { return {.mayBeNaN = true}; }
  static Interval point(double value) { return std::isnan(value) ? nan() : Interval{value, value}; }
  static Interval anything() { return {.lo = -infinity, .hi = infinity, .mayBeNaN = true}; }

  bool hasNumbers() const { return lo <= hi; }
  bool isFinite() const { return !mayBeNaN && std::isfinite(lo) && std::isfinite(hi); }
  /// Whether it holds one number, or only NaN.
  bool isPoint() const {
    return mayBeNaN ? !hasNumbers() : std::bit_cast<uint64_t>(lo) == std::bit_cast<uint64_t>(hi);
  }
  bool isZero() const { return lo == 0 && hi == 0 && !mayBeNaN; }
  bool mayBeZero() const { return lo <= 0 && hi >= 0; }
  bool mayBeInfinite() const { return hasNumbers() && (std::isinf(lo) || std::isinf(hi)); }
  bool contains(double value) const {
    return std::isnan(value) ? mayBeNaN : !precedes(value, lo) && !precedes(hi, value);
  }
  /// The largest absolute value, or 0 if it has no numbers.
  double magnitude() const { return hasNumbers() ? std::max(std::abs(lo), std::abs(hi)) : 0; }

  void include(double value) {
    if (std::isnan(value)) {
      mayBeNaN = true;
      return;
    }
    lo = precedes(value, lo) ? value : lo;
    hi = precedes(hi, value) ? value : hi;
  }
  void include(const Interval &other) {
    lo = precedes(other.lo, lo) ? other.lo : lo;
    hi = precedes(hi, other.hi) ? other.hi : hi;
    mayBeNaN |= other.mayBeNaN;
  }

  bool operator==(const Interval &) const = default;
};

inline Interval hull(Interval a, const Interval &b) {
  a.include(b);
  return a;
}

inline Interval negated(const Interval &x) { return {-x.hi, -x.lo, x.mayBeNaN}; }

Interval absolute(const Interval &x);

/// What rounding each number of `x` to `type` can give.
Interval rounded(const Interval &x, Scalar type, Rounding rounding = Rounding::NearestEven,
                 Overflow overflow = Overflow::Standard);

/// `x`, whose ends are numbers of `type`, with `ulps` more numbers at each end. It never grows
/// across zero.
Interval widenedByUlps(const Interval &x, Scalar type, int ulps);

} // namespace judge
