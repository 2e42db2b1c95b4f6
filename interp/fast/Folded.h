// The ranges and terms of a float tile in a form that vector loops can use.
#pragma once

#include "interp/engine/Frame.h"

#include <array>

namespace tilecheck {

/// The lowest and the highest legal number of each lane, as floats. A NaN stands for itself alone.
struct Ends {
  Storage low, high;

  const float *lo() const { return low.as<float>(); }
  const float *hi() const { return high.as<float>(); }
  /// Whether they are known to be the same without looking.
  bool arePoints() const { return lo() == hi(); }

  static Ends blank(size_t count) {
    return {Storage(count * sizeof(float)), Storage(count * sizeof(float))};
  }
};

/// Stands for the planes `ranges` and `terms`. Only fast paths see it: the frame unfolds a tile
/// before it gives it to anything else.
struct Folded {
  Ends ends;
  /// Null if no lane has terms. Otherwise its handler gives them, from `operands`.
  const Instruction *maker = nullptr;
  llvm::SmallVector<Tile, 2> operands;
  /// How many makers that takes, one after the other.
  unsigned depth = 0;
  /// If the terms of every lane are just the product of these, which are finite.
  std::optional<std::array<Ends, 2>> factors;
};

/// Whether fast paths can work on the ranges of this type.
constexpr bool isFoldable(Scalar type) {
  return type == Scalar::F32 || type == Scalar::F16 || type == Scalar::BF16;
}

inline bool mayHaveTerms(const Tile &tile) {
  return tile.terms || (tile.folded && tile.folded->maker);
}

/// The stored lanes of a result, and how those of an operand are brought into line with them.
struct Layout {
  const Shape &shape;
  Dimensions varying;
  size_t count;

  static Layout of(const Tile &tile, const Shape &shape) {
    return {shape, tile.varying, tile.count};
  }
  static Layout dense(const Shape &shape) {
    return {shape, allDimensions(shape), laneCount(shape)};
  }

  /// `lanes` holds four bytes for each stored lane of `owner`.
  Storage spread(const Storage &lanes, const Tile &owner) const;
  Ends spread(const Ends &ends, const Tile &owner) const;
  /// Nothing if the order of its lanes is open, or a lane may be a NaN as well as a number.
  std::optional<Ends> endsOf(const Tile &tile) const;
};

/// The values and doubts of the instruction's results, as if no operand had ranges or terms.
std::optional<llvm::SmallVector<Tile, 3>> valuesOf(Frame &frame, const Instruction &instruction);

/// Sets the first result to `values` with `folded`, and keeps the operands if that has a maker.
/// False if that would make too long a chain.
bool setFolded(Frame &frame, const Instruction &instruction, Tile values, Folded folded);

/// With -0 before +0. Neither may be NaN.
template <typename T>
T lower(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  return std::bit_cast<T>(std::bit_cast<Bits>(a < b ? a : b) | std::bit_cast<Bits>(b < a ? b : a));
}
template <typename T>
T higher(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  return std::bit_cast<T>(std::bit_cast<Bits>(a > b ? a : b) & std::bit_cast<Bits>(b > a ? b : a));
}
template <typename T>
bool isFinite(T x) {
  return std::abs(x) <= std::numeric_limits<T>::max();
}
inline bool areIdentical(float a, float b) {
  return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b);
}

/// The interval of the exact product of two finite intervals of floats.
inline std::pair<double, double> exactProduct(double aLo, double aHi, double bLo, double bHi) {
  double w = aLo * bLo, x = aLo * bHi, y = aHi * bLo, z = aHi * bHi;
  return {lower(lower(w, x), lower(y, z)), higher(higher(w, x), higher(y, z))};
}

/// `Tile::unrounded` for every lane of `tile`, in `layout`. False if some lane is not finite, or
/// has terms that are not known.
bool findUnrounded(const Tile &tile, const Layout &layout, double *lo, double *hi);

} // namespace tilecheck
