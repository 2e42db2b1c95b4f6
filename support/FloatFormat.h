// Floating-point formats: their limits, rounding to them, and their bit patterns.
#pragma once

#include "support/Scalar.h"

#include <cstddef>
#include <cstdint>

namespace tilecheck {

struct FloatFormat {
  int precision;   ///< Significant bits, the hidden one included.
  int minExponent; ///< The smallest normal number is 2^minExponent.
  double max;      ///< The largest finite number.
  bool hasInfinity = true;
  bool hasNaN = true;
  bool hasNegativeZero = true;
};

const FloatFormat &formatOf(Scalar type);

/// 2^minExponent.
double smallestNormal(Scalar type);

enum class Rounding : uint8_t { NearestEven, NearestAway, TowardZero, Down, Up };

enum class Overflow : uint8_t {
  /// As IEEE 754 has it. A format with no infinity gives NaN in its place, or failing that its
  /// largest number.
  Standard,
  /// As GPUs convert to 8 and 4 bits: what is too large becomes the largest finite number. So does
  /// an infinity, except in the FNUZ formats, where it becomes NaN.
  Saturate,
};

/// The number of format `type` that `value` rounds to.
double roundTo(double value, Scalar type, Rounding rounding = Rounding::NearestEven,
               Overflow overflow = Overflow::Standard);

/// The distance from `magnitude` to the next larger number, in the binade that holds it and as if
/// the format had no upper limit. Infinite for an infinity.
double ulpOf(double magnitude, Scalar type);

/// The number that `bits` stands for.
double decodeFloat(uint64_t bits, Scalar type);

/// The bits of `value`, which the format must be able to hold. NaN gives a quiet NaN.
uint64_t encodeFloat(double value, Scalar type);

/// Whole arrays, for formats of 8 to 32 bits. `packed` holds `byteWidth(type)` bytes a value, at
/// any alignment. Narrowing what was widened gives the same bits back, NaN payloads included.
void widenFloats(const void *packed, float *wide, size_t count, Scalar type);
/// Each of `wide` must be a number that the format holds, or a NaN.
void narrowFloats(const float *wide, void *packed, size_t count, Scalar type);
/// `roundTo` with its defaults, in place.
void roundFloats(float *values, size_t count, Scalar type);

} // namespace tilecheck
