// The legal results of one PTX operation. The operation itself is run at the few points where it
// can have its extremes, and the result is widened by what the instruction may be off by.
#include "emulator/ptx/lanes/Execute.h"
#include "interp/mathlib/Assembly.h"
#include "interp/mathlib/Samples.h"
#include "interp/range/FloatRules.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using ptx::Opcode;
using ptx::Operation;
using Patterns = llvm::SmallVector<uint64_t, 8>;

/// The most that an integer range may span for all of its values to be tried.
constexpr uint64_t maxTriedSpan = 7;

/// How the results at the points tried stand for all others.
enum class Coverage : uint8_t { EveryValue, EveryBit, Extremes };

/// Whether each bit of the result depends on just one bit of source `position`.
bool isBitwiseIn(const Operation &operation, size_t position) {
  switch (operation.opcode) {
  case Opcode::Move:
  case Opcode::Select:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Not:
  case Opcode::Reverse: return true;
  case Opcode::Lookup3: return position < 3;
  case Opcode::FunnelShift:
  case Opcode::Permute:
  case Opcode::InsertField: return position < 2;
  case Opcode::ShiftLeft:
  case Opcode::ShiftRight:
  case Opcode::ExtractField: return position == 0;
  case Opcode::Convert:
    return !operation.type.isFloat() && !operation.sourceType().isFloat() &&
           !operation.has(ptx::Saturate);
  default: return false;
  }
}

/// Whether it is monotone in each source, on either side of zero and of the other source's ends.
bool isMonotone(const Operation &operation) {
  Opcode opcode = operation.opcode;
  if (opcode == Opcode::Convert)
    return !isBitwiseIn(operation, 0);
  return operation.sourceType().isFloat() || opcode == Opcode::Minimum ||
         opcode == Opcode::Maximum || opcode == Opcode::Compare || opcode == Opcode::IsZero;
}

Patterns floatPatterns(const Operation &operation, std::span<const Legal> sources,
                       size_t position) {
  Scalar type = operation.sourceType(position).scalar;
  llvm::SmallVector<double, 4> breaks;
  if (operation.opcode == Opcode::Compare) {
    const auto &other = std::get<Interval>(sources[1 - position]);
    breaks = {other.lo, other.hi};
  } else if (operation.opcode == Opcode::Classify) {
    double normal = smallestNormal(type);
    breaks = {-normal, -normal / 2, normal / 2, normal};
  }
  Patterns patterns;
  // Unknown bits read as any float, infinities included, which some formats cannot hold.
  Interval x = roundedOutwards(std::get<Interval>(sources[position]), type);
  for (double sample : samplesOf(x, breaks)) {
    uint64_t sign = static_cast<uint64_t>(std::signbit(sample)) << (bitWidth(type) - 1);
    patterns.push_back(encodeFloat(sample, type) | sign);
  }
  return patterns;
}

/// Empty if the range is too wide to stand for.
Patterns integerPatterns(const Operation &operation, std::span<const Legal> sources,
                         size_t position, Coverage coverage) {
  const auto &x = std::get<IntRange>(sources[position]);
  Patterns patterns;
  auto add = [&](uint64_t value) {
    patterns.push_back(operation.sourceType(position).extend(value));
  };
  if (x.span() <= (coverage == Coverage::EveryValue ? maxTriedSpan : 0)) {
    for (uint64_t step = 0; step <= x.span(); ++step)
      add(static_cast<uint64_t>(x.lo) + step);
  } else if (coverage == Coverage::EveryBit && isBitwiseIn(operation, position)) {
    add(x.bits);
    add(x.bits | x.unknown);
  } else if (coverage == Coverage::Extremes) {
    const auto &other = std::get<IntRange>(sources[sources.size() - 1 - position]);
    for (int64_t value : {x.lo, x.hi, int64_t{-1}, int64_t{0}, other.lo, other.hi})
      if (x.lo <= value && value <= x.hi)
        add(value);
  }
  return patterns;
}

Coverage coverageFor(const Operation &operation, std::span<const Legal> sources) {
  if (isMonotone(operation))
    return Coverage::Extremes;
  for (size_t i = 0; i < sources.size(); ++i)
    if (!isPoint(sources[i]) && !isBitwiseIn(operation, i))
      return Coverage::EveryValue;
  return Coverage::EveryBit;
}

IntRange integerHull(llvm::ArrayRef<uint64_t> results, ptx::Type type, unsigned width,
                     Coverage coverage) {
  IntRange range = IntRange::point(signExtend(results.front(), width));
  for (uint64_t bits : results.drop_front())
    range = hull(range, IntRange::point(signExtend(bits, width)));
  if (coverage == Coverage::EveryValue)
    return range;
  if (coverage == Coverage::EveryBit)
    return withKnownBits(range.bits, range.unknown, width);
  // Between two unsigned results lie the highest and the lowest signed number.
  return !type.isSigned && range.lo < 0 && range.hi >= 0 ? IntRange::anything(width)
                                                         : IntRange::between(range.lo, range.hi);
}

/// The results if the operation is as exact as `ptx::compute`.
Legal exactRange(const Operation &operation, std::span<const Legal> sources) {
  Scalar type = operation.destination.type.scalar;
  Coverage coverage = coverageFor(operation, sources);
  llvm::SmallVector<Patterns, ptx::maxSources> lists;
  for (size_t i = 0; i < sources.size(); ++i)
    lists.push_back(operation.sourceType(i).isFloat()
                        ? floatPatterns(operation, sources, i)
                        : integerPatterns(operation, sources, i, coverage));
  Patterns results;
  forEachCorner<uint64_t>(lists, [&](const uint64_t *corner) {
    ptx::compute(operation, {corner, corner + 1, corner + 2, corner + 3},
                 {&results.emplace_back(), 1});
  });
  if (results.empty())
    return legalAnything(type);
  if (!isFloat(type))
    return integerHull(results, operation.type, bitWidth(type), coverage);
  Interval range;
  for (uint64_t bits : results)
    range.include(decodeFloat(bits, type));
  return range;
}

struct Error {
  int ulps = 0;
  double absolute = 0;
  /// A relative error. Only for f64.
  double ratio = 0;
};

/// What an approximate instruction may be off by, after the PTX manual.
Error errorOf(const Operation &operation, const Interval &x) {
  Scalar type = operation.type.scalar;
  // With `.ftz`, an f64 estimate reads and writes only the upper 32 bits.
  if (type == Scalar::F64)
    return {.ulps = 2, .ratio = operation.has(ptx::FlushToZero) ? 0x1p-19 : 0};
  switch (operation.opcode) {
  case Opcode::Reciprocal:
  case Opcode::SquareRoot: return {.ulps = 1};
  case Opcode::Log2: return {.ulps = 4, .absolute = x.lo < 2 && x.hi > 0.5 ? 0x1p-22 : 0};
  case Opcode::Tanh:
    if (type == Scalar::F32)
      return {.ulps = 1 << 13};
    return {.absolute = type == Scalar::F16 ? 0x1.03p-11 : 0x1p-8};
  // The argument is first scaled to turns, in f32. Over a range, the slope is at most 1.
  case Opcode::Sine:
  case Opcode::Cosine:
    return {.absolute =
                0x1.7p-21 + x.magnitude() * 0x1.7p-23 + (x.lo < x.hi ? x.hi - x.lo : 0) / 2};
  default: return {.ulps = 2};
  }
}

Interval approximateRange(const Operation &operation, std::span<const Legal> sources) {
  Scalar type = operation.type.scalar;
  Opcode opcode = operation.opcode;
  const auto &x = std::get<Interval>(sources[0]);
  // This is what `arith.divf` becomes.
  if (opcode == Opcode::Divide && operation.has(ptx::FullRange))
    return floating::Divide::bound(x, std::get<Interval>(sources[1]), type);
  auto range = std::get<Interval>(exactRange(operation, sources));
  bool isWave = opcode == Opcode::Sine || opcode == Opcode::Cosine;
  // The manual lists the results at zero and at infinity, and they are exact.
  if (x.lo == x.hi && (x.lo == 0 || std::isinf(x.lo)) && opcode != Opcode::Divide)
    return range;
  if (isWave && x.mayBeInfinite())
    range.include(0.0);

  Error error = errorOf(operation, x);
  range = widenedByUlps(range, type, error.ulps);
  if (error.ratio != 0 && range.hasNumbers())
    range = {range.lo * (range.lo > 0 ? 1 - error.ratio : 1 + error.ratio),
             range.hi * (range.hi > 0 ? 1 + error.ratio : 1 - error.ratio), range.mayBeNaN};
  if (error.absolute != 0)
    range = widenedBy(range, error.absolute, type);
  if (isWave && range.hasNumbers())
    range = {std::max(range.lo, -1.0), std::min(range.hi, 1.0), range.mayBeNaN};

  // `div.approx` multiplies by a reciprocal, which is zero for a huge divisor.
  if (opcode == Opcode::Divide && operation.has(ptx::Approximate) &&
      std::get<Interval>(sources[1]).magnitude() > 0x1p126)
    range.include(Interval{-0.0, 0.0, x.mayBeInfinite()});
  return range;
}

/// A product that `ptxas` may fuse into a later sum counts with all its bits, so both of its
/// neighbours are legal stand-ins for it.
Interval fusedProductRange(const Operation &product, std::span<const Legal> sources) {
  Operation operation = product;
  Interval range;
  for (Rounding rounding : {Rounding::Down, Rounding::Up}) {
    operation.rounding = rounding;
    range.include(std::get<Interval>(exactRange(operation, sources)));
  }
  return range;
}

/// Applies `rule` before `.ftz` acts on the result: an estimate may land on the other side of the
/// smallest normal number than the true value, and a fused product is never flushed.
Interval beforeFlushing(const Operation &operation, std::span<const Legal> sources,
                        Interval (*rule)(const Operation &, std::span<const Legal>)) {
  if (!operation.has(ptx::FlushToZero))
    return rule(operation, sources);
  Scalar type = operation.type.scalar;
  double normal = smallestNormal(type);
  auto flush = [&](double x) { return std::abs(x) < normal ? std::copysign(0.0, x) : x; };
  llvm::SmallVector<Legal, ptx::maxSources> flushed;
  for (const Legal &source : sources) {
    const auto &x = std::get<Interval>(source);
    flushed.push_back(Interval{flush(x.lo), flush(x.hi), x.mayBeNaN});
  }
  Operation unflushed = operation;
  unflushed.flags ^= type == Scalar::F64 ? 0 : uint32_t{ptx::FlushToZero};
  Interval range = rule(unflushed, flushed);
  return mayBeFused(operation) ? withFlushed(range, type)
                               : Interval{flush(range.lo), flush(range.hi), range.mayBeNaN};
}

Legal rangeAsWritten(const Operation &operation, std::span<const Legal> sources) {
  if (operation.has(ptx::Approximate | ptx::FullRange))
    return beforeFlushing(operation, sources, approximateRange);
  if (mayBeFused(operation) && operation.opcode == Opcode::Multiply)
    return beforeFlushing(operation, sources, fusedProductRange);
  bool divides = operation.opcode == Opcode::Divide || operation.opcode == Opcode::Remainder;
  if (divides && !operation.type.isFloat() && std::get<IntRange>(sources[1]).contains(0))
    return legalAnything(operation.destination.type.scalar);
  return exactRange(operation, sources);
}

} // namespace

Legal boundOperation(const Operation &operation, std::span<const Legal> sources,
                     Flushing flushing) {
  if (flushing == Flushing::AsWritten)
    return rangeAsWritten(operation, sources);
  llvm::SmallVector<Legal, ptx::maxSources> flushed(sources.begin(), sources.end());
  for (size_t i = 0; i < sources.size(); ++i)
    if (operation.sourceType(i).scalar == Scalar::F32)
      flushed[i] = withFlushed(std::get<Interval>(sources[i]), Scalar::F32);
  Legal range = rangeAsWritten(operation, flushed);
  if (operation.type.scalar == Scalar::F32)
    return withFlushedResult(std::get<Interval>(range));
  return range;
}

} // namespace tilecheck
