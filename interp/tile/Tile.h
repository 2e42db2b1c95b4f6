// The value in a register: one legal result for each lane, and what else may be legal there.
#pragma once

#include "interp/plan/Plan.h"
#include "interp/range/Legal.h"
#include "interp/range/Taint.h"
#include "interp/tile/Planes.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace tilecheck {

/// Lanes are `int32_t` (sign-extended), `int64_t`, `float` or `double`.
constexpr size_t laneBytes(Scalar type) { return bitWidth(type) == 64 ? 8 : 4; }

/// Calls `body.operator()<T>()` with the C++ type of the lanes.
template <typename Body>
decltype(auto) withIntLanes(Scalar type, Body &&body) {
  return type == Scalar::I64 ? body.template operator()<int64_t>()
                             : body.template operator()<int32_t>();
}
template <typename Body>
decltype(auto) withFloatLanes(Scalar type, Body &&body) {
  return type == Scalar::F64 ? body.template operator()<double>()
                             : body.template operator()<float>();
}

/// A set of dimensions: bit d stands for dimension d.
using Dimensions = uint32_t;

/// The dimensions of `shape` that are longer than 1.
Dimensions allDimensions(const Shape &shape);
/// How many lanes a tile stores if it varies along `varying` only.
size_t storedCount(const Shape &shape, Dimensions varying);

/// Copies share their planes, so only the op that makes a tile writes its values. The shape belongs
/// to the register. A broadcast stores nothing along the dimensions in which it is constant, and a
/// splat stores one lane. In a body, a scalar register holds a whole row of independent lanes.
struct Tile {
  /// The origin of a pointer whose buffer only its address tells.
  static constexpr uint32_t anyBuffer = ~uint32_t{0};

  Scalar type = Scalar::I32;
  /// The dimensions that are stored, in row-major order.
  Dimensions varying = 0;
  uint32_t count = 1;

  /// Missing only while `affine` stands for it.
  Storage values;
  /// Taints. Missing if no lane has any.
  Storage taints;
  /// Missing if only `values` are legal.
  Shared<Ranges> ranges;
  /// Missing if no lane has one. A bitcast to integers keeps them, or packs them.
  Shared<Exprs> exprs;
  /// One Affine that gives every value.
  Storage affine;

  /// If not 0, the lanes are in an unspecified order, the same in all tiles with this number.
  uint32_t shuffle = 0;
  /// For pointers: the buffer that they all came from.
  uint32_t origin = anyBuffer;
  /// The site that made the poison in it, if there is any, or a number from `OnChipLog::blame`.
  uint32_t poisonSite = 0;
  /// If not 0, its lanes are unfinished until the unit for dots has come this far.
  uint32_t awaitedDot = 0;

  static Tile uninitialized(Scalar type, Dimensions varying, size_t count);
  static Tile uninitialized(Scalar type, const Shape &shape);
  /// A flat row of lanes, as bodies take them.
  static Tile row(Scalar type, size_t count) { return uninitialized(type, count > 1, count); }
  static Tile scalar(Scalar type, uint64_t bits);

  template <typename T>
  T *lanes() const {
    return values.as<T>();
  }
  int64_t integer(size_t lane) const {
    return type == Scalar::I64 ? lanes<int64_t>()[lane] : lanes<int32_t>()[lane];
  }
  double number(size_t lane) const {
    return type == Scalar::F64 ? lanes<double>()[lane] : lanes<float>()[lane];
  }
  /// The lane as memory holds it, zero-extended.
  uint64_t bits(size_t lane) const;
  void setBits(size_t lane, uint64_t bits);

  Interval interval(size_t lane) const {
    return ranges ? ranges->intervalAt(lane) : Interval::point(number(lane));
  }
  IntRange intRange(size_t lane) const {
    return ranges ? ranges->integers.as<IntRange>()[lane] : IntRange::point(integer(lane));
  }
  Legal legal(size_t lane) const {
    return isFloat(type) ? Legal(interval(lane)) : Legal(intRange(lane));
  }
  /// A float lane's interval, and what it was before rounding if it is a product.
  Interval unrounded(size_t lane) const;
  /// Nothing if a lane may be a NaN as well as a number, or has a loose range.
  std::optional<Bounds> bounds() const;

  bool mayHave(ExprKinds kinds) const { return exprs && (exprs->present & kinds); }
  ExprKind exprKindAt(size_t lane) const;
  /// `T` is Sum or PackedFloat.
  template <typename T>
  std::optional<T> exprAt(size_t lane) const;

  Taints taintsAt(size_t lane) const { return taints ? taints.as<Taints>()[lane] : 0; }
  /// The taints of all lanes together.
  Taints anyTaints() const;
  void setTaints(size_t lane, Taints value);
  void addTaints(size_t lane, Taints more) { setTaints(lane, taintsAt(lane) | more); }
  void addTaints(Taints more);
  /// Takes `gone` from every lane, and drops the plane if no taint is left.
  void removeTaints(Taints gone);
  /// Notes that the lanes are used: if they are unfinished, they become poison.
  void use();
  /// Takes over the blame for the poison in `source`, if there is any.
  void inheritPoisonSite(const Tile &source);

  /// Whether the values are all there is to know.
  bool isCertain() const { return !taints && !ranges && !shuffle; }
  bool isCertainAt(size_t lane) const {
    return !(taintsAt(lane) & taint::undetermined) && (!ranges || isPoint(legal(lane)));
  }

  /// Leaves the values and the taints.
  void dropRanges() {
    ranges = {};
    exprs = {};
  }

  // These three leave no ranges if they add nothing to the values, which must have been set.
  /// Sets each lane's range to `rule(lane)`, an Interval, an IntRange or a Legal.
  template <typename Rule>
  void setRanges(Rule rule);
  void setBounds(Bounds bounds);
  void setEnds(Ranges ends);

  /// Sets each lane's expression to `rule(lane)`, unless that is none.
  void setExprs(llvm::function_ref<Expr(size_t)> rule);
  /// Takes the expression of each lane that has one in `others`.
  void takeExprs(Exprs others);
  void dropExprs(ExprKinds gone);

private:
  void setIntervals(const Interval *intervals);
};

/// The row-major position in `shape` of a stored lane of `tile`.
size_t densePosition(const Tile &tile, const Shape &shape, size_t lane);

template <typename Rule>
void Tile::setRanges(Rule rule) {
  using Range = decltype(rule(size_t{0}));
  if constexpr (std::is_same_v<Range, Legal>) {
    if (isFloat(type))
      setRanges([&](size_t lane) { return std::get<Interval>(rule(lane)); });
    else
      setRanges([&](size_t lane) { return std::get<IntRange>(rule(lane)); });
  } else {
    TILECHECK_ASSERT((isFloat(type) == std::is_same_v<Range, Interval>));
    Storage plane(count * sizeof(Range));
    bool addsNothing = true;
    for (size_t lane = 0; lane < count; ++lane) {
      const Range &range = *new (plane.as<Range>() + lane) Range(rule(lane));
      if constexpr (std::is_same_v<Range, IntRange>)
        addsNothing = addsNothing && range.isPoint() && range.lo == integer(lane);
    }
    if constexpr (std::is_same_v<Range, Interval>)
      setIntervals(plane.as<Interval>());
    else
      ranges = addsNothing ? Shared<Ranges>() : Shared(Ranges{.integers = std::move(plane)});
  }
}

} // namespace tilecheck
