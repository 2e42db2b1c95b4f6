// The meaning of PTX's floating-point instructions and conversions. Each computes in double, in
// such a way that one more rounding gives the correct result in a narrower type.
#include "emulator/ptx/lanes/Execute.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

namespace tilecheck::emulator::ptx {
namespace {

/// `function(a, b, c)`, with the host's arithmetic rounding as given. Two roundings in one
/// direction give what one would, and so do two to nearest of a sum, product, quotient or root.
template <typename Function>
double withRounding(Rounding rounding, double a, double b, double c, Function function) {
  if (rounding == Rounding::NearestEven)
    return function(a, b, c);
  // The volatile accesses keep the compiler from moving the arithmetic past the change of mode.
  volatile double x = a;
  volatile double y = b;
  volatile double z = c;
  int directed = rounding == Rounding::Down ? FE_DOWNWARD : FE_UPWARD;
  std::fesetround(rounding == Rounding::TowardZero ? FE_TOWARDZERO : directed);
  volatile double result = function(x, y, z);
  std::fesetround(FE_TONEAREST);
  return result;
}

/// For a result narrower than f64, `a * b` must be exact.
double multiplyAdd(const Operation &operation, double a, double b, double c) {
  if (operation.rounding != Rounding::NearestEven || operation.type.scalar == Scalar::F64)
    return withRounding(operation.rounding, a, b, c,
                        [](double x, double y, double z) { return std::fma(x, y, z); });
  // An inexact sum goes to its odd neighbour, so that the next rounding cannot take it for a tie.
  double product = a * b;
  double sum = product + c;
  double part = sum - product;
  double error = (product - (sum - part)) + (c - part);
  if (std::isfinite(sum) && error != 0 && (std::bit_cast<uint64_t>(sum) & 1) == 0)
    return std::nextafter(sum, error > 0 ? HUGE_VAL : -HUGE_VAL);
  return sum;
}

/// In a conversion, `.ftz` concerns only f32. A result is subnormal if it is so after rounding to
/// the full precision, which doubling it brings about.
double flushed(const Operation &operation, double value, Scalar type) {
  if (!operation.has(FlushToZero) || (operation.opcode == Opcode::Convert && type != Scalar::F32))
    return value;
  bool isSubnormal =
      std::abs(roundTo(2 * value, type, operation.rounding)) < 2 * smallestNormal(type);
  return isSubnormal ? std::copysign(0.0, value) : value;
}

double extremum(const Operation &operation, double a, double b) {
  if ((std::isnan(a) || std::isnan(b)) && operation.has(KeepNaN))
    return a + b;
  bool isNegative = std::signbit(a) != std::signbit(b);
  if (operation.has(Magnitude)) {
    a = std::abs(a);
    b = std::abs(b);
  }
  bool isLess = a < b || (a == b && std::signbit(a));
  bool takesFirst =
      std::isnan(b) || (!std::isnan(a) && isLess == (operation.opcode == Opcode::Minimum));
  double result = takesFirst ? a : b;
  return operation.has(XorSign) ? std::copysign(result, isNegative ? -1.0 : 1.0) : result;
}

double roundToInteger(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::TowardZero: return std::trunc(value);
  case Rounding::Down: return std::floor(value);
  case Rounding::Up: return std::ceil(value);
  default: return std::nearbyint(value);
  }
}

double arithmetic(const Operation &operation, double a, double b, double c) {
  auto rounded = [&](auto function) { return withRounding(operation.rounding, a, b, c, function); };
  switch (operation.opcode) {
  case Opcode::Add: return rounded([](double x, double y, double) { return x + y; });
  case Opcode::Subtract: return rounded([](double x, double y, double) { return x - y; });
  case Opcode::Multiply:
    if (operation.sourceCount == 3)
      return multiplyAdd(operation, a, b, c);
    return rounded([](double x, double y, double) { return x * y; });
  case Opcode::Divide: return rounded([](double x, double y, double) { return x / y; });
  case Opcode::Reciprocal: return rounded([](double x, double, double) { return 1 / x; });
  case Opcode::SquareRoot: return rounded([](double x, double, double) { return std::sqrt(x); });
  case Opcode::Absolute: return std::abs(a);
  case Opcode::Negate: return -a;
  case Opcode::Minimum:
  case Opcode::Maximum: return extremum(operation, a, b);
  case Opcode::ReciprocalRoot: return 1 / std::sqrt(a);
  case Opcode::Sine: return std::sin(a);
  case Opcode::Cosine: return std::cos(a);
  case Opcode::Log2: return std::log2(a);
  case Opcode::Exp2: return std::exp2(a);
  case Opcode::Tanh: return std::tanh(a);
  default: return operation.has(ToInteger) ? roundToInteger(a, operation.rounding) : a; // Convert
  }
}

/// Rounds to the result's type, and applies the modifiers that clamp or flush.
uint64_t finish(const Operation &operation, double value) {
  Scalar type = operation.type.scalar;
  if (operation.has(Saturate))
    value = value > 0 ? std::min(value, 1.0) : 0.0;
  if (operation.has(Relu) && value <= 0)
    value = 0;
  value = roundTo(flushed(operation, value, type), type, operation.rounding,
                  operation.has(SaturateFinite) ? Overflow::Saturate : Overflow::Standard);
  if (std::isnan(value))
    return ~uint64_t{0} >> (65 - bitWidth(type));
  return encodeFloat(value, type);
}

uint64_t toTf32(const Operation &operation, uint64_t bits) {
  constexpr uint64_t dropped = 0x1fff;
  constexpr uint64_t infinite = 0x7f800000;
  uint64_t magnitude = bits & 0x7fffffff;
  uint64_t sign = bits ^ magnitude;
  // Ties away from zero are integer code of `ptxas`, which takes a NaN for a large number.
  if (operation.rounding == Rounding::NearestAway && magnitude > infinite)
    return (bits & ~dropped) - (operation.has(SaturateFinite) ? dropped + 1 : 0);
  if (magnitude > infinite)
    return 0x7fffffff & ~dropped;
  if (operation.has(Relu) && sign != 0)
    return 0;
  if (operation.rounding == Rounding::NearestAway)
    magnitude += dropped / 2 + 1;
  if (operation.rounding == Rounding::NearestEven)
    magnitude += dropped / 2 + (magnitude >> 13 & 1);
  if (operation.has(SaturateFinite))
    magnitude = std::min(magnitude, infinite - 1);
  return sign | (magnitude & ~dropped);
}

uint64_t toInteger(const Operation &operation, double value) {
  Type type = operation.type;
  uint64_t top = uint64_t{1} << (type.width() - 1);
  if (std::isnan(value))
    return type.width() == 64 || operation.sourceType().width() == 64 ? top : 0;
  value = roundToInteger(value, operation.rounding);
  auto half = static_cast<double>(top);
  if (type.isSigned)
    return value >= half ? top - 1 : static_cast<int64_t>(std::max(value, -half));
  return value >= 2 * half ? ~uint64_t{0} : static_cast<uint64_t>(std::max(value, 0.0));
}

double fromInteger(const Operation &operation, uint64_t bits) {
  double high = operation.sourceType().isSigned
                    ? static_cast<double>(static_cast<int64_t>(bits) >> 32)
                    : static_cast<double>(bits >> 32);
  return multiplyAdd(operation, high, 0x1p32, static_cast<uint32_t>(bits));
}

constexpr int scaleBias = 127;
constexpr int scaleNaN = 255;

uint64_t toScale(const Operation &operation, double value) {
  if (std::isnan(value))
    return scaleNaN;
  double magnitude = std::clamp(std::abs(value), 0x1p-127, 0x1p128);
  int exponent = std::ilogb(magnitude);
  if (operation.rounding == Rounding::Up && magnitude > std::ldexp(1.0, exponent))
    ++exponent;
  return std::min(exponent + scaleBias, operation.has(SaturateFinite) ? scaleNaN - 1 : scaleNaN);
}

double fromScale(uint64_t bits) {
  return bits == scaleNaN ? NAN : std::ldexp(1.0, static_cast<int>(bits) - scaleBias);
}

Relation relationOf(double a, double b) {
  if (a == b)
    return Equal;
  if (a < b)
    return Less;
  return a > b ? Greater : Unordered;
}

FloatClass classOf(double value, Scalar type) {
  if (!std::isfinite(value))
    return std::isnan(value) ? NaN : Infinite;
  if (value == 0)
    return Zero;
  return std::abs(value) < smallestNormal(type) ? Subnormal : Normal;
}

/// `nan` in the format `to`, quiet, with its sign and as much of its payload as fits.
uint64_t passNaN(uint64_t nan, Scalar from, Scalar to) {
  int fromBits = formatOf(from).precision - 1;
  int toBits = formatOf(to).precision - 1;
  uint64_t payload = zeroExtend(nan, fromBits) << (52 - fromBits) >> (52 - toBits);
  uint64_t sign = (nan >> (bitWidth(from) - 1) & 1) << (bitWidth(to) - 1);
  return sign | zeroExtend(~uint64_t{0} << (toBits - 1), bitWidth(to) - 1) | payload;
}

/// The NaN that Hopper's f64 unit gives. The other units have only one.
uint64_t wideNaN(const Operation &operation, uint64_t a, uint64_t b, uint64_t c) {
  Scalar from = operation.sourceType().scalar;
  if (from == Scalar::F32 && operation.has(FlushToZero))
    a = 0x7fffffff;
  for (uint64_t bits :
       operation.opcode == Opcode::Divide ? std::array{a, b, c} : std::array{b, c, a})
    if (std::isnan(decodeFloat(bits, from)))
      return passNaN(bits, from, operation.type.scalar);
  return 0xfff8000000000000;
}

uint64_t computeOne(const Operation &operation, uint64_t a, uint64_t b, uint64_t c) {
  Scalar type = operation.sourceType().scalar;
  if (!isFloat(type))
    return finish(operation,
                  operation.opcode == Opcode::FromScale ? fromScale(a) : fromInteger(operation, a));
  if (operation.has(ToTf32))
    return toTf32(operation, a);
  auto value = [&](uint64_t bits) { return flushed(operation, decodeFloat(bits, type), type); };
  uint64_t sign = uint64_t{1} << (bitWidth(type) - 1);
  switch (operation.opcode) {
  case Opcode::CopySign: return (a & sign) | (b & ~sign);
  case Opcode::Compare: return (relationOf(value(a), value(b)) & operation.accepted) != 0 ? 1 : 0;
  case Opcode::Classify: return (classOf(value(a), type) & operation.accepted) != 0 ? 1 : 0;
  case Opcode::ToScale: return toScale(operation, value(a));
  default: break;
  }
  if (!operation.type.isFloat())
    return toInteger(operation, value(a));
  Scalar to = operation.type.scalar;
  if (type == Scalar::BF16 && to == Scalar::F32 && operation.flags == 0)
    return a << 16;
  b = operation.sourceCount > 1 ? b : 0;
  c = operation.sourceCount > 2 ? c : 0;
  double result = arithmetic(operation, value(a), value(b), value(c));
  if (std::isnan(result) && (type == Scalar::F64 || to == Scalar::F64) && !operation.has(Saturate))
    return wideNaN(operation, a, b, c);
  return finish(operation, result);
}

/// The commonest instructions, which the host has too. Says whether `operation` is one of them.
bool computeNatively(const Operation &operation, const SourceArrays &sources,
                     std::span<uint64_t> results) {
  if (operation.type.scalar != Scalar::F32 || operation.has(~Rounded) ||
      operation.rounding != Rounding::NearestEven)
    return false;
  auto each = [&](auto rule) {
    auto number = [](uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); };
    auto [a, b, c, unused] = sources;
    for (size_t i = 0; i < results.size(); ++i) {
      float result = rule(number(a[i]), number(b[i]), number(c[i]));
      results[i] = std::isnan(result) ? 0x7fffffff : std::bit_cast<uint32_t>(result);
    }
    return true;
  };
  switch (operation.opcode) {
  case Opcode::Add: return each([](float a, float b, float) { return a + b; });
  case Opcode::Subtract: return each([](float a, float b, float) { return a - b; });
  case Opcode::Multiply:
    if (operation.sourceCount == 3)
      return each([](float a, float b, float c) { return std::fma(a, b, c); });
    return each([](float a, float b, float) { return a * b; });
  default: return false;
  }
}

} // namespace

void computeOnFloats(const Operation &operation, const SourceArrays &sources,
                     std::span<uint64_t> results) {
  if (computeNatively(operation, sources, results))
    return;
  for (size_t i = 0; i < results.size(); ++i)
    results[i] =
        operation.type.extend(computeOne(operation, sources[0][i], sources[1][i], sources[2][i]));
}

} // namespace tilecheck::emulator::ptx
