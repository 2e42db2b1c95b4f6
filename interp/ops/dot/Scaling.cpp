#include "interp/ops/dot/Scaling.h"

#include "interp/range/Arithmetic.h"
#include "interp/range/IntRules.h"

namespace tilecheck {
namespace {

/// A number that a lane stands for, and the others that it may stand for.
struct Number {
  double value;
  Interval range;
};

/// `decode` of an integer lane's bits.
template <typename Decode>
Number decodeLane(const Tile &tile, size_t lane, Decode decode) {
  IntRange bits = tile.intRange(lane);
  Number number{decode(tile.bits(lane)), {}};
  if (bits.span() > smallSpan)
    number.range = Interval::anything();
  else
    forEachValue(bits, [&](int64_t each) {
      number.range.include(decode(zeroExtend(each, bitWidth(tile.type))));
    });
  return number;
}

Number elementAt(const ScaledFactor &factor, size_t lane, unsigned nibble) {
  if (isFloat(factor.data.type))
    return {factor.data.number(lane), factor.data.interval(lane)};
  Scalar format = factor.layout.format;
  return decodeLane(factor.data, lane, [&](uint64_t bits) {
    return decodeFloat(format == Scalar::F4E2M1 ? bits >> 4 * nibble & 15 : bits, format);
  });
}

/// A byte e stands for 2^(e - 127), and 255 for NaN.
Number scaleAt(const Tile &scales, size_t lane, bool fastMath) {
  // Blackwell's tensor cores ignore the sign of such a scale, and a dot in software does not.
  if (scales.type == Scalar::F8E4M3FN)
    return {scales.number(lane), hull(scales.interval(lane), absolute(scales.interval(lane)))};
  if (isFloat(scales.type))
    return {scales.number(lane), scales.interval(lane)};
  Number scale = decodeLane(scales, lane, [](uint64_t exponent) {
    return exponent == 255 ? std::nan("") : std::ldexp(1.0, static_cast<int>(exponent) - 127);
  });
  if (fastMath && scale.range.mayBeNaN)
    scale.range = Interval::anything();
  return scale;
}

Interval boundScaled(const Interval &element, const Interval &scale, Scalar emulatedIn) {
  // Emulation shifts the byte into an exponent field, which makes 2^-127 a zero.
  Interval narrowScale = rounded(withFlushed(scale, Scalar::F32), emulatedIn);
  return hull(multiply(element, scale, Scalar::F32), multiply(element, narrowScale, emulatedIn));
}

} // namespace

std::pair<Tile, Shape> applyScales(const ScaledFactor &factor, bool fastMath,
                                   std::optional<Scalar> emulatedIn) {
  Shape shape = factor.shape;
  size_t last = shape.size() - 1;
  size_t storedColumns = shape[last];
  bool isPacked = factor.layout.format == Scalar::F4E2M1;
  bool packsColumns = isPacked && factor.layout.isPackedAlongK == factor.isLeft;
  bool packsRows = isPacked && !packsColumns;
  shape[last] <<= packsColumns;
  shape[last - 1] <<= packsRows;
  size_t rows = shape[last - 1];
  size_t columns = shape[last];
  size_t lines = factor.isLeft ? rows : columns;
  size_t length = factor.isLeft ? columns : rows;

  Tile tile = Tile::uninitialized(Scalar::F32, shape);
  std::vector<Interval> ranges(emulatedIn ? tile.count : 0);
  tile.inheritPoisonSite(factor.data);
  if (factor.scales)
    tile.inheritPoisonSite(*factor.scales);
  for (size_t lane = 0; lane < tile.count; ++lane) {
    size_t row = lane / columns;
    size_t column = lane % columns;
    size_t source = (row >> packsRows) * storedColumns + (column >> packsColumns);
    Number number = elementAt(factor, source, (packsRows ? row : column) & 1);
    tile.addTaints(lane, factor.data.taintsAt(source));
    if (factor.scales) {
      size_t groups = factor.scales->count / (tile.count / length);
      size_t line = factor.isLeft ? row : row / rows * lines + column;
      size_t k = factor.isLeft ? column : row % rows;
      size_t index = line * groups + k * groups / length;
      Number scale = scaleAt(*factor.scales, index, fastMath);
      number.value *= scale.value;
      if (emulatedIn)
        number.range = boundScaled(number.range, scale.range, *emulatedIn);
      tile.addTaints(lane, factor.scales->taintsAt(index));
    }
    tile.lanes<float>()[lane] = static_cast<float>(number.value);
    if (emulatedIn)
      ranges[lane] = hull(number.range, rounded(number.range, *emulatedIn));
  }
  if (emulatedIn)
    tile.setRanges([&](size_t lane) { return ranges[lane]; });
  return {std::move(tile), std::move(shape)};
}

} // namespace tilecheck
