// What a tile knows beside its values, as arrays with one entry for each stored lane.
#pragma once

#include "interp/range/Sum.h"
#include "interp/tile/Shared.h"

#include <variant>

namespace tilecheck {

/// The legal values of each lane.
struct Ranges {
  /// For floats: the lowest and the highest legal numbers. Both are NaN where only NaN is legal.
  Storage lows, highs;
  /// Floats, which are not 0 where a lane with numbers may be NaN too. Missing if none may.
  Storage nans;
  /// Whether the ends are doubles. They are for f64, and for the loose ranges inside a combiner.
  bool areWide = false;
  /// For integers: an IntRange.
  Storage integers;

  Interval intervalAt(size_t lane) const {
    double lo = areWide ? lows.as<double>()[lane] : lows.as<float>()[lane];
    double hi = areWide ? highs.as<double>()[lane] : highs.as<float>()[lane];
    return std::isnan(lo) ? Interval::nan() : Interval{lo, hi, nans && nans.as<float>()[lane] != 0};
  }
};

/// The ends of a float tile in which no lane may be both NaN and a number. They are laid out as its
/// values are, and a NaN stands for itself alone.
struct Bounds {
  Storage low, high;

  /// Whether they are known to be the same without looking.
  bool arePoints() const { return low.as<void>() == high.as<void>(); }
};

/// The expression that made a float lane, where the compiler may merge a later op into it.
enum class ExprKind : uint8_t {
  None = 0,
  /// A product, which an addition may fuse.
  Product = 1,
  /// One that was made in a narrower type than it has now.
  WidenedProduct = 2,
  /// A widened product plus a number. If the sum is narrowed again, LLVM may fuse it in the narrow
  /// type, and so round it once and not twice.
  NarrowableSum = 4,
  Sum = 8,
  /// A dot from zero, which may take a later addend as its accumulator.
  Dot = 16,
  PackedFloat = 32,
};

/// A set of them.
using ExprKinds = uint8_t;

constexpr ExprKinds setOf(std::same_as<ExprKind> auto... kinds) {
  return (static_cast<ExprKinds>(kinds) | ...);
}
inline constexpr ExprKinds productKinds = setOf(ExprKind::Product, ExprKind::WidenedProduct);
inline constexpr auto sumKinds = static_cast<ExprKinds>(~productKinds);

/// The expressions of each lane. Only the planes that `present` needs are there.
struct Exprs {
  /// The kinds that lanes may have.
  ExprKinds present = 0;
  /// Each lane's kind, as a float. Missing if all have the one in `present`.
  Storage kinds;
  /// For products: the fields of `Factors`, laid out as the tile's values are. They are often the
  /// very planes of the multiplication's operands.
  std::array<Storage, 4> factors;
  /// Doubles: the fields of `Sums` or of `DotSums`, or the two ends of a narrowable sum, rounded to
  /// odd. A packed float is a sum with its type and its shift above the traits.
  std::array<Storage, std::tuple_size_v<Sum::Fields>> fields;
};

/// The expressions that are read and written lane by lane: those that pass through memory.
using Expr = std::variant<std::monostate, Sum, PackedFloat>;

} // namespace tilecheck
