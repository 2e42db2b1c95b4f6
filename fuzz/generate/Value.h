// A value of the program that is being written: its type, and what is known of its lanes.
#pragma once

#include "support/Assert.h"
#include "support/Scalar.h"

#include <algorithm>
#include <string>
#include <vector>

namespace tilecheck::generate {

using Shape = std::vector<int64_t>;

struct Type {
  Scalar element = Scalar::I32;
  /// Empty for a scalar.
  Shape shape;
  bool isPointer = false;
  /// In TTGIR: the alias of a layout, and the dimensions that were sliced from it, first to last.
  std::string layout;
  std::vector<size_t> slices;
  /// If not empty, the type of a descriptor or a block pointer.
  std::string opaque;

  bool operator==(const Type &) const = default;

  size_t rank() const { return shape.size(); }
  bool isTile() const { return !shape.empty(); }
  bool isInteger() const { return !isFloat(element) && element != Scalar::I1; }
  int64_t lanes() const;
  std::string text() const;

  /// Numbers of another type, in the same shape and layout.
  Type of(Scalar other) const { return {other, shape, /*isPointer=*/false, layout, slices}; }
  Type pointersTo(Scalar other) const { return {other, shape, /*isPointer=*/true, layout, slices}; }
  Type shaped(Shape other) const { return {element, std::move(other), isPointer, layout, slices}; }
  /// This type's lanes in the shape and layout of `other`.
  Type like(const Type &other) const {
    return {element, other.shape, isPointer, other.layout, other.slices};
  }
  Type lane() const { return {element, {}, isPointer}; }
  /// What a reduction along `axis` gives.
  Type without(size_t axis) const;
};

/// For an index or a pointer's offset, the bounds hold in every launch. For other data they only
/// guide choices, and a run has the last word.
struct Facts {
  /// The `fraction` of a value that may have been rounded.
  static constexpr int rounded = 99;

  double low = 0;
  double high = 0;
  /// Each lane is a multiple of 2^-fraction.
  int fraction = 0;

  static Facts anything(Scalar type);
  double magnitude() const { return std::max(-low, high); }
  int64_t least() const { return static_cast<int64_t>(low); }
  int64_t most() const { return static_cast<int64_t>(high); }
  /// How many bits hold every lane exactly, apart from the sign.
  int bits() const;
};

inline Facts hull(const Facts &a, const Facts &b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), std::max(a.fraction, b.fraction)};
}

/// The bits of a number that `type` holds exactly, apart from the sign.
int exactBits(Scalar type);
int log2Of(int64_t powerOfTwo);

struct Value {
  size_t id = 0;
  Type type;
  /// For a pointer: in elements from the kernel's argument.
  Facts facts;
  /// For a pointer: the buffers that it may point into.
  std::vector<size_t> buffers;

  std::string name() const { return "%v" + std::to_string(id); }
};

using Values = std::vector<Value>;

/// `%v1, %v2`.
std::string namesOf(const Values &values);
std::string typesOf(const Values &values);
/// `%v1: i32, %v2: f32`.
std::string declarationsOf(const Values &values);
/// `1, 2, 3`.
std::string commaList(const Shape &numbers);

} // namespace tilecheck::generate
