// Properties of every function: MPFR's value is legal, and so is each value inside a range.
#include "support/Text.h"
#include "tests/unit/mathlib/Harness.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <mpfr.h>

#include <cstring>
#include <random>

namespace tilecheck::test {
namespace {

using enum Scalar;
/// RapidCheck draws one seed for each run, which then goes through all functions.
using Random = std::mt19937_64;

double uniform(Random &random, double lo, double hi) {
  return std::uniform_real_distribution(lo, hi)(random);
}

/// Favours the places where functions turn, end or overflow.
uint64_t randomLane(Random &random, Scalar type) {
  unsigned width = bitWidth(type);
  if (random() % 8 == 0)
    return zeroExtend(random(), width);
  if (!isFloat(type))
    return zeroExtend(random() % 24 - 8, width);
  const std::array<double, 12> values{0,
                                      infinity,
                                      1,
                                      smallestNormal(type),
                                      std::ldexp(1, -static_cast<int>(random() % 150)),
                                      std::round(uniform(random, 0, 24)) / 2,
                                      1 + uniform(random, -1e-4, 1e-4),
                                      uniform(random, 0, 1),
                                      uniform(random, 0, 3),
                                      uniform(random, 0, 12),
                                      uniform(random, 0, 130),
                                      std::exp2(uniform(random, -30, 30))};
  double value = values[random() % values.size()] * (random() % 3 == 0 ? -1 : 1);
  return encodeFloat(roundTo(value, type, Rounding::NearestEven, Overflow::Standard), type);
}

/// A range that holds `bits`, anywhere from a point to everything.
Legal rangeAround(Random &random, uint64_t bits, Scalar type) {
  if (random() % 16 == 0)
    return legalAnything(type);
  Legal range = legalPoint(bits, type);
  for (uint64_t count = random() % 3; count > 0; --count) {
    uint64_t step = zeroExtend(random(), 1 + random() % bitWidth(type));
    uint64_t near = random() % 2 == 0 ? bits + step : bits - step;
    range = hull(range, legalPoint(random() % 2 == 0 ? near : randomLane(random, type), type));
  }
  if (auto *integers = std::get_if<IntRange>(&range); integers != nullptr && random() % 2 == 0)
    return IntRange::between(integers->lo, integers->hi);
  return range;
}

void expectRangesToHold(Random &random, const std::string &name, const Subject &subject,
                        const Bits &operands, const Bits &results) {
  std::vector<Legal> ranges(operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    ranges[i] = rangeAround(random, operands[i], subject.operandType(i));
  std::vector<Legal> bounds = subject.bound(ranges);
  for (size_t i = 0; i < results.size(); ++i) {
    Scalar type = subject.resultType(i);
    const auto *interval = std::get_if<Interval>(&bounds[i]);
    bool isOfType = interval == nullptr || rounded(*interval, type) == *interval;
    if (isOfType && allows(bounds[i], results[i], type))
      continue;
    std::string text = name;
    for (size_t j = 0; j < operands.size(); ++j)
      text += concat(" ", show(operands[j], subject.operandType(j)), " in ", show(ranges[j]));
    RC_FAIL(concat(text, " gives ", show(results[i], type), ", bound ", show(bounds[i])));
  }
}

using Named = std::vector<std::pair<std::string, Subject>>;

/// What no GPU has run: other types, AMD's library and newer instructions.
void addUnrecorded(Named &all) {
  auto add = [&](const std::string &name, const Types &operands, Scalar result) {
    all.emplace_back(name, library(name, operands, result));
  };
  for (Scalar type : {F16, BF16, F32, F64}) {
    for (const char *name : {"acosh", "asin", "cbrt", "ceil", "cos", "erfc", "exp", "expm1", "log",
                             "round", "roundeven", "rsqrt", "tan", "tanh", "trunc"})
      add(concat("math.", name), {type}, type);
    for (const char *name : {"atan2", "copysign", "powf"})
      add(concat("math.", name), {type, type}, type);
    for (const char *name : {"isnan", "isinf", "isfinite", "isnormal"})
      add(concat("math.", name), {type}, I1);
    add("math.clampf", {type, type, type}, type);
    add("math.fpowi", {type, I64}, type);
  }
  for (Scalar type : {I1, I8, I64}) {
    for (const char *name : {"ctlz", "cttz", "ctpop"})
      add(concat("math.", name), {type}, type);
    add("math.ipowi", {type, type}, type);
  }
  for (const char *name : {"j0", "y1", "lgamma", "erfinv", "sqrt"})
    add(concat("__ocml_", name, "_f32"), {F32}, F32);
  add("__triton_hip_fast_tanhf", {F32}, F32);
  for (const char *text :
       {"cvt.rp.satfinite.ue8m0x2.f32 $0, $1, $2;",
        ".reg .b8 b; cvt.rn.satfinite.e2m1x2.f32 b, $1, $2; cvt.rn.f16x2.e2m1x2 $0, b;",
        ".reg .b16 h; cvt.rz.ue8m0x2.f32 h, $1, $2; cvt.rn.bf16x2.ue8m0x2 $0, h;",
        ".reg .b64 w; mov.b64 w, {$1, $2}; mul.f32x2 w, w, w; mov.b64 {_, $0}, w;"})
    all.emplace_back(text, assembly(text, "=r,r,r", {F32, F32}, {I32}));
}

const Named &allSubjects() {
  static const Named subjects = [] {
    Named all;
    for (const Probe &probe : recordedProbes())
      if (!probe.isConversion())
        all.emplace_back(probe.text, probe.subject());
    addUnrecorded(all);
    return all;
  }();
  return subjects;
}

RC_GTEST_PROP(Ranges, HoldWhatEvaluateGivesAtAnyPointInside, ()) {
  Random random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
  for (const auto &[name, subject] : allSubjects()) {
    for (int trial = 0; trial < 4; ++trial) {
      Bits operands(subject.operands.size() * subject.function->pack());
      for (size_t i = 0; i < operands.size(); ++i)
        operands[i] = randomLane(random, subject.operandType(i));
      expectRangesToHold(random, name, subject, operands, subject.evaluate(operands));
    }
  }
}

RC_GTEST_PROP(Ranges, HoldWhatTheGpuGaveAtAnyPointInside, ()) {
  Random random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
  auto named = allSubjects().begin();
  for (const Probe &probe : recordedProbes()) {
    if (probe.isConversion())
      continue;
    size_t first = random() % probe.lanes / probe.pack * probe.pack;
    expectRangesToHold(random, probe.text, (named++)->second,
                       gather(probe.operands(), first, probe.pack),
                       gather(probe.results(), first, probe.pack));
  }
}

class Real {
public:
  explicit Real(double value = 0) {
    mpfr_init2(number, 160);
    mpfr_set_d(number, value, MPFR_RNDN);
  }
  Real(const Real &) = delete;
  Real &operator=(const Real &) = delete;
  ~Real() { mpfr_clear(number); }

  operator mpfr_ptr() { return number; }
  double to(Scalar type) const {
    return type == F32 ? mpfr_get_flt(number, MPFR_RNDN) : mpfr_get_d(number, MPFR_RNDN);
  }

private:
  mpfr_t number;
};

using Judge = void (*)(mpfr_ptr result, mpfr_ptr x, mpfr_ptr y);

template <auto Function>
void unary(mpfr_ptr result, mpfr_ptr x, mpfr_ptr) {
  Function(result, x, MPFR_RNDN);
}

template <auto Function>
void binary(mpfr_ptr result, mpfr_ptr x, mpfr_ptr y) {
  Function(result, x, y, MPFR_RNDN);
}

void logGamma(mpfr_ptr result, mpfr_ptr x, mpfr_ptr) {
  int sign = 0;
  mpfr_lgamma(result, &sign, x, MPFR_RNDN);
}

void normalCdf(mpfr_ptr result, mpfr_ptr x, mpfr_ptr spare) {
  mpfr_sqrt_ui(spare, 2, MPFR_RNDN);
  mpfr_neg(spare, spare, MPFR_RNDN);
  mpfr_div(spare, x, spare, MPFR_RNDN);
  mpfr_erfc(result, spare, MPFR_RNDN);
  mpfr_div_ui(result, result, 2, MPFR_RNDN);
}

void scaledErfc(mpfr_ptr result, mpfr_ptr x, mpfr_ptr spare) {
  mpfr_sqr(spare, x, MPFR_RNDN);
  mpfr_exp(spare, spare, MPFR_RNDN);
  mpfr_erfc(result, x, MPFR_RNDN);
  mpfr_mul(result, result, spare, MPFR_RNDN);
}

struct Judged {
  const char *name;
  Judge judge;
  size_t arity = 1;
  /// MPFR is slow or out of range beyond this.
  double limit = infinity;
};

constexpr auto judged = std::to_array<Judged>({
    {"sqrt", unary<mpfr_sqrt>},
    {"cbrt", unary<mpfr_cbrt>},
    {"exp", unary<mpfr_exp>},
    {"exp2", unary<mpfr_exp2>},
    {"exp10", unary<mpfr_exp10>},
    {"expm1", unary<mpfr_expm1>},
    {"log", unary<mpfr_log>},
    {"log2", unary<mpfr_log2>},
    {"log10", unary<mpfr_log10>},
    {"log1p", unary<mpfr_log1p>},
    {"sin", unary<mpfr_sin>},
    {"cos", unary<mpfr_cos>},
    {"tan", unary<mpfr_tan>},
    {"asin", unary<mpfr_asin>},
    {"acos", unary<mpfr_acos>},
    {"atan", unary<mpfr_atan>},
    {"sinh", unary<mpfr_sinh>},
    {"cosh", unary<mpfr_cosh>},
    {"tanh", unary<mpfr_tanh>},
    {"asinh", unary<mpfr_asinh>},
    {"acosh", unary<mpfr_acosh>},
    {"atanh", unary<mpfr_atanh>},
    {"erf", unary<mpfr_erf>},
    {"erfc", unary<mpfr_erfc>},
    {"erfcx", scaledErfc, 1, 200},
    {"normcdf", normalCdf},
    {"lgamma", logGamma},
    {"tgamma", unary<mpfr_gamma>, 1, 200},
    {"j0", unary<mpfr_j0>, 1, 200},
    {"j1", unary<mpfr_j1>, 1, 200},
    {"y0", unary<mpfr_y0>, 1, 200},
    {"y1", unary<mpfr_y1>, 1, 200},
    {"pow", binary<mpfr_pow>, 2},
    {"atan2", binary<mpfr_atan2>, 2},
    {"hypot", binary<mpfr_hypot>, 2},
    {"fmod", binary<mpfr_fmod>, 2},
    {"remainder", binary<mpfr_remainder>, 2},
});

RC_GTEST_PROP(TrueValues, AreLegalAndEvaluateIsWithinAnUlpOfThem, ()) {
  Random random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
  for (const auto &[stem, judge, arity, limit] : judged) {
    for (Scalar type : {F32, F64}) {
      std::string name = concat("__nv_", stem, type == F32 ? "f" : "");
      Subject subject = library(name, Types(arity, type), type);
      for (int trial = 0; trial < 8; ++trial) {
        Bits operands(arity);
        std::ranges::generate(operands, [&] { return randomLane(random, type); });
        double x = decodeFloat(operands.front(), type);
        if (std::abs(x) > limit)
          continue;
        Real result;
        judge(result, Real(x), Real(decodeFloat(operands.back(), type)));
        double truth = result.to(type);
        expectRangesToHold(random, name, subject, operands, {encodeFloat(truth, type)});
        uint64_t ours = subject.evaluate(operands)[0];
        // Near a zero, the host's Bessel functions have only a small absolute error.
        bool isClose =
            allows(widenedByUlps(Interval::point(truth), type, 1), ours, type) ||
            (std::abs(x) > 0.5 && std::abs(truth) < 0.01 && std::strchr("jy", stem[0]) != nullptr &&
             std::abs(decodeFloat(ours, type) - truth) < 1e-18);
        if (!isClose)
          RC_FAIL(concat(name, " of ", x, " gives ", show(ours, type), ", not ", truth));
      }
    }
  }
}

} // namespace
} // namespace tilecheck::test
