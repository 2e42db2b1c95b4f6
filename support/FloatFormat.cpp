#include "support/FloatFormat.h"

#include "support/HalfFloats.h"
#include "support/Vectors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace tilecheck {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// In the order of `Scalar`.
constexpr std::array<FloatFormat, 9> formats{{
    {.precision = 2, .minExponent = 0, .max = 6, .hasInfinity = false, .hasNaN = false},
    {.precision = 4, .minExponent = -6, .max = 448, .hasInfinity = false},
    {.precision = 3, .minExponent = -14, .max = 57344},
    {.precision = 4, .minExponent = -7, .max = 240, .hasInfinity = false, .hasNegativeZero = false},
    {.precision = 3,
     .minExponent = -15,
     .max = 57344,
     .hasInfinity = false,
     .hasNegativeZero = false},
    {.precision = 11, .minExponent = -14, .max = 65504},
    {.precision = 8, .minExponent = -126, .max = 0x1.fep127},
    {.precision = 24, .minExponent = -126, .max = std::numeric_limits<float>::max()},
    {.precision = 53, .minExponent = -1022, .max = std::numeric_limits<double>::max()},
}};

constexpr const FloatFormat &lookUp(Scalar type) {
  return formats[static_cast<size_t>(type) - static_cast<size_t>(Scalar::F4E2M1)];
}

constexpr uint32_t signBit(Scalar type) { return uint32_t{1} << (bitWidth(type) - 1); }

/// For an exponent from -1022 to 1023.
constexpr double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// The exponent of the last significant bit that `format` gives a number near `value`.
int ulpExponent(double value, const FloatFormat &format) {
  int exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
  return std::max(exponent, format.minExponent) - format.precision + 1;
}

/// What stands in for an infinite result.
constexpr double beyondMax(const FloatFormat &format) {
  if (format.hasInfinity)
    return infinite;
  return format.hasNaN ? notANumber : format.max;
}

/// Rounds a finite magnitude as if the format had no upper limit. `Up` is away from zero.
double roundMagnitude(double magnitude, const FloatFormat &format, Rounding rounding) {
  int exponent = ulpExponent(magnitude, format);
  double scaled = magnitude * powerOfTwo(-exponent);
  double whole = (scaled + 0x1p52) - 0x1p52;
  switch (rounding) {
  case Rounding::NearestEven: break;
  case Rounding::NearestAway: whole += static_cast<double>(scaled - whole == 0.5); break;
  case Rounding::TowardZero:
  case Rounding::Down: whole -= static_cast<double>(whole > scaled); break;
  case Rounding::Up: whole += static_cast<double>(whole < scaled); break;
  }
  return whole * powerOfTwo(exponent);
}

// The next three functions serve formats narrower than f32. They choose with masks, so that the
// loops around them vectorise.

constexpr uint32_t floatSign = 0x80000000;
constexpr uint32_t floatInfinity = 0x7f800000;
constexpr uint32_t floatQuietNaN = 0x7fc00000;

constexpr uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
constexpr float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr uint32_t floatPowerOfTwo(int exponent) {
  return static_cast<uint32_t>(exponent + 127) << 23;
}
constexpr uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
  uint32_t mask = -static_cast<uint32_t>(condition);
  return (yes & mask) | (no & ~mask);
}
/// Magnitudes leave the top bit clear, and SSE2 compares only signed integers.
constexpr bool isBelow(uint32_t a, uint32_t b) {
  return static_cast<int32_t>(a) < static_cast<int32_t>(b);
}

template <Scalar Type>
constexpr uint32_t widenOne(uint32_t bits) {
  if constexpr (Type == Scalar::BF16)
    return bits << 16;
  constexpr FloatFormat format = lookUp(Type);
  constexpr uint32_t firstNormal = floatPowerOfTwo(format.minExponent);
  uint32_t aligned = (bits & (signBit(Type) - 1)) << (24 - format.precision);
  uint32_t subnormal = bitsOf(floatOf(aligned + firstNormal) - floatOf(firstNormal));
  uint32_t wide = choose(isBelow(aligned, 1 << 23), subnormal, aligned + firstNormal - (1 << 23));
  wide = choose(isBelow(bitsOf(format.max), wide), aligned | floatInfinity, wide);
  if constexpr (!format.hasNegativeZero)
    wide = choose(bits == signBit(Type), floatQuietNaN, wide);
  return wide | (bits & signBit(Type)) << (32 - bitWidth(Type));
}

template <Scalar Type>
constexpr uint32_t narrowOne(uint32_t wide) {
  constexpr FloatFormat format = lookUp(Type);
  constexpr int dropped = 24 - format.precision;
  constexpr uint32_t allOnes = signBit(Type) - 1;
  uint32_t magnitude = wide & ~floatSign;
  uint32_t bits = magnitude >> dropped;
  if constexpr (Type != Scalar::BF16) {
    constexpr uint32_t firstNormal = floatPowerOfTwo(format.minExponent);
    uint32_t subnormal = bitsOf(floatOf(magnitude) + floatOf(firstNormal)) - firstNormal;
    bits =
        choose(isBelow(magnitude, firstNormal), subnormal, magnitude - firstNormal + (1 << 23)) >>
        dropped;
  }
  bool isSpecial = !isBelow(magnitude, floatInfinity);
  uint32_t sign = (wide & floatSign) >> (32 - bitWidth(Type));
  if constexpr (!format.hasNegativeZero)
    return choose(isSpecial, signBit(Type), choose(bits == 0, 0, bits | sign));
  if constexpr (!format.hasInfinity)
    return choose(isSpecial, allOnes, bits) | sign;
  constexpr uint32_t quiet = 1 << (format.precision - 2);
  uint32_t special = magnitude >> dropped & allOnes;
  // A NaN whose payload lies wholly in the dropped bits must not turn into an infinity.
  special |= choose((magnitude != floatInfinity) & ((special & (2 * quiet - 1)) == 0), quiet, 0);
  return choose(isSpecial, special, bits) | sign;
}

template <Scalar Type>
constexpr uint32_t roundOne(uint32_t wide) {
  constexpr FloatFormat format = lookUp(Type);
  constexpr int dropped = 24 - format.precision;
  uint32_t magnitude = wide & ~floatSign;
  uint32_t result =
      (magnitude + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped << dropped;
  if constexpr (Type != Scalar::BF16) {
    // Adding a number whose ulp is the smallest subnormal number rounds to a multiple of that.
    constexpr float shifter = floatOf(floatPowerOfTwo(format.minExponent + dropped));
    result = choose(isBelow(magnitude, floatPowerOfTwo(format.minExponent)),
                    bitsOf((floatOf(magnitude) + shifter) - shifter), result);
    result = choose(isBelow(bitsOf(format.max), result), bitsOf(beyondMax(format)), result);
  }
  uint32_t sign = choose(format.hasNegativeZero || result != 0, wide & floatSign, 0);
  return choose(isBelow(floatInfinity, magnitude), bitsOf(format.hasNaN ? notANumber : format.max),
                result | sign);
}

template <Scalar Type>
constexpr auto widened = [] {
  std::array<uint32_t, size_t{1} << bitWidth(Type)> table{};
  for (uint32_t bits = 0; bits < table.size(); ++bits)
    table[bits] = widenOne<Type>(bits);
  return table;
}();

template <Scalar Type>
float widen(uint32_t bits) {
  if constexpr (bitWidth(Type) <= 8)
    return floatOf(widened<Type>[zeroExtend(bits, bitWidth(Type))]);
  else
    return floatOf(widenOne<Type>(bits));
}

template <Scalar Type>
using Packed = std::conditional_t<bitWidth(Type) <= 8, uint8_t, uint16_t>;

/// Calls `action.operator()<type>()` for a float type narrower than f32.
template <typename Action>
auto forNarrowType(Scalar type, Action action) {
  switch (type) {
  case Scalar::F4E2M1: return action.template operator()<Scalar::F4E2M1>();
  case Scalar::F8E4M3FN: return action.template operator()<Scalar::F8E4M3FN>();
  case Scalar::F8E5M2: return action.template operator()<Scalar::F8E5M2>();
  case Scalar::F8E4M3FNUZ: return action.template operator()<Scalar::F8E4M3FNUZ>();
  case Scalar::F8E5M2FNUZ: return action.template operator()<Scalar::F8E5M2FNUZ>();
  case Scalar::F16: return action.template operator()<Scalar::F16>();
  default: return action.template operator()<Scalar::BF16>();
  }
}

} // namespace

const FloatFormat &formatOf(Scalar type) { return lookUp(type); }

double smallestNormal(Scalar type) { return powerOfTwo(lookUp(type).minExponent); }

double roundTo(double value, Scalar type, Rounding rounding, Overflow overflow) {
  if (overflow == Overflow::Standard) {
    if (type == Scalar::F64)
      return value;
    if (type == Scalar::F32 && rounding == Rounding::NearestEven)
      return static_cast<float>(value);
  }
  const FloatFormat &format = lookUp(type);
  if (std::isnan(value))
    return format.hasNaN ? value : format.max;
  if (std::isinf(value)) {
    bool saturates = overflow == Overflow::Saturate && format.hasNegativeZero;
    return std::copysign(saturates ? format.max : beyondMax(format), value);
  }
  if (type == Scalar::F64)
    return value;

  if (value < 0 && (rounding == Rounding::Down || rounding == Rounding::Up))
    rounding = rounding == Rounding::Down ? Rounding::Up : Rounding::Down;
  double magnitude = roundMagnitude(std::abs(value), format, rounding);
  if (magnitude > format.max) {
    bool stops = overflow == Overflow::Saturate || rounding == Rounding::TowardZero ||
                 rounding == Rounding::Down;
    magnitude = stops ? format.max : beyondMax(format);
  }
  return magnitude == 0 && !format.hasNegativeZero ? 0.0 : std::copysign(magnitude, value);
}

double ulpOf(double magnitude, Scalar type) {
  if (!std::isfinite(magnitude))
    return std::abs(magnitude);
  int exponent = ulpExponent(magnitude, lookUp(type));
  return exponent >= -1022 ? powerOfTwo(exponent)
                           : std::bit_cast<double>(uint64_t{1} << (exponent + 1074));
}

double decodeFloat(uint64_t bits, Scalar type) {
  if (type == Scalar::F64)
    return std::bit_cast<double>(bits);
  if (type == Scalar::F32)
    return floatOf(static_cast<uint32_t>(bits));
  return forNarrowType(type,
                       [&]<Scalar Type>() { return widen<Type>(static_cast<uint32_t>(bits)); });
}

uint64_t encodeFloat(double value, Scalar type) {
  if (type == Scalar::F64)
    return std::bit_cast<uint64_t>(std::isnan(value) ? notANumber : value);
  uint32_t wide = std::isnan(value) ? floatQuietNaN : bitsOf(static_cast<float>(value));
  if (type == Scalar::F32)
    return wide;
  return forNarrowType(type, [&]<Scalar Type>() { return narrowOne<Type>(wide); });
}

void widenFloats(const void *packed, float *wide, size_t count, Scalar type) {
  const auto *bytes = static_cast<const char *>(packed);
  if (type == Scalar::F32) {
    std::copy_n(bytes, count * sizeof(float), reinterpret_cast<char *>(wide));
    return;
  }
  size_t done = type == Scalar::F16 ? widenHalves(bytes, wide, count) : 0;
  forNarrowType(type, [=]<Scalar Type>() {
    forLanes<Vectors::Avx512>(count - done,
                              [=, bytes = bytes + 2 * done, wide = wide + done](size_t i) {
                                Packed<Type> bits = 0;
                                std::memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
                                wide[i] = widen<Type>(bits);
                              });
  });
}

void narrowFloats(const float *wide, void *packed, size_t count, Scalar type) {
  auto *bytes = static_cast<char *>(packed);
  if (type == Scalar::F32) {
    std::copy_n(reinterpret_cast<const char *>(wide), count * sizeof(float), bytes);
    return;
  }
  size_t done = type == Scalar::F16 ? narrowToHalves(wide, bytes, count) : 0;
  forNarrowType(type, [=]<Scalar Type>() {
    forLanes<Vectors::Avx512>(
        count - done, [bytes = bytes + 2 * done, wide = wide + done](size_t i) {
          auto bits = static_cast<Packed<Type>>(narrowOne<Type>(bitsOf(wide[i])));
          std::memcpy(bytes + i * sizeof bits, &bits, sizeof bits);
        });
  });
}

void roundFloats(float *values, size_t count, Scalar type) {
  if (type == Scalar::F32 || type == Scalar::F64)
    return;
  size_t done = type == Scalar::F16 ? roundToHalves(values, count) : 0;
  forNarrowType(type, [=]<Scalar Type>() {
    forLanes<Vectors::Avx512>(count - done, [rest = values + done](size_t i) {
      rest[i] = floatOf(roundOne<Type>(bitsOf(rest[i])));
    });
  });
}

} // namespace tilecheck
