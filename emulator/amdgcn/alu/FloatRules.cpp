#include "emulator/amdgcn/alu/FloatRules.h"

#include "llvm/ADT/APFloat.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::APFloat;
using llvm::APInt;

/// The hardware has so many bits of 2/pi.
constexpr unsigned fractionBits = 1201;

/// By Machin's formula, in fixed point.
APInt computeTwoOverPi() {
  constexpr unsigned guardBits = 64, point = fractionBits + guardBits, width = 2 * point + 8;
  auto arctangentOfInverse = [](uint64_t n) {
    APInt sum(width, 0), power = APInt::getOneBitSet(width, point).udiv(n);
    for (uint64_t odd = 1; !power.isZero(); odd += 2, power = power.udiv(n * n))
      sum += odd % 4 == 1 ? power.udiv(odd) : -power.udiv(odd);
    return sum;
  };
  APInt halfPi = 8 * arctangentOfInverse(5) - 2 * arctangentOfInverse(239);
  return APInt::getOneBitSet(width, point + fractionBits).udiv(halfPi).trunc(fractionBits);
}

/// Exact at each quarter.
float sineOfTurns(double turns) {
  double near = std::remainder(turns, 1);
  if (std::abs(near) > 0.25)
    near = std::copysign(0.5, near) - near;
  return std::sin(2 * std::numbers::pi * (turns == 0 ? turns : near + 0.0));
}

} // namespace

double finishWideDivision(double a, double b, double quotient, U32 isScaled) {
  if (isScaled == 0)
    return std::fma(a, b, quotient);
  bool isInexact = false;
  auto widened = [&](double value) {
    APFloat wide(value);
    wide.convert(APFloat::IEEEquad(), APFloat::rmNearestTiesToEven, &isInexact);
    return wide;
  };
  double factor = std::abs(quotient) >= 2 ? divisionScale<double> : 1 / divisionScale<double>;
  APFloat result = widened(a) * widened(b);
  if (result.add(widened(quotient), APFloat::rmTowardZero) == APFloat::opInexact)
    result = APFloat(APFloat::IEEEquad(), result.bitcastToAPInt() | 1);
  result = result * widened(factor);
  result.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &isInexact);
  return result.convertToDouble();
}

float estimateSine(float turns) { return sineOfTurns(turns); }
float estimateCosine(float turns) { return sineOfTurns(0.25 - std::abs(std::remainder(turns, 1))); }

double segmentOfTwoOverPi(double value, U32 segment) {
  static const APInt bits = computeTwoOverPi();
  constexpr int digits = Limits<double>::digits, firstLarge = 1077, firstHuge = 1968;
  I32 exponent = exponentOf(value);
  unsigned shift = segment % 32 * digits + std::max(exponent - firstLarge, 0);
  uint64_t taken =
      bits.shl(std::min(shift, fractionBits)).extractBitsAsZExtValue(digits, fractionBits - digits);
  return std::ldexp(taken, (exponent >= firstHuge ? 128 : 0) - digits - static_cast<int>(shift));
}

} // namespace tilecheck::emulator::amdgcn
