// Functions with an integer result: tests of a float, its conversions, and functions of integers.
#include "interp/mathlib/Call.h"
#include "interp/mathlib/Samples.h"

#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace tilecheck {
namespace {

/// Empty where the libraries differ or promise nothing.
using Answer = std::optional<int64_t>;

Answer ifItFits(double whole) {
  return whole >= -0x1p63 && whole < 0x1p63 ? Answer(static_cast<int64_t>(whole)) : std::nullopt;
}

/// Each is monotone between zero and the smallest normal numbers, whose magnitude is `normal`.
struct FloatRow {
  llvm::StringRef names;
  Answer (*meaning)(double x, double normal);
};

// clang-format off
constexpr auto floatRows = std::to_array<FloatRow>({
    {"isnan isnand",              [](double x, double) -> Answer { return std::isnan(x); }},
    {"isinf isinfd",              [](double x, double) -> Answer { return std::isinf(x); }},
    {"isfinite isfinited finite", [](double x, double) -> Answer { return std::isfinite(x); }},
    {"isnormal",                  [](double x, double normal) -> Answer { return std::isfinite(x) && std::abs(x) >= normal; }},
    {"signbit signbitd",          [](double x, double) -> Answer { return std::signbit(x); }},
    {"llrint",                    [](double x, double) { return ifItFits(std::rint(x)); }},
    {"llround",                   [](double x, double) { return ifItFits(std::round(x)); }},
    {"ilogb",                     [](double x, double) { return std::isnan(x) ? Answer() : ifItFits(std::clamp<double>(std::logb(x), INT32_MIN, INT32_MAX)); }},
});
// clang-format on

class FunctionOfFloat final : public LaneFunction {
public:
  FunctionOfFloat(const FloatRow &row, const Call &call)
      : meaning(row.meaning), type(call.operands[0]), result(call.result),
        normal(smallestNormal(type)) {}

  bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                size_t lanes) const override {
    // What NVIDIA's library gives.
    auto lowest = static_cast<uint64_t>(IntRange::anything(bitWidth(result)).lo);
    for (size_t lane = 0; lane < lanes; ++lane) {
      auto x = readLane<double>(operands[0], type, lane);
      writeIntegerLane(results[0], result, lane,
                       meaning(x, normal).value_or(x > 0 ? ~lowest : lowest));
    }
    return true;
  }

  void bound(std::span<const Legal> operands, std::span<Legal> results) const override {
    Interval x = roundedOutwards(std::get<Interval>(operands[0]), type);
    results[0] = rangeOver(type == Scalar::F32 ? withFlushed(x, type) : x);
  }

private:
  IntRange rangeOver(const Interval &x) const {
    unsigned width = bitWidth(result);
    int64_t lo = INT64_MAX;
    int64_t hi = INT64_MIN;
    for (double sample : samplesOf(x, {-normal, normal})) {
      Answer answer = meaning(sample, normal);
      if (!answer)
        return IntRange::anything(width);
      lo = std::min(lo, signExtend(*answer, width));
      hi = std::max(hi, signExtend(*answer, width));
    }
    return lo <= hi ? IntRange::between(lo, hi) : IntRange::anything(width);
  }

  decltype(FloatRow::meaning) meaning;
  Scalar type;
  Scalar result;
  double normal;
};

Answer power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1)
    return base == 0 ? std::nullopt : Answer(0);
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto rest = static_cast<uint64_t>(exponent); rest != 0; rest >>= 1, square *= square)
    result *= (rest & 1) != 0 ? square : 1;
  return static_cast<int64_t>(result);
}

/// A count lies from zero to the operand's width.
enum class Gives : uint8_t { Count, Value };

struct IntegerRow {
  llvm::StringRef names;
  size_t arity;
  Gives gives;
  /// `a` is zero-extended and `b` sign-extended.
  Answer (*meaning)(uint64_t a, int64_t b, unsigned width);
};

// clang-format off
constexpr auto integerRows = std::to_array<IntegerRow>({
    {"ctlz clz clzll clz_u32 clz_u64",              1, Gives::Count, [](uint64_t a, int64_t, unsigned width) -> Answer { return width - std::bit_width(a); }},
    {"cttz",                                        1, Gives::Count, [](uint64_t a, int64_t, unsigned width) -> Answer { return a == 0 ? width : std::countr_zero(a); }},
    {"ffs ffsll",                                   1, Gives::Count, [](uint64_t a, int64_t, unsigned) -> Answer { return a == 0 ? 0 : std::countr_zero(a) + 1; }},
    {"ctpop popc popcll popcount_u32 popcount_u64", 1, Gives::Count, [](uint64_t a, int64_t, unsigned) -> Answer { return std::popcount(a); }},
    {"absi abs llabs iabs",                         1, Gives::Value, [](uint64_t a, int64_t, unsigned width) -> Answer { return signExtend(a, width) < 0 ? -a : a; }},
    {"ipowi",                                       2, Gives::Value, [](uint64_t a, int64_t b, unsigned width) { return power(signExtend(a, width), b); }},
});
// clang-format on

class FunctionOfIntegers final : public LaneFunction {
public:
  FunctionOfIntegers(const IntegerRow &row, const Call &call)
      : row(row), type(call.operands[0]), result(call.result) {}

  bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                size_t lanes) const override {
    for (size_t lane = 0; lane < lanes; ++lane) {
      Answer answer = at(readLane<int64_t>(operands.front(), type, lane),
                         readLane<int64_t>(operands.back(), type, lane));
      writeIntegerLane(results[0], result, lane, answer.value_or(0));
    }
    return true;
  }

  void bound(std::span<const Legal> operands, std::span<Legal> results) const override {
    const auto &a = std::get<IntRange>(operands.front());
    const auto &b = std::get<IntRange>(operands.back());
    if (Answer answer = a.isPoint() && b.isPoint() ? at(a.lo, b.lo) : std::nullopt)
      results[0] = legalPoint(*answer, result);
    else if (row.gives == Gives::Count && result != Scalar::I1)
      results[0] = IntRange::between(0, bitWidth(type));
    else
      results[0] = legalAnything(result);
  }

private:
  Answer at(int64_t a, int64_t b) const {
    return row.meaning(zeroExtend(a, bitWidth(type)), b, bitWidth(type));
  }

  const IntegerRow &row;
  Scalar type;
  Scalar result;
};

} // namespace

LaneFunctionPtr findDiscreteFunction(const Call &call) {
  if (call.operands.empty() || !llvm::all_equal(call.operands))
    return nullptr;
  if (isFloat(call.operands[0])) {
    // A narrower result would wrap, and the function would no longer be monotone.
    bool isWideEnough = (!call.isOneOf("llrint llround") || call.result == Scalar::I64) &&
                        (call.name != "ilogb" || call.result >= Scalar::I32);
    for (const FloatRow &row : floatRows)
      if (call.isOneOf(row.names) && call.operands.size() == 1 && isWideEnough)
        return std::make_shared<FunctionOfFloat>(row, call);
    return nullptr;
  }
  for (const IntegerRow &row : integerRows)
    if (call.isOneOf(row.names) && call.operands.size() == row.arity)
      return std::make_shared<FunctionOfIntegers>(row, call);
  return nullptr;
}

} // namespace tilecheck
