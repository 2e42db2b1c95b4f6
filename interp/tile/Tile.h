// The value in a register: one legal result for each lane, and what else may be legal there.
#pragma once

#include "interp/plan/Plan.h"
#include "interp/range/Arithmetic.h"
#include "interp/range/DotSum.h"
#include "interp/range/Doubt.h"
#include "interp/range/Legal.h"
#include "interp/tile/Storage.h"

#include <cassert>
#include <memory>
#include <variant>

namespace tilecheck {

struct Folded;

/// How a float lane was made, where a later addition may be merged with that work.
using Terms = std::variant<std::monostate, Product, NarrowableSum, Sum, DotSum>;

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
  /// Doubts. Missing if no lane has any.
  Storage doubts;
  /// Interval or IntRange. Missing if only `values` are legal.
  Storage ranges;
  /// Terms. Missing if no lane has any. The bits of a float keep them.
  Storage terms;
  /// One Affine that gives every value.
  Storage affine;
  /// Stands for `ranges` and `terms` between fast paths.
  std::shared_ptr<const Folded> folded;

  /// If not 0, the lanes are in an unspecified order, the same in all tiles with this number.
  uint32_t shuffle = 0;
  /// For pointers: the buffer that they all came from.
  uint32_t origin = anyBuffer;
  /// The site that made the poison in it, if there is any, or a number from `Machine::blame`.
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
    return ranges ? ranges.as<Interval>()[lane] : Interval::point(number(lane));
  }
  IntRange intRange(size_t lane) const {
    return ranges ? ranges.as<IntRange>()[lane] : IntRange::point(integer(lane));
  }
  Legal legal(size_t lane) const {
    return isFloat(type) ? Legal(interval(lane)) : Legal(intRange(lane));
  }
  /// A float lane's interval, and what it was before rounding if it is a product.
  Interval unrounded(size_t lane) const;

  template <typename T>
  const T *termsAt(size_t lane) const {
    return terms ? std::get_if<T>(terms.as<Terms>() + lane) : nullptr;
  }

  Doubts doubtsAt(size_t lane) const { return doubts ? doubts.as<Doubts>()[lane] : 0; }
  /// The doubts of all lanes together.
  Doubts anyDoubts() const;
  void setDoubts(size_t lane, Doubts value);
  void addDoubts(size_t lane, Doubts more) { setDoubts(lane, doubtsAt(lane) | more); }
  void addDoubts(Doubts more);
  /// Takes `gone` from every lane, and drops the plane if no doubt is left.
  void removeDoubts(Doubts gone);
  /// Notes that the lanes are used: if they are unfinished, they become poison.
  void use();
  /// Takes over the blame for the poison in `source`, if there is any.
  void inheritPoisonSite(const Tile &source);

  /// Whether the values are all there is to know.
  bool isCertain() const { return !doubts && !ranges && !shuffle && !folded; }
  bool isCertainAt(size_t lane) const {
    return !(doubtsAt(lane) & doubt::undetermined) && (!ranges || isPoint(legal(lane)));
  }

  /// Sets each lane's range to `rule(lane)`, an Interval, an IntRange or a Legal.
  template <typename Rule>
  void setRanges(Rule rule);
  /// Sets each lane's terms to `rule(lane)`.
  template <typename Rule>
  void setTerms(Rule rule) {
    Storage plane(count * sizeof(Terms));
    for (size_t lane = 0; lane < count; ++lane)
      new (plane.as<Terms>() + lane) Terms(rule(lane));
    terms = std::move(plane);
  }
};

template <typename Rule>
void Tile::setRanges(Rule rule) {
  using Range = decltype(rule(size_t{0}));
  if constexpr (std::is_same_v<Range, Legal>) {
    if (isFloat(type))
      setRanges([&](size_t lane) { return std::get<Interval>(rule(lane)); });
    else
      setRanges([&](size_t lane) { return std::get<IntRange>(rule(lane)); });
  } else {
    assert((isFloat(type) == std::is_same_v<Range, Interval>));
    Storage plane(count * sizeof(Range));
    bool addsNothing = true;
    for (size_t lane = 0; lane < count; ++lane) {
      const Range &range = *new (plane.as<Range>() + lane) Range(rule(lane));
      if constexpr (std::is_same_v<Range, Interval>)
        addsNothing = addsNothing && range.isPoint() && range.contains(number(lane));
      else
        addsNothing = addsNothing && range.isPoint() && range.lo == integer(lane);
    }
    ranges = addsNothing ? Storage() : std::move(plane);
  }
}

} // namespace tilecheck
