// Building blocks for the range rules of integer ops.
#pragma once

#include "interp/range/IntRange.h"

#include <optional>

namespace tilecheck {

__extension__ using Int128 = __int128;

inline bool fitsIn(Int128 value, unsigned width) {
  return value == signExtend(static_cast<uint64_t>(value), width);
}

/// The exact results from `lo` to `hi`, wrapped to `width` bits.
IntRange wrapped(Int128 lo, Int128 hi, unsigned width);

/// The numbers of `width` bits that equal `bits` outside `unknown`.
IntRange withKnownBits(uint64_t bits, uint64_t unknown, unsigned width);

/// The numbers of `pattern` from `lo` to `hi`, both of which are in it.
inline IntRange narrowed(const IntRange &pattern, int64_t lo, int64_t hi) {
  return {lo, hi, pattern.bits, pattern.unknown};
}

/// The numbers of `pattern` among the exact results from `lo` to `hi`, which wrap to two of them.
IntRange withEnds(const IntRange &pattern, Int128 lo, Int128 hi, unsigned width);

IntRange truncated(const IntRange &x, unsigned width);
/// `x`, of fewer than 64 bits, read as unsigned.
IntRange zeroExtended(const IntRange &x, unsigned width);

/// An i1 that may be true, false or either.
inline IntRange truthRange(bool mayBeTrue, bool mayBeFalse) {
  return IntRange::between(mayBeTrue ? -1 : 0, mayBeFalse ? 0 : -1);
}

/// Ranges up to this span are tried value by value.
inline constexpr uint64_t smallSpan = 7;

/// Calls `visit` with each number of `x`, whose span must be small.
template <typename Visit>
void forEachValue(const IntRange &x, Visit visit) {
  for (uint64_t step = 0; step <= x.span(); ++step)
    if (int64_t value = x.lo + static_cast<int64_t>(step); x.contains(value))
      visit(value);
}

} // namespace tilecheck
