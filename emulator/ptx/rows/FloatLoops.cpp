// The operations on floats that the host has too. The narrow formats are computed in f32.
#include "emulator/ptx/Estimates.h"
#include "emulator/ptx/rows/Lowering.h"

#include <algorithm>
#include <cfenv>
#include <cfloat>
#include <cmath>

namespace tilecheck::emulator::ptx {
namespace {

using Value = Lowering::Value;

constexpr uint32_t signBit = 0x80000000;
constexpr uint32_t infinityBits = 0x7f800000;

uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }

/// Only the f64 unit keeps the payload of a NaN.
float finish(float value) { return std::isnan(value) ? floatOf(~signBit) : value; }
double finish(double value) { return value; }

/// A format in which the magnitudes from `firstSpecial` on are not finite.
template <unsigned width, unsigned fractionBits, uint32_t firstSpecial>
struct Narrow {
  static constexpr unsigned dropped = 23 - fractionBits;
  static constexpr uint32_t magnitudeMask = (1U << (width - 1)) - 1;
  /// By how much the bias of f32 is larger.
  static constexpr uint32_t rebias = 128 - (1U << (width - fractionBits - 2));

  static float widen(uint32_t bits) {
    uint32_t magnitude = bits & magnitudeMask;
    uint32_t finite = bitsOf(floatOf(magnitude << dropped) * floatOf((127 + rebias) << 23));
    uint32_t sign = bits << (32 - width) & signBit;
    return floatOf(sign |
                   (magnitude < firstSpecial ? finite : magnitude << dropped | infinityBits));
  }

  /// To nearest. `limit` is the magnitude of what is too large.
  static uint32_t round(float value, uint32_t limit) {
    uint32_t magnitude = bitsOf(value) & ~signBit;
    uint32_t normal =
        (magnitude - (rebias << 23) + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >>
        dropped;
    // The last place of this number is that of the subnormal ones.
    constexpr uint32_t aligner = (rebias + 1 + dropped) << 23;
    uint32_t subnormal = bitsOf(floatOf(magnitude) + floatOf(aligner)) - aligner;
    uint32_t rounded = std::min(magnitude < (rebias + 1) << 23 ? subnormal : normal, limit);
    return magnitude > infinityBits ? magnitudeMask
                                    : (bitsOf(value) & signBit) >> (32 - width) | rounded;
  }

  static Value lowerWidening(Lowering &to, Value a) {
    return to.apply([](uint32_t x) { return widen(x); }, a);
  }
  static std::optional<Value> lowerRounding(Lowering &to, Value a) {
    bool saturates = to.operation->has(SaturateFinite);
    if (width == 8 && !saturates)
      return std::nullopt;
    return to.apply([](float x, uint32_t limit) { return round(x, limit); }, a,
                    to.constant(firstSpecial - (saturates ? 1 : 0)));
  }
};

/// Calls `use` with the `Narrow` of `type`, if there is one.
template <typename Use>
std::optional<Value> withNarrow(Scalar type, Use use) {
  switch (type) {
  case Scalar::F16: return use(Narrow<16, 10, 0x7c00>());
  case Scalar::BF16: return use(Narrow<16, 7, 0x7f80>());
  case Scalar::F8E4M3FN: return use(Narrow<8, 3, 0x7f>());
  case Scalar::F8E5M2: return use(Narrow<8, 2, 0x7c>());
  default: return std::nullopt;
  }
}

/// Rounded to odd, so that a rounding to a narrow format gives what the exact result would.
float multiplyAddToOdd(float a, float b, float c) {
  double product = double{a} * b;
  double sum = product + c;
  double part = sum - product;
  auto nearest = static_cast<float>(sum);
  double error = (sum - nearest) + ((product - (sum - part)) + (c - part));
  uint32_t bits = bitsOf(nearest);
  uint32_t step = (error > 0) == (bits < signBit) ? 1 : -1;
  return floatOf(std::abs(error) > 0 && (bits & 1) == 0 ? bits + step : bits);
}

template <bool takesLess>
float extremum(float a, float b, uint32_t keepsNaN) {
  uint32_t ofEqual = takesLess ? bitsOf(a) | bitsOf(b) : bitsOf(a) & bitsOf(b);
  float result = (takesLess ? a < b : a > b) || std::isnan(b) ? a : a == b ? floatOf(ofEqual) : b;
  return finish(keepsNaN != 0 && std::isunordered(a, b) ? NAN : result);
}

template <typename T>
bool compare(T a, T b, uint32_t accepted) {
  using enum Relation;
  uint32_t relation = a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
  return (relation & accepted) != 0;
}

template <typename T>
std::optional<Value> lowerArithmetic(Lowering &to, Value a, Value b, Value c) {
  const Operation &operation = *to.operation;
  if (operation.opcode == Opcode::Multiply && operation.sourceCount == 3)
    return to.apply([](T x, T y, T z) { return finish(std::fma(x, y, z)); }, a, b, c);
  // clang-format off
  switch (operation.opcode) {
  case Opcode::Add:        return to.apply([](T x, T y) { return finish(x + y); }, a, b);
  case Opcode::Subtract:   return to.apply([](T x, T y) { return finish(x - y); }, a, b);
  case Opcode::Multiply:   return to.apply([](T x, T y) { return finish(x * y); }, a, b);
  case Opcode::Divide:     return to.apply([](T x, T y) { return finish(x / y); }, a, b);
  case Opcode::Reciprocal: return to.apply([](T x) { return finish(1 / x); }, a);
  case Opcode::SquareRoot: return to.apply([](T x) { return finish(std::sqrt(x)); }, a);
  case Opcode::Absolute:   return to.apply([](T x) { return finish(std::abs(x)); }, a);
  case Opcode::Negate:     return to.apply([](T x) { return finish(-x); }, a);
  case Opcode::Compare:    return to.apply([](T x, T y, uint32_t z) { return compare(x, y, z); }, a, b, to.constant(operation.accepted));
  default:                 return std::nullopt;
  }
  // clang-format on
}

void setRounding(const RowOp &op, Row *) {
  Rounding rounding = op.operation->rounding;
  int directed = rounding == Rounding::Down ? FE_DOWNWARD : FE_UPWARD;
  std::fesetround(rounding == Rounding::TowardZero ? FE_TOWARDZERO : directed);
}

/// Has the loops that `lower` adds round as the operation says.
template <typename Lower>
std::optional<Value> withRounding(Lowering &to, Lower lower) {
  if (to.operation->rounding == Rounding::NearestEven)
    return lower();
  to.emitEffect(setRounding);
  std::optional<Value> value = lower();
  to.emitEffect([](const RowOp &, Row *) { std::fesetround(FE_TONEAREST); });
  return value;
}

/// Gives `Rule()` of `value`, unless `Test()` holds for it in some lane. The result is then left to
/// the general rule.
template <typename T, typename Test, typename Rule>
Value applyUnless(Lowering &to, Value value, Test, Rule) {
  auto loop = [](const RowOp &op, Row *rows) {
    bool isDone = inVectors([&op, rows] {
      Registers registers(rows, op.registerCount);
      const Row &low = registers.low(op.sources[0]);
      const Row &high = registers.high(op.sources[0]);
      if (lanesWhere([&](unsigned lane) { return Test()(readLane<T>(low, high, lane)); }) != 0)
        return false;
      LoopOf<Rule>::apply(op, registers, std::index_sequence<0>());
      return true;
    });
    if (!isDone)
      Lowering::computeInGeneral(op, rows);
  };
  return to.emit(loop, {value});
}

constexpr auto flush = [](uint32_t x) { return (x & infinityBits) == 0 ? x & signBit : x; };

std::optional<Value> lowerOnDoubles(Lowering &to) {
  const Operation &operation = *to.operation;
  Scalar from = operation.sourceType().scalar;
  if (operation.has(~Rounded))
    return std::nullopt;
  Value a = to.source(0);
  std::optional<Value> value = withRounding(to, [&]() -> std::optional<Value> {
    if (operation.opcode != Opcode::Convert)
      return lowerArithmetic<double>(to, a, to.source(1), to.source(2));
    if (from == Scalar::F32)
      return to.apply([](float x) { return double{x}; }, a);
    if (operation.type.scalar == Scalar::F32)
      return to.apply([](double x) { return static_cast<float>(x); }, a);
    return std::nullopt;
  });
  if (!value || operation.opcode == Opcode::Compare)
    return value;
  auto isNaN = [](auto x) { return std::isnan(x); };
  return operation.type.scalar == Scalar::F32
             ? applyUnless<float>(to, *value, isNaN, [](float x) { return x; })
             : applyUnless<double>(to, *value, isNaN, [](double x) { return x; });
}

/// A source as an f32.
std::optional<Value> readSingle(Lowering &to, size_t position) {
  const Operation &operation = *to.operation;
  Type type = operation.sourceType();
  Value value = to.source(position);
  if (position >= operation.sourceCount)
    return value;
  if (type.scalar == Scalar::F32)
    return operation.has(FlushToZero) ? to.apply(flush, value) : value;
  if (type.isFloat())
    return withNarrow(type.scalar, [&](auto format) { return format.lowerWidening(to, value); });
  if (type.width() > (operation.type.scalar == Scalar::F32 ? 32 : 16))
    return std::nullopt;
  return withRounding(to, [&] {
    return type.isSigned ? to.apply([](int32_t x) { return static_cast<float>(x); }, value)
                         : to.apply([](uint32_t x) { return static_cast<float>(x); }, value);
  });
}

Value roundToInteger(Lowering &to, Value a) {
  switch (to.operation->rounding) {
  case Rounding::TowardZero: return to.apply([](float x) { return finish(std::trunc(x)); }, a);
  case Rounding::Down: return to.apply([](float x) { return finish(std::floor(x)); }, a);
  case Rounding::Up: return to.apply([](float x) { return finish(std::ceil(x)); }, a);
  default: return to.apply([](float x) { return finish(std::rint(x)); }, a);
  }
}

int32_t toInteger(float value) {
  auto inRange = static_cast<int32_t>(std::abs(value) < 0x1p31F ? value : 0);
  return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : inRange;
}

std::optional<Value> computeSingle(Lowering &to, Value a, Value b, Value c) {
  const Operation &operation = *to.operation;
  Value keepsNaN = to.constant(operation.has(KeepNaN) ? 1 : 0);
  bool isSingle = operation.type.scalar == Scalar::F32;
  if (operation.has(ToInteger))
    return roundToInteger(to, a);
  if (operation.opcode == Opcode::Convert)
    return isSingle ? to.apply([](float x) { return finish(x); }, a) : a;
  if (operation.opcode == Opcode::Minimum)
    return to.apply([](float x, float y, uint32_t z) { return extremum<true>(x, y, z); }, a, b,
                    keepsNaN);
  if (operation.opcode == Opcode::Maximum)
    return to.apply([](float x, float y, uint32_t z) { return extremum<false>(x, y, z); }, a, b,
                    keepsNaN);
  if (!isSingle && operation.sourceCount == 3)
    return to.apply([](float x, float y, float z) { return multiplyAddToOdd(x, y, z); }, a, b, c);
  return withRounding(to, [&] { return lowerArithmetic<float>(to, a, b, c); });
}

void estimateRow(const RowOp &op, Row *rows) {
  estimateSingles(*op.operation, rows[op.sources[0]], rows[op.sources[1]], rows[op.result]);
}

} // namespace

std::optional<Value> lowerOnFloats(Lowering &lowering) {
  const Operation &operation = *lowering.operation;
  Scalar from = operation.sourceType().scalar;
  Scalar to = operation.type.scalar;
  if (from == Scalar::F64 || to == Scalar::F64)
    return lowerOnDoubles(lowering);
  if (isEstimate(operation) && to == Scalar::F32)
    return lowering.emit(estimateRow, {lowering.source(0), lowering.source(1)});
  if (operation.opcode == Opcode::FromScale || operation.opcode == Opcode::ToScale)
    return std::nullopt;
  if (from == Scalar::BF16 && to == Scalar::F32 && operation.flags == 0 &&
      operation.opcode == Opcode::Convert)
    return lowering.apply([](uint32_t x) { return x << 16; }, lowering.source(0));

  bool isNarrow = isFloat(to) && to != Scalar::F32;
  uint32_t known = Rounded | ToInteger | KeepNaN | (isNarrow ? uint32_t{SaturateFinite} : 0);
  if (from == Scalar::F32 && !isNarrow)
    known |= FlushToZero | (to == Scalar::F32 ? uint32_t{Saturate} : 0);
  if (operation.has(~known) || (isNarrow && operation.rounding != Rounding::NearestEven))
    return std::nullopt;
  std::optional<Value> a = readSingle(lowering, 0);
  if (!a)
    return std::nullopt;
  std::optional<Value> value =
      computeSingle(lowering, *a, *readSingle(lowering, 1), *readSingle(lowering, 2));
  if (!value || operation.opcode == Opcode::Compare)
    return value;
  if (isNarrow)
    return withNarrow(to, [&](auto format) { return format.lowerRounding(lowering, *value); });
  if (to != Scalar::F32)
    return to == Scalar::I32 && operation.type.isSigned
               ? std::optional(lowering.apply([](float x) { return toInteger(x); }, *value))
               : std::nullopt;
  if (operation.has(Saturate))
    value = lowering.apply([](float x) { return x > 0 ? std::min(x, 1.F) : 0.F; }, *value);
  if (!operation.has(FlushToZero))
    return value;
  // A result is subnormal if it is so after rounding to the full precision. A sum there is exact.
  if (operation.opcode == Opcode::Add || operation.opcode == Opcode::Subtract)
    return lowering.apply(flush, *value);
  return applyUnless<float>(
      lowering, *value, [](float x) { return std::abs(x) == FLT_MIN; }, flush);
}

} // namespace tilecheck::emulator::ptx
