// The special function unit evaluates a parabola for each segment of an interval, and truncates.
// It knows no subnormal numbers, so `ptxas` scales its arguments unless the instruction has `.ftz`.
#include "emulator/ptx/Estimates.h"

#include "emulator/ptx/EstimateTables.h"
#include "emulator/ptx/rows/Lookup.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

namespace tilecheck::emulator::ptx {
namespace {

using Floats = RowOf<float>;

constexpr uint32_t fractionMask = (1 << 23) - 1;

uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
int exponentOf(float normal) { return static_cast<int>(bitsOf(normal) >> 23 & 0xff) - 127; }
bool isNormal(float value) { return (bitsOf(value) >> 23 & 0xff) - 1 < 254; }
float flushed(float value) { return std::abs(value) < FLT_MIN ? std::copysign(0.F, value) : value; }

/// The row of `rule` of each lane of `rows`.
template <typename Rule, typename... Rows>
auto map(Rule rule, const Rows &...rows) {
  RowOf<decltype(rule(rows[0]...))> results;
  forEachLane([&](unsigned lane) { results[lane] = rule(rows[lane]...); });
  return results;
}

/// The upper bits of the square of 15 bits. The unit drops each partial product's lower bits.
uint16_t square(uint16_t step) {
  uint16_t sum = 0;
#pragma GCC unroll 15
  for (unsigned bit = 0; bit < 15; ++bit)
    sum += static_cast<int16_t>(step << (15 - bit)) < 0 ? static_cast<uint16_t>(step >> (14 - bit))
                                                        : uint16_t{0};
  return sum >> 1;
}

/// The segments in words: the lower half of the constant, its upper half above the quadratic
/// coefficient, and the linear one.
template <const auto &segments>
constexpr auto columns = [] {
  std::array<uint32_t, 3 * segments.size()> words{};
  for (size_t i = 0; i < segments.size(); ++i) {
    words[i] = segments[i].constant;
    words[segments.size() + i] =
        segments[i].constant >> 32 << 16 | (segments[i].quadratic & 0xffff);
    words[2 * segments.size() + i] = segments[i].linear;
  }
  return words;
}();

/// A position has the number of its segment above its lower `stepBits` bits.
template <const auto &segments, unsigned stepBits = 17>
RowOf<int64_t> evaluate(const Row &positions) {
  static_assert(std::ranges::all_of(segments, [](const Segment &each) {
    return each.quadratic == int16_t(each.quadratic) && each.constant >> 47 == each.constant >> 63;
  }));
  auto sum = [](uint32_t position, uint16_t square, uint32_t low, int32_t both, int32_t linear) {
    int32_t step = position % (1U << stepBits);
    return (int64_t{both >> 16} << 32 | low) + int64_t{linear} * step +
           static_cast<int16_t>(both) * square;
  };
  std::array<Row, 3> words;
  lookUp(columns<segments>, map([](uint32_t position) { return position >> stepBits; }, positions),
         words);
  auto steps =
      map([](uint32_t position) -> uint16_t { return position >> (stepBits - 15) & 0x7fff; },
          positions);
  return map(sum, positions, map([](uint16_t step) { return square(step); }, steps), words[0],
             words[1], words[2]);
}

/// Keeps the upper 24 bits of the significand.
double truncated(double value) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 29 << 29);
}

/// `fixed`, truncated, times a power of two. What is subnormal then becomes zero.
float scaled(int64_t fixed, int exponent) {
  // Only the widest vectors convert such integers, but all can put one into a double's fraction.
  constexpr double bias = 0x1.8p52;
  double value = std::bit_cast<double>(std::bit_cast<int64_t>(bias) + fixed) - bias;
  value = truncated(value) * std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
  return static_cast<float>(std::abs(value) < FLT_MIN ? 0 : value);
}

Floats reciprocal(const Floats &xs) {
  auto finish = [](float x, int64_t sum) {
    float ofSpecial = x == 0 ? HUGE_VALF : std::isnan(x) ? x : 0;
    return std::copysign(isNormal(x) ? scaled(sum, -39 - exponentOf(x)) : ofSpecial, x);
  };
  Row positions = map([](float x) { return bitsOf(x) & fractionMask; }, xs);
  return map(finish, xs, evaluate<rcpSegments, 16>(positions));
}

/// The square root, or its reciprocal. Their tables span the interval from 1 to 4.
Floats root(const Floats &xs, bool isReciprocal) {
  auto finish = [=](float x, uint32_t position, int64_t sum) {
    int half = exponentOf(x) >> 1;
    float value =
        scaled(position == 0 ? int64_t{1} << 40 : sum, (isReciprocal ? -half : half) - 40);
    return x < 0 ? NAN : isNormal(x) ? value : isReciprocal ? 1 / x : x;
  };
  Row positions = map([](float x) { return (bitsOf(x) ^ 1 << 23) % (1 << 24); }, xs);
  return map(finish, xs, positions,
             isReciprocal ? evaluate<rsqrtSegments>(positions) : evaluate<sqrtSegments>(positions));
}

Floats power(const Floats &xs) {
  auto toFixed = [](float x) {
    auto fixed = static_cast<int32_t>((std::abs(x) < 255 ? std::abs(x) : 255) * 0x1p23F);
    return x < 0 ? ((fixed & fractionMask) != 0 ? ~fixed : -fixed) : fixed;
  };
  auto finish = [](float x, int32_t fixed, int64_t sum) {
    float value = scaled(sum, (fixed >> 23) - 38);
    return std::isnan(x) ? x : value;
  };
  RowOf<int32_t> fixed = map(toFixed, xs);
  Row positions = map([](int32_t each) { return each & fractionMask; }, fixed);
  return map(finish, xs, fixed, evaluate<ex2Segments>(positions));
}

Floats logarithm(const Floats &xs) {
  auto finish = [](float x, int64_t fraction) {
    int64_t sum = (fraction >> 2) + (int64_t{exponentOf(x)} << 36);
    float value = scaled(sum < 0 ? sum + 1 : sum, -36);
    return x < 0 ? NAN : x == 0 ? -HUGE_VALF : x == 1 ? 0 : isNormal(x) ? value : x;
  };
  Row positions = map([](float x) { return bitsOf(x) & fractionMask; }, xs);
  return map(finish, xs, evaluate<lg2Segments>(positions));
}

/// The angle becomes a fraction of a turn, in 25 bits.
Floats wave(const Floats &xs, bool isCosine) {
  auto toTurn = [=](float x) -> uint32_t {
    double turns = truncated((std::isfinite(x) ? std::abs(x) : 0) * 0x1.45f306p-3);
    return static_cast<int32_t>((turns - std::floor(turns)) * 0x1p25) + (isCosine ? 1 << 23 : 0);
  };
  auto finish = [=](float x, uint32_t turn, int64_t sum) {
    float magnitude = scaled(sum, -37);
    bool isNegative = ((turn >> 24 & 1) != 0) != (!isCosine && std::signbit(x));
    return !std::isfinite(x) ? NAN : isNegative ? -magnitude : magnitude;
  };
  Row turns = map(toTurn, xs);
  Row positions = map(
      [](uint32_t turn) { return ((turn >> 23 & 1) != 0 ? ~turn : turn) & fractionMask; }, turns);
  return map(finish, xs, turns, evaluate<sinSegments>(positions));
}

/// The unit's own segments are not known. These chords err as much, by up to 2^-16.
[[gnu::noinline]] float hyperbolicTangent(double x) {
  if (!(std::abs(x) >= 0x1p-8))
    return x;
  if (std::abs(x) >= 8)
    return std::copysign(1.0, x);
  double width = std::ldexp(1.0, std::ilogb(x) - 7);
  double start = std::trunc(x / width) * width;
  double along = std::trunc((x - start) / width * 1024) / 1024;
  double end = start + std::copysign(width, x);
  return truncated(std::lerp(std::tanh(start), std::tanh(end), std::abs(along)));
}

/// One pass through the unit.
[[gnu::noinline]] Floats unit(Opcode opcode, const Floats &given) {
  return inVectors([&, opcode] {
    Floats xs = map([](float x) { return flushed(x); }, given);
    switch (opcode) {
    case Opcode::Reciprocal: return reciprocal(xs);
    case Opcode::SquareRoot:
    case Opcode::ReciprocalRoot: return root(xs, opcode == Opcode::ReciprocalRoot);
    case Opcode::Exp2: return power(xs);
    case Opcode::Log2: return logarithm(xs);
    case Opcode::Sine:
    case Opcode::Cosine: return wave(xs, opcode == Opcode::Cosine);
    default: return map(hyperbolicTangent, given);
    }
  });
}

/// Many values are mostly divided by the same divisors, so the last reciprocals are kept.
const Floats &reciprocalsOf(const Floats &divisors) {
  thread_local Floats last{};
  thread_local Floats reciprocals = unit(Opcode::Reciprocal, last);
  if (lanesWhere([&](unsigned lane) { return bitsOf(divisors[lane]) != bitsOf(last[lane]); }) != 0)
    reciprocals = unit(Opcode::Reciprocal, last = divisors);
  return reciprocals;
}

/// `div.approx` leaves a divisor above 2^126 as it is, and the reciprocal of that is zero.
Floats quotient(const Floats &as, const Floats &bs, bool hasFullRange, bool flushes) {
  auto scaleOf = [=](float b) {
    return !flushes && std::abs(b) < FLT_MIN        ? 0x1p24F
           : hasFullRange && std::abs(b) > 0x1p126F ? 0.25F
                                                    : 1.F;
  };
  Floats scales = map(scaleOf, bs);
  const Floats &reciprocals = reciprocalsOf(map(std::multiplies<>(), bs, scales));
  if (!flushes)
    return map([](float a, float scale, float r) { return a * scale * r; }, as, scales,
               reciprocals);
  auto times = [](float x, float y) {
    // A product is subnormal if it is so after rounding to the full precision.
    bool vanishes = std::abs(static_cast<float>(2.0 * flushed(x) * y)) < 2 * FLT_MIN;
    return (vanishes ? std::copysign(0.F, x) : flushed(x)) * y;
  };
  return map([&](float a, float scale, float r) { return times(times(a, scale), r); }, as, scales,
             reciprocals);
}

Floats estimateFloats(const Operation &operation, const Floats &as, const Floats &bs) {
  Opcode opcode = operation.opcode;
  bool flushes = operation.has(FlushToZero);
  if (opcode == Opcode::Divide || (opcode == Opcode::Reciprocal && !flushes)) {
    bool divides = opcode == Opcode::Divide;
    return quotient(divides ? as : map([](float) { return 1.F; }, as), divides ? bs : as,
                    !divides || operation.has(FullRange), flushes);
  }
  if (flushes || opcode == Opcode::Sine || opcode == Opcode::Cosine || opcode == Opcode::Tanh)
    return unit(opcode, as);
  if (opcode == Opcode::Exp2)
    return map([](float a, float y) { return a < -126 ? y * y : y; }, as,
               unit(opcode, map([](float a) { return a < -126 ? a / 2 : a; }, as)));
  Floats ys =
      unit(opcode, map([](float a) { return std::abs(a) < FLT_MIN ? a * 0x1p24F : a; }, as));
  float scale = opcode == Opcode::SquareRoot ? 0x1p-12F : opcode == Opcode::Log2 ? 1 : 0x1p12F;
  float shift = opcode == Opcode::Log2 ? 24 : 0;
  return map([=](float a, float y) { return std::abs(a) < FLT_MIN ? y * scale - shift : y; }, as,
             ys);
}

/// It reads and writes only the upper 32 bits, and knows no subnormal numbers either.
WarpRegister estimateDoubles(Opcode opcode, const WarpRegister &bits) {
  auto flush = [](double x) { return std::abs(x) < DBL_MIN ? std::copysign(0.0, x) : x; };
  Floats significands;
  std::array<int, warpSize> exponents;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    double x = flush(std::bit_cast<double>(bits[lane] >> 32 << 32));
    exponents[lane] = std::isnormal(x) ? std::ilogb(x) & ~1 : 0;
    significands[lane] = static_cast<float>(std::ldexp(x, -exponents[lane]));
  }
  Floats estimates = unit(opcode, significands);
  WarpRegister results;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    int exponent = -exponents[lane] / (opcode == Opcode::ReciprocalRoot ? 2 : 1);
    double result = flush(std::ldexp(double{estimates[lane]}, exponent));
    results[lane] = (std::isnan(result) ? 0x7fffffff : std::bit_cast<uint64_t>(result) >> 32) << 32;
  }
  return results;
}

uint64_t narrowed(float result, Scalar type) {
  if (std::isnan(result))
    return ~uint64_t{0} >> (65 - bitWidth(type));
  double nearest = roundTo(result, type);
  return encodeFloat(std::isinf(nearest) ? nearest : roundTo(result, type, Rounding::TowardZero),
                     type);
}

} // namespace

void estimateSingles(const Operation &operation, const Row &a, const Row &b, Row &results) {
  inVectors([&] {
    auto number = [](uint32_t bits) { return std::bit_cast<float>(bits); };
    Floats values = estimateFloats(operation, map(number, a), map(number, b));
    forEachLane([&](unsigned lane) {
      results[lane] = std::isnan(values[lane]) ? 0x7fffffff : bitsOf(values[lane]);
    });
  });
}

WarpRegister estimate(const Operation &operation, const WarpRegister &a) {
  Scalar type = operation.type.scalar;
  if (type == Scalar::F64)
    return estimateDoubles(operation.opcode, a);
  Floats values =
      unit(operation.opcode,
           map([&](uint64_t x) { return static_cast<float>(decodeFloat(x, type)); }, a));
  return map([&](float value) { return narrowed(value, type); }, values);
}

} // namespace tilecheck::emulator::ptx
