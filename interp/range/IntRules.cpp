#include "interp/range/IntRules.h"

namespace tilecheck {

IntRange withKnownBits(uint64_t bits, uint64_t unknown, unsigned width) {
  unknown = signExtend(unknown, width);
  bits = signExtend(bits, width) & ~unknown;
  uint64_t unknownSign = unknown & ~uint64_t{0} << (width - 1);
  return {static_cast<int64_t>(bits | unknownSign),
          static_cast<int64_t>(bits | (unknown & ~unknownSign)), bits, unknown};
}

IntRange withEnds(const IntRange &pattern, Int128 lo, Int128 hi, unsigned width) {
  int64_t low = signExtend(static_cast<uint64_t>(lo), width);
  int64_t high = signExtend(static_cast<uint64_t>(hi), width);
  return Int128{high} - hi == Int128{low} - lo ? narrowed(pattern, low, high) : pattern;
}

IntRange wrapped(Int128 lo, Int128 hi, unsigned width) {
  IntRange ends = withEnds(IntRange::anything(width), lo, hi, width);
  return IntRange::between(ends.lo, ends.hi);
}

IntRange truncated(const IntRange &x, unsigned width) {
  return withEnds(withKnownBits(x.bits, x.unknown, width), x.lo, x.hi, width);
}

IntRange zeroExtended(const IntRange &x, unsigned width) {
  IntRange pattern = withKnownBits(zeroExtend(x.bits, width), zeroExtend(x.unknown, width), 64);
  if (x.lo < 0 && x.hi >= 0)
    return pattern;
  return narrowed(pattern, static_cast<int64_t>(zeroExtend(x.lo, width)),
                  static_cast<int64_t>(zeroExtend(x.hi, width)));
}

} // namespace tilecheck
