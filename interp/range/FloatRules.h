// Float ops that stand alone: each one's meaning on numbers. FloatRules-inl.h has their rules
// for intervals.
#pragma once

#include "interp/plan/Attributes.h"
#include "interp/plan/Traits.h"
#include "interp/range/Arithmetic.h"

#include <optional>

namespace tilecheck::floating {

struct Divide {
  /// How far `arith.divf` may be off.
  static constexpr int ulps = 2;

  template <typename T>
  static T apply(T a, T b) {
    return a / b;
  }
  /// For `arith.divf`.
  static Interval bound(const Interval &a, const Interval &b, Scalar type);
};

struct Remainder {
  template <typename T>
  static T apply(T a, T b) {
    return std::fmod(a, b);
  }
};

struct ExtremeKind {
  bool isMax = false;
  bool propagatesNaN = false;
};

/// Nothing unless `opcode` is a minimum or a maximum of floats.
std::optional<ExtremeKind> extremeKindOf(Opcode opcode);
Interval boundExtreme(const Interval &a, const Interval &b, ExtremeKind kind);

template <bool isMax, bool propagatesNaN>
struct Extreme {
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
};

using MinNum = Extreme<false, false>;
using MaxNum = Extreme<true, false>;

struct Clamped {
  template <typename T>
  static T apply(T x, T low, T high, Clamp clamp) {
    return clamp.propagatesNaN && std::isnan(x) ? x : MinNum::apply(MaxNum::apply(x, low), high);
  }
};

struct Compare {
  template <typename T>
  static bool apply(T a, T b, FloatPredicate p) {
    return (p.less & (a < b)) | (p.equal & (a == b)) | (p.greater & (a > b)) |
           (p.unordered & ((std::isnan(a)) | (std::isnan(b))));
  }
};

} // namespace tilecheck::floating
