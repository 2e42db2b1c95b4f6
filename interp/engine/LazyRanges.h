// The ranges and expressions of a float tile in a form that vector loops can use.
#pragma once

#include "interp/engine/Frame.h"

#include <array>

namespace tilecheck {

/// The lowest and the highest legal number of each lane, as floats. A NaN stands for itself alone.
struct Bounds {
  Storage low, high;

  const float *lo() const { return low.as<float>(); }
  const float *hi() const { return high.as<float>(); }
  /// Whether they are known to be the same without looking.
  bool arePoints() const { return lo() == hi(); }

  static Bounds blank(size_t count) {
    return {Storage(count * sizeof(float)), Storage(count * sizeof(float))};
  }
};

/// Stands for the planes `ranges` and `exprs`. Only fast paths see it: the frame materializes the
/// planes before it gives the tile to anything else.
struct LazyRanges {
  Bounds bounds;
  /// Null if no lane has an Expr. Otherwise its plain handler computes them from `operands`.
  const Instruction *producer = nullptr;
  llvm::SmallVector<Tile, 2> operands;
  /// The length of the chain of producers that materializing has to run again.
  unsigned depth = 0;
  /// If the Expr of every lane is just the product of these, which are finite.
  std::optional<std::array<Bounds, 2>> factors;
};

/// Whether fast paths can work on the ranges of this type.
constexpr bool canBeLazy(Scalar type) {
  return type == Scalar::F32 || type == Scalar::F16 || type == Scalar::BF16;
}

inline bool mayHaveExprs(const Tile &tile) {
  return tile.exprs || (tile.lazy && tile.lazy->producer);
}

/// The stored lanes of a result, and how those of an operand are brought into line with them.
struct LaneSpace {
  const Shape &shape;
  Dimensions varying;
  size_t count;

  static LaneSpace of(const Tile &tile, const Shape &shape) {
    return {shape, tile.varying, tile.count};
  }
  static LaneSpace dense(const Shape &shape) {
    return {shape, allDimensions(shape), laneCount(shape)};
  }

  /// `lanes` holds four bytes for each stored lane of `owner`.
  Storage spread(const Storage &lanes, const Tile &owner) const;
  Bounds spread(const Bounds &bounds, const Tile &owner) const;
  /// Nothing if the order of its lanes is open, or a lane may be a NaN as well as a number.
  std::optional<Bounds> boundsOf(const Tile &tile) const;
};

/// The values and taints of the instruction's results, as if no operand had ranges or Exprs.
std::optional<llvm::SmallVector<Tile, 3>> valuesOf(Frame &frame, const Instruction &instruction);

/// Sets the first result to `values` with `lazy`, and keeps the operands if that has a producer.
/// False if that would make too long a chain.
bool setLazy(Frame &frame, const Instruction &instruction, Tile values, LazyRanges lazy);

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

/// `Tile::unrounded` for every lane of `tile`, in `space`. False if some lane is not finite, or
/// has an Expr that is not known.
bool findUnrounded(const Tile &tile, const LaneSpace &space, double *lo, double *hi);

} // namespace tilecheck
