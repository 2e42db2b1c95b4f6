#include "interp/mathlib/Samples.h"

namespace tilecheck {

static_assert(std::numeric_limits<long double>::digits >= 64, "f64 bounds need a wider type");

Interval roundedOutwards(const Interval &x, Scalar type) {
  auto isOfType = [&](double end) {
    return end == (type == Scalar::F32 ? static_cast<float>(end) : roundTo(end, type));
  };
  if (!x.hasNumbers() || (isOfType(x.lo) && isOfType(x.hi)))
    return x;
  return hull(rounded(x, type, Rounding::Down), rounded(x, type, Rounding::Up));
}

Interval withFlushedResult(const Interval &x) {
  constexpr double normal = std::numeric_limits<float>::min();
  return {x.lo > 0 && x.lo <= normal ? 0.0 : x.lo, x.hi < 0 && x.hi >= -normal ? -0.0 : x.hi,
          x.mayBeNaN};
}

llvm::SmallVector<double, 8> samplesOf(const Interval &x, llvm::ArrayRef<double> breaks) {
  static constexpr std::array bothZeros{-0.0, 0.0};
  llvm::SmallVector<double, 8> samples;
  if (x.hasNumbers())
    samples.push_back(x.lo);
  if (precedes(x.lo, x.hi)) {
    samples.push_back(x.hi);
    for (llvm::ArrayRef<double> list : {llvm::ArrayRef<double>(bothZeros), breaks})
      for (double value : list)
        if (precedes(x.lo, value) && precedes(value, x.hi))
          samples.push_back(value);
  }
  if (x.mayBeNaN)
    samples.append({std::copysign(NAN, 1.0), std::copysign(NAN, -1.0)});
  return samples;
}

Interval widenedBy(const Interval &x, double distance, Scalar type) {
  if (!x.hasNumbers())
    return x;
  if (std::isinf(distance))
    return {-infinity, infinity, x.mayBeNaN};
  Interval result = roundedOutwards({x.lo - distance, x.hi + distance, x.mayBeNaN}, type);
  if (result.mayBeZero())
    result.include(Interval{-0.0, 0.0});
  return result;
}

template <typename Wide>
Interval approximationsOf(Wide value, Scalar type, int ulps) {
  // Some hundred ulps of double, or some ten of long double: more than the host's libm is off by.
  constexpr Wide slack = std::is_same_v<Wide, double> ? 0x1p-44 : 0x1p-59;
  Wide magnitude = std::abs(value);
  if (type == Scalar::F32 && magnitude > 0x1p-120 && magnitude < 0x1p120) {
    // The usual case, far from zero and infinity, is worth doing on the bits.
    auto step = [](Wide end, int steps) -> double {
      return std::bit_cast<float>(std::bit_cast<int32_t>(static_cast<float>(end)) + steps);
    };
    int outwards = value < 0 ? -ulps : ulps;
    return {step(value - magnitude * slack, -outwards), step(value + magnitude * slack, outwards)};
  }
  if (std::isnan(value))
    return Interval::nan();
  if (magnitude / 2 > formatOf(type).max)
    return Interval::point(value < 0 ? -infinity : infinity);
  if (magnitude < 0x1p-20 && magnitude * 16 < ulpOf(0, type))
    return Interval::point(std::signbit(value) ? -0.0 : 0.0);
  Interval nearest{roundTo(static_cast<double>(value - magnitude * slack), type),
                   roundTo(static_cast<double>(value + magnitude * slack), type)};
  return widenedByUlps(nearest, type, ulps);
}

template Interval approximationsOf(double, Scalar, int);
template Interval approximationsOf(long double, Scalar, int);

} // namespace tilecheck
