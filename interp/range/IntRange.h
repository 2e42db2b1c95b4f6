// The integer values that a lane may legally have.
#pragma once

#include "support/Scalar.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tilecheck {

/// The numbers from `lo` to `hi` that differ from `bits` only in the bits of `unknown`. All four
/// are sign-extended from the lane's width, so a true i1 is -1. Bounds follow arithmetic well, and
/// known bits follow packing and masking.
struct IntRange {
  int64_t lo = 0;
  int64_t hi = 0;
  uint64_t bits = 0; ///< Zero wherever `unknown` is set.
  uint64_t unknown = 0;

  static IntRange point(int64_t value) { return {value, value, static_cast<uint64_t>(value), 0}; }
  static IntRange between(int64_t lo, int64_t hi) {
    auto differing = static_cast<uint64_t>(lo ^ hi);
    uint64_t unknown = differing ? ~uint64_t{0} >> std::countl_zero(differing) : 0;
    return {lo, hi, static_cast<uint64_t>(lo) & ~unknown, unknown};
  }
  static IntRange anything(unsigned width) {
    int64_t lowest = signExtend(uint64_t{1} << (width - 1), width);
    return between(lowest, ~lowest);
  }

  bool isPoint() const { return lo == hi; }
  /// How far `hi` lies from `lo`.
  uint64_t span() const { return static_cast<uint64_t>(hi) - static_cast<uint64_t>(lo); }
  bool contains(int64_t value) const {
    return lo <= value && value <= hi && (static_cast<uint64_t>(value) & ~unknown) == bits;
  }

  bool operator==(const IntRange &) const = default;
};

inline IntRange hull(const IntRange &a, const IntRange &b) {
  uint64_t unknown = a.unknown | b.unknown | (a.bits ^ b.bits);
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi), a.bits & ~unknown, unknown};
}

} // namespace tilecheck
