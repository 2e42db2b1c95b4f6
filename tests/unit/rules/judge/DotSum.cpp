#include "tests/unit/rules/judge/DotSum.h"

#include "tests/unit/rules/judge/Arithmetic.h"

namespace judge {
namespace {

/// What the unit can lose when no partial sum is larger than `reach`.
double roundingError(const DotSum &sum, double reach, double accumulator, Scalar type) {
  if (sum.unit == DotUnit::Scalar)
    return (sum.count + 1) * 0.5 * ulpOf(reach, type) +
           (sum.positive + sum.negative) * 0.5 * ulpOf(1, type);
  // A tensor core may flush what is subnormal in f32.
  double error = (sum.count + 2) * (ulpOf(reach, Scalar::F32) + 0x1p-126);
  if (sum.unit == DotUnit::Float8Core)
    error += std::ceil(double(sum.length) / sum.block) * float8BlockError(sum.block) *
             std::max(accumulator, leastNormal(type));
  // A 16-bit accumulator is rounded once for each instruction, which takes 8 products or more.
  if (bitWidth(type) < 32)
    error += std::ceil(sum.length / 8.0) * 0.5 * ulpOf(reach, type);
  return error;
}

} // namespace

Interval DotSum::accumulate(const Interval &accumulator, Scalar type) const {
  const FloatFormat &format = formatOf(type);
  Interval start = finitePart(accumulator, type);
  Interval result{.mayBeNaN = accumulator.mayBeNaN};
  for (double end : {accumulator.lo, accumulator.hi})
    if (accumulator.hasNumbers() && std::isinf(end))
      result.include(end);

  double reach = std::max(positive + std::max(0.0, start.hi), negative + std::max(0.0, -start.lo));
  if (!(reach <= format.max))
    return Interval::anything();
  if (!start.hasNumbers())
    return result;

  int lowestBit = std::min(quantum, quantumOf(start));
  int keptBits = unit >= DotUnit::Float8Core ? std::min(13, format.precision) : format.precision;
  bool isExact = lowestBit >= format.minExponent && reach < std::ldexp(1.0, lowestBit + keptBits);
  double error = 0;
  if (!isExact) {
    // Earlier errors can lift a partial sum into the next binade.
    for (int round = 0; round < 2; ++round)
      error = extraError + roundingError(*this, reach + error, start.magnitude(), type);
    if (reach + error > format.max)
      return Interval::anything();
  }
  // Adding +0 makes a total of zero positive, as it is unless every addend is -0.
  result.include(rounded({lo + start.lo - error + 0.0, hi + start.hi + error + 0.0}, type));
  if (result.mayBeZero() && start.contains(-0.0))
    result.include(-0.0);
  return result;
}

} // namespace judge
