#include "interp/mathlib/RealFunction.h"

#include "interp/mathlib/RealRules.h"
#include "interp/mathlib/UsualBounds.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

bool takesInteger(const Meaning &meaning) {
  return meaning.signature.find('i') != std::string_view::npos;
}

long double inLongDouble(const Meaning &meaning, const double *point) {
  std::array<long double, maxArity> wide{};
  std::copy_n(point, meaning.signature.size(), wide.begin());
  return meaning.inLongDouble(wide.data());
}

double exactValue(const Meaning &meaning, Scalar type, const double *point) {
  if (type == Scalar::F64 || takesInteger(meaning))
    return roundTo(meaning.inDouble(point), type);
  std::array<float, maxArity> narrow{};
  std::copy_n(point, meaning.signature.size(), narrow.begin());
  std::array<const float *, maxArity> arrays{narrow.data(), &narrow[1], &narrow[2], &narrow[3]};
  float result = 0;
  meaning.overFloats(arrays.data(), &result, 1);
  return result;
}

bool isZeroOrInfinite(const Interval &x) { return x.lo == x.hi && (x.lo == 0 || std::isinf(x.lo)); }

int allowedUlps(const RealFunction &function, Vendor vendor, Scalar type) {
  auto pick = [&](Ulps ulps) { return type == Scalar::F64 ? ulps.f64 : ulps.f32; };
  int cuda = pick(function.cuda);
  int hip = pick(function.hip);
  // HIP's manual measures against the host's libm and over a part of the domain, hence one more.
  if (vendor == Vendor::Amd && hip != 0)
    ++hip;
  return vendor == Vendor::Nvidia ? cuda : std::max(cuda, hip);
}

class RealLaneFunction final : public LaneFunction {
public:
  RealLaneFunction(const RealFunction &function, const Call &call)
      : name(function.names.substr(function.names.rfind(' ') + 1)), meaning(function.meaning),
        rule(function.rule), vendor(call.vendor), types(call.operands), result(call.result),
        working(result == Scalar::F64 ? result : Scalar::F32),
        ulps(allowedUlps(function, vendor, working)) {}

  bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                size_t lanes) const override {
    auto *floats = static_cast<float *>(results[0]);
    if (working == Scalar::F32 && !takesInteger(meaning)) {
      std::array<const float *, maxArity> arrays{};
      for (size_t i = 0; i < types.size(); ++i)
        arrays[i] = static_cast<const float *>(operands[i]);
      meaning.overFloats(arrays.data(), floats, lanes);
    } else {
      for (size_t lane = 0; lane < lanes; ++lane) {
        double value = valueOfLane(operands, lane);
        if (working == Scalar::F64)
          static_cast<double *>(results[0])[lane] = value;
        else
          floats[lane] = static_cast<float>(value);
      }
    }
    if (result != working)
      roundFloats(floats, lanes, result);
    return true;
  }

  void bound(std::span<const Legal> operands, std::span<Legal> results) const override {
    Application application{&meaning, vendor, working, ulps};
    // A compile option decides whether library code flushes f32 subnormals.
    bool mayFlush = working == Scalar::F32;
    for (size_t i = 0; i < types.size(); ++i) {
      Interval &x = application.operands[i];
      if (const auto *range = std::get_if<IntRange>(&operands[i])) {
        x = {static_cast<double>(range->lo), static_cast<double>(range->hi)};
      } else {
        x = roundedOutwards(std::get<Interval>(operands[i]), types[i]);
        x = mayFlush ? withFlushed(x, working) : x;
      }
    }
    application.isExactIfSimple = llvm::all_of(application.ranges(), isZeroOrInfinite);
    Interval legal = mayFlush ? withFlushedResult(rule(application)) : rule(application);
    if (result != working) {
      // A target may have an approximation of its own for the narrow type.
      int slack = ulps != 0 && !legal.isPoint() ? 1 : 0;
      legal = widenedByUlps(rounded(legal, result), result, slack);
    }
    results[0] = legal;
  }

  bool boundFloats(std::array<const float *, 2> operand, std::array<float *, 2> ends,
                   size_t lanes) const override {
    UsualBounds usual = result == Scalar::F32 ? findUsualBounds(name, vendor) : nullptr;
    if (usual)
      usual({operand[0], operand[1]}, {ends[0], ends[1]}, lanes, ulps);
    return usual != nullptr;
  }

private:
  double valueOfLane(std::span<const void *const> operands, size_t lane) const {
    std::array<double, maxArity> point{};
    for (size_t i = 0; i < types.size(); ++i)
      point[i] = readLane<double>(operands[i], types[i], lane);
    if (ulps == 0 || working == Scalar::F32)
      return meaning.inDouble(point.data());
    return static_cast<double>(inLongDouble(meaning, point.data()));
  }

  llvm::StringRef name;
  const Meaning &meaning;
  Rule rule;
  Vendor vendor;
  llvm::SmallVector<Scalar, maxArity> types;
  Scalar result;
  /// f16 and bf16 are computed in f32.
  Scalar working;
  int ulps;
};

bool fits(const Meaning &meaning, const Call &call) {
  return bitWidth(call.result) >= 16 &&
         std::ranges::equal(meaning.signature, call.operands, [&](char letter, Scalar type) {
           return letter == 'f' ? type == call.result : !isFloat(type);
         });
}

} // namespace

Interval Application::at(const double *point) const {
  if (ulps == 0)
    return Interval::point(exactValue(*meaning, type, point));
  auto approximate = [&](auto value) {
    if (isExactIfSimple && 2 * value == std::trunc(2 * value))
      return Interval::point(static_cast<double>(value));
    return approximationsOf(value, type, ulps);
  };
  return type == Scalar::F64 ? approximate(inLongDouble(*meaning, point))
                             : approximate(meaning->inDouble(point));
}

Interval Application::atCorners(llvm::ArrayRef<double> breaks) const {
  // Most lanes are points, or have one operand that stays clear of zero.
  if (llvm::all_of(ranges(), [](const Interval &x) { return !x.mayBeNaN && x.isPoint(); }))
    return at(std::array{operands[0].lo, operands[1].lo, operands[2].lo, operands[3].lo}.data());
  if (const Interval &x = operands[0];
      ranges().size() == 1 && breaks.empty() && x.isFinite() && !x.mayBeZero())
    return hull(at(&x.lo), at(&x.hi));

  llvm::SmallVector<llvm::SmallVector<double, 8>, maxArity> samples;
  for (const Interval &x : ranges())
    samples.push_back(samplesOf(x, breaks));
  Interval result;
  forEachCorner<double>(samples, [&](const double *corner) { result.include(at(corner)); });
  return result;
}

bool Application::isAtPoint() const {
  return llvm::all_of(ranges(), [](const Interval &x) { return !(x.lo < x.hi); });
}

LaneFunctionPtr findRealFunction(const Call &call) {
  for (const RealFunction &function : realFunctions())
    if (call.isOneOf(function.names) && fits(function.meaning, call))
      return std::make_shared<RealLaneFunction>(function, call);
  return nullptr;
}

} // namespace tilecheck
