// The float instructions whose rules take more than a line.
#pragma once

#include "emulator/amdgcn/Floats.h"
#include "emulator/amdgcn/alu/Opcodes.h"

#include <numbers>

namespace tilecheck::emulator::amdgcn {

template <typename Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, U32, U64>;
template <typename Float>
using Limits = std::numeric_limits<Float>;

template <typename Float>
BitsOf<Float> bitsOf(Float value) {
  return std::bit_cast<BitsOf<Float>>(value);
}

/// As it is stored, with its bias.
template <typename Float>
I32 exponentOf(Float value) {
  return bitsOf(std::abs(value)) >> (Limits<Float>::digits - 1);
}

inline double powerOfTwo(I32 exponent) {
  return std::bit_cast<double>(static_cast<U64>(exponent + 1023) << 52);
}

template <typename Float>
bool signals(Float value) {
  return std::isnan(value) & ((bitsOf(value) >> (Limits<Float>::digits - 2) & 1) == 0);
}

/// Minus zero is below zero. With `propagates` any NaN wins, and otherwise only a signalling one.
template <typename Float, bool isMax, bool propagates = false>
Float extreme(Float a, Float b) {
  auto ofEqual = std::bit_cast<Float>(isMax ? bitsOf(a) & bitsOf(b) : bitsOf(a) | bitsOf(b));
  Float number = a == b ? ofEqual : ((isMax ? a > b : a < b) | std::isnan(b)) ? a : b;
  return (propagates ? std::isunordered(a, b) : signals(a) | signals(b)) ? a + b : number;
}

template <bool isMax, bool propagates = false>
float extremeOfThree(float a, float b, float c) {
  return extreme<float, isMax, propagates>(extreme<float, isMax, propagates>(a, b), c);
}

inline float medianOfThree(float a, float b, float c) {
  float top = extremeOfThree<true>(a, b, c);
  float middle = extreme<float, true>(top == a ? b : a, (top == a) | (top == b) ? c : b);
  return std::isunordered(a, b) | std::isnan(c) ? extremeOfThree<false>(a, b, c) : middle;
}

/// An f32 that rounds to a narrower format as `value` itself would.
inline float roundedToOdd(double value) {
  auto near = static_cast<float>(value);
  U32 bits = bitsOf(near) - (std::abs(near) > std::abs(value));
  return std::bit_cast<float>(bits | (std::abs(near - value) > 0));
}

/// It saturates, and gives zero for a NaN.
template <typename Integer, typename Float>
U32 toInteger(Float value) {
  double inRange = std::clamp<double>(std::isnan(value) ? 0 : value, Limits<Integer>::min(),
                                      Limits<Integer>::max());
  return static_cast<std::conditional_t<std::is_same_v<Integer, U32>, U32, I32>>(inRange);
}

template <typename Float, int digits = Limits<Float>::digits>
Float fractionOf(Float value) {
  return std::min(value - std::floor(value), 1 - Float{1} / (U64{1} << digits));
}

/// As `std::frexp`, with zero for an infinity and a NaN.
inline I32 binadeOf(float value) {
  return (value != 0) & (std::abs(value) < INFINITY) ? exponentOf<double>(value) - 1022 : 0;
}
inline I32 binadeOf(double value) {
  return value != 0 && std::isfinite(value) ? std::ilogb(value) + 1 : 0;
}

inline float scaled(float value, I32 exponent) {
  return value * powerOfTwo(std::clamp(exponent, -400, 400));
}

/// Each factor is flushed below `smallest`, and the sum is rounded once.
template <int smallestExponent>
float dotOfPairs(float a0, float a1, float b0, float b1, float c) {
  auto wide = [](float factor) { return flushed<double>(factor, powerOfTwo(smallestExponent)); };
  return flushed<float>(wide(a0) * wide(b0) + wide(a1) * wide(b1) + flushed(c));
}

// The steps of a precise division. The manual's pseudocode for the first two does not give the
// quotient near the ends of the range. These thresholds are those of AMD's emulator, rocjitsu,
// whose authors have measured them.

template <typename Float>
inline constexpr Float divisionScale = sizeof(Float) == 4 ? 0x1p64 : 0x1p128;

/// Scales the numerator or the denominator, so that no step of the division leaves the normal
/// range. The flag says that the quotient has been scaled too.
template <typename Float>
Flagged<Float> scaleForDivision(Float value, Float denominator, Float numerator) {
  constexpr I32 far = Limits<Float>::max_exponent / 4 * 3;
  constexpr I32 tiny = Limits<Float>::digits;
  constexpr Float up = divisionScale<Float>;
  I32 below = exponentOf(denominator), above = exponentOf(numerator);
  bool isDenominator = bitsOf(value) == bitsOf(denominator);
  bool isHuge = above - below >= far, isSmall = below - above >= far;
  bool hasLargeDenominator = below >= 2 * Limits<Float>::max_exponent - 3;
  Float factor = (below == 0) | (above <= tiny) ? up : 1;
  factor = hasLargeDenominator ? 1 / up : factor;
  factor = isHuge ? (isDenominator ? up : 1) : factor;
  factor = isSmall ? (isDenominator ? 1 : up) * (hasLargeDenominator ? 1 / up : 1) : factor;
  return {(denominator == 0) | (numerator == 0) ? -Limits<Float>::quiet_NaN() : value * factor,
          static_cast<U32>(isHuge | isSmall)};
}

/// The last step, which takes the scale out before it rounds. Its sum can come closer to a tie than
/// an f64 shows, so that is rounded to odd.
inline float finishDivision(float a, float b, float quotient, U32 isScaled) {
  double factor = std::abs(quotient) >= 2 ? divisionScale<float> : 1 / divisionScale<float>;
  double product = double{a} * b, sum = product + quotient, part = sum - product;
  double error = (product - (sum - part)) + (quotient - part);
  U64 odd = (bitsOf(sum) - (error * sum < 0)) | (std::abs(error) > 0);
  float unscaled = std::bit_cast<double>(odd) * factor;
  return isScaled != 0 ? unscaled : std::fma(a, b, quotient);
}
double finishWideDivision(double a, double b, double quotient, U32 isScaled);

template <typename Float>
Float fixUpDivision(Float quotient, Float denominator, Float numerator) {
  constexpr Float infinity = Limits<Float>::infinity();
  Float below = std::abs(denominator), above = std::abs(numerator);
  bool vanishes = exponentOf(below) - exponentOf(above) >
                  Limits<Float>::max_exponent + Limits<Float>::digits - 2;
  Float size = vanishes ? 0 : std::isnan(quotient) ? infinity : std::abs(quotient);
  bool isOrdinary = (below > 0) & (below < infinity) & (above > 0) & (above < infinity);
  Float sign = std::copysign(Float{1}, denominator) * std::copysign(Float{1}, numerator);
  return isOrdinary ? size * sign : numerator / denominator;
}

// The approximate instructions flush subnormal f32 numbers, whatever the mode. The manual gives
// only the size of their errors.

inline float estimateExp2(float value) {
  double limited = std::clamp<double>(value, -160, 160), whole = std::floor(limited + 0.5);
  double rest = (limited - whole) * std::numbers::ln2, sum = 1;
#pragma GCC unroll 10
  for (int power = 10; power > 0; --power)
    sum = 1 + sum * rest * (1.0 / power);
  return flushed<float>(sum * powerOfTwo(std::isnan(value) ? 0 : static_cast<I32>(whole)));
}

inline float estimateLog2(float value) {
  value = flushed(value);
  I32 whole = exponentOf(value * std::numbers::sqrt2) - 1023;
  double near = value * powerOfTwo(-std::clamp(whole, -200, 200));
  double ratio = (near - 1) / (near + 1), sum = 0;
#pragma GCC unroll 8
  for (int power = 15; power > 0; power -= 2)
    sum = 1.0 / power + sum * ratio * ratio;
  float result = whole + 2 * std::numbers::log2e * ratio * sum;
  return value == 0 ? -INFINITY : value < 0 ? -NAN : value < INFINITY ? result : value + value;
}

/// It is cut off and not rounded, so that it cannot pass for a precise root.
inline float estimateRoot(float value) {
  value = flushed(value);
  float near = std::sqrt(value);
  return std::bit_cast<float>(bitsOf(near) - (double{near} * near > value));
}

/// Those on f64 have the precision of an f32.
inline double coarsened(double value) {
  return std::abs(value) >= Limits<double>::min()
             ? std::bit_cast<double>((bitsOf(value) + (1 << 27)) >> 28 << 28)
             : value;
}

/// Newton's steps approach a reciprocal from below, so they cannot round up to the one of a number
/// whose digits are all ones. That one is given in full, since a division must be right for it too.
inline double estimateInverse(double value) {
  double inverse = 1 / value;
  return bitsOf(inverse) << 12 == 1 << 12 ? inverse : coarsened(inverse);
}

/// Of an angle in turns.
float estimateSine(float turns);
float estimateCosine(float turns);
/// 53 bits of 2/pi, for reducing `value`.
double segmentOfTwoOverPi(double value, U32 segment);

} // namespace tilecheck::emulator::amdgcn
