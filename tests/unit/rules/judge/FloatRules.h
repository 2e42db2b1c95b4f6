// Float ops that stand alone: each one's meaning on numbers, and beside it its rule for intervals.
#pragma once

#include "interp/plan/Attributes.h"
#include "interp/range/IntRules.h"
#include "tests/unit/rules/judge/Arithmetic.h"

#include <utility>

namespace judge::floating {

using tilecheck::Clamp;
using tilecheck::FloatPredicate;
using tilecheck::IntRange;
using tilecheck::truthRange;

using Range = const Interval &;

/// `arith.divf`. NVIDIA multiplies by an approximate reciprocal, except in f64.
struct Divide {
  static constexpr int ulps = 2;
  static constexpr double neutral = 1;

  template <typename T>
  static T apply(T a, T b) {
    return a / b;
  }
  static Interval bound(Range a, Range b, Scalar type) {
    Interval quotient = divide(a, b, type);
    if (type == Scalar::F64)
      return quotient;
    auto isSpecial = [](Range x) { return x.isPoint() && (x.isZero() || !x.isFinite()); };
    int exponent = 0;
    bool isScaling = b.isPoint() && std::abs(std::frexp(b.lo, &exponent)) == 0.5;
    if (!isSpecial(a) && !isSpecial(b) && !isScaling)
      quotient = widenedByUlps(quotient, type, ulps);
    return quotient;
  }
};

struct PreciseDivide : Divide {
  static Interval bound(Range a, Range b, Scalar type) { return divide(a, b, type); }
};

/// The IR means C's fmod, but GPUs compute `a - trunc(a / b) * b`, fused or not.
struct Remainder {
  template <typename T>
  static T apply(T a, T b) {
    return std::fmod(a, b);
  }
  static Interval bound(Range a, Range b, Scalar type) {
    if (!a.hasNumbers() || !b.hasNumbers())
      return Interval::nan();
    if (a.isPoint() && b.isPoint() && (!a.isFinite() || !b.isFinite() || b.isZero()))
      return hull(Interval::point(apply(a.lo, b.lo)), std::isinf(b.lo) ? a : Interval{});
    Interval quotient = divide(a, b, type);
    if (!quotient.isFinite() || !b.isFinite())
      return Interval::anything();
    Interval whole{std::trunc(quotient.lo), std::trunc(quotient.hi)};
    Interval result = add(a, negated(multiply(whole, b, type)), type);
    if (std::optional<Product> product = Product::of(whole, b, type))
      result.include(add(negated(*product), a, type));
    if (a.isPoint() && b.isPoint())
      return hull(result, Interval::point(apply(a.lo, b.lo)));
    // Where the exact quotient may cross a whole number, fmod jumps.
    Interval exact = widenedByUlps(quotient, type, 1);
    if (std::trunc(exact.lo) != std::trunc(exact.hi))
      result.include({a.lo < 0 ? -b.magnitude() : 0, a.hi > 0 ? b.magnitude() : 0});
    if (result.mayBeZero())
      result.include({-0.0, 0.0});
    return result;
  }
};

/// Minimum and maximum. Those that ignore a NaN may also give either of two zeros.
template <bool isMax, bool propagatesNaN>
struct Extreme {
  static constexpr double neutral = isMax ? -infinity : infinity;

  template <typename T>
  static T apply(T a, T b) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    Bits x = std::bit_cast<Bits>(a);
    Bits y = std::bit_cast<Bits>(b);
    // Equal numbers differ at most in the sign of a zero.
    T tie = std::bit_cast<T>(isMax ? x & y : x | y);
    bool takesA = (isMax ? a > b : a < b) | (propagatesNaN ? std::isnan(a) : std::isnan(b));
    return a == b ? tie : takesA ? a : b;
  }
  static Interval bound(Range a, Range b, Scalar = Scalar::F64) {
    Interval result;
    if (a.hasNumbers() && b.hasNumbers())
      result = {apply(a.lo, b.lo), apply(a.hi, b.hi)};
    if (!propagatesNaN && a.mayBeZero() && b.mayBeZero())
      for (double zero : {-0.0, 0.0})
        if (a.contains(zero) || b.contains(zero))
          result.include(zero);
    if (!propagatesNaN && a.mayBeNaN)
      result.include(b);
    if (!propagatesNaN && b.mayBeNaN)
      result.include(a);
    result.mayBeNaN = propagatesNaN ? a.mayBeNaN || b.mayBeNaN : a.mayBeNaN && b.mayBeNaN;
    return result;
  }
};

using MinNum = Extreme<false, false>;
using MaxNum = Extreme<true, false>;

struct Clamped {
  template <typename T>
  static T apply(T x, T low, T high, Clamp clamp) {
    return clamp.propagatesNaN && std::isnan(x) ? x : MinNum::apply(MaxNum::apply(x, low), high);
  }
  static Interval bound(Interval x, Range low, Range high, Clamp clamp) {
    if (low.mayBeNaN || high.mayBeNaN || low.lo > high.hi)
      return Interval::anything();
    bool mayBeNaN = std::exchange(x.mayBeNaN, false);
    Interval result = MinNum::bound(MaxNum::bound(x, low), high);
    // For opposite bounds, Hopper clamps the magnitude and keeps the sign, even that of a NaN.
    bool mayBeSymmetric = -low.hi <= high.hi && high.lo <= -low.lo;
    if (mayBeSymmetric && high.mayBeZero())
      result.include({-0.0, 0.0});
    if (mayBeNaN && clamp.propagatesNaN)
      result.mayBeNaN = true;
    else if (mayBeNaN)
      result.include(mayBeSymmetric ? hull(low, high) : MinNum::bound(low, high));
    return result;
  }
};

struct Compare {
  template <typename T>
  static bool apply(T a, T b, FloatPredicate p) {
    return (p.less & (a < b)) | (p.equal & (a == b)) | (p.greater & (a > b)) |
           (p.unordered & ((std::isnan(a)) | (std::isnan(b))));
  }
  /// If `areSame`, the operands are one value: the comparison is a test for NaN.
  static IntRange bound(Range a, Range b, FloatPredicate p, bool areSame) {
    bool hasNumbers = a.hasNumbers() && b.hasNumbers();
    bool less = hasNumbers && !areSame && a.lo < b.hi;
    bool equal = hasNumbers && a.lo <= b.hi && b.lo <= a.hi;
    bool greater = hasNumbers && !areSame && a.hi > b.lo;
    bool unordered = a.mayBeNaN || b.mayBeNaN;
    auto mayGive = [&](bool answer) {
      return (less && p.less == answer) || (equal && p.equal == answer) ||
             (greater && p.greater == answer) || (unordered && p.unordered == answer);
    };
    return truthRange(mayGive(true), mayGive(false));
  }
};

} // namespace judge::floating
