#include "interp/range/Legal.h"

namespace tilecheck {

Legal legalPoint(uint64_t bits, Scalar type) {
  if (isFloat(type))
    return Interval::point(decodeFloat(zeroExtend(bits, bitWidth(type)), type));
  return IntRange::point(signExtend(bits, bitWidth(type)));
}

Legal legalAnything(Scalar type) {
  return isFloat(type) ? Legal(Interval::anything()) : IntRange::anything(bitWidth(type));
}

bool isPoint(const Legal &legal) {
  return std::visit([](const auto &range) { return range.isPoint(); }, legal);
}

Legal hull(const Legal &a, const Legal &b) {
  if (const auto *interval = std::get_if<Interval>(&a))
    return hull(*interval, std::get<Interval>(b));
  return hull(std::get<IntRange>(a), std::get<IntRange>(b));
}

IntRange bitsOf(const Interval &x, Scalar type) {
  unsigned width = bitWidth(type);
  const FloatFormat &format = formatOf(type);
  if (x.mayBeNaN || !x.hasNumbers() || (x.magnitude() > format.max && !format.hasInfinity))
    return IntRange::anything(width);
  auto bits = [&](double value) {
    return signExtend(encodeFloat(roundTo(value, type), type), width);
  };
  int64_t lo = bits(x.lo);
  int64_t hi = bits(x.hi);
  // Negative floats count down as their patterns count up, starting from the lowest integer.
  if (lo < 0 && hi >= 0)
    return IntRange::between(IntRange::anything(width).lo, hi);
  return IntRange::between(std::min(lo, hi), std::max(lo, hi));
}

Interval floatsOf(const IntRange &x, Scalar type) {
  auto decode = [&](int64_t bits) { return decodeFloat(zeroExtend(bits, bitWidth(type)), type); };
  Interval result = Interval::point(decode(x.lo));
  result.include(decode(x.hi));
  if (!x.isPoint() && (result.mayBeNaN || (x.lo < 0 && x.hi >= 0)))
    return Interval::anything();
  return result;
}

Legal bitcast(const Legal &legal, Scalar from, Scalar to) {
  if (from == to)
    return legal;
  IntRange bits =
      isFloat(from) ? bitsOf(std::get<Interval>(legal), from) : std::get<IntRange>(legal);
  return isFloat(to) ? Legal(floatsOf(bits, to)) : bits;
}

} // namespace tilecheck
