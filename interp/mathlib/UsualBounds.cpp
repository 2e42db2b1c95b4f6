#include "interp/mathlib/UsualBounds.h"

#include "support/Vectors.h"

#include "llvm/ADT/StringSwitch.h"

#include <numbers>

#define HWY_TARGET_INCLUDE "interp/mathlib/UsualBounds.cpp"
#include <hwy/foreach_target.h>

#include "interp/range/Interval-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

using R = Range<Doubles>;
using Mask = Doubles::Mask;
using std::numbers::ln2;

/// The true values of a function at the two ends of an interval, to 40 bits or more, in either
/// order. They bound its values in the lanes where it `isMonotone`.
struct AtEnds {
  Doubles first, second;
  Mask isMonotone;
};

Doubles exp(Doubles x) { return hn::Exp(Tag<double>(), least(most(x, -700.0), 700.0).raw); }

AtEnds naturalPower(Doubles lo, Doubles hi) { return {exp(lo), exp(hi), Mask::of(true)}; }
AtEnds binaryPower(Doubles lo, Doubles hi) { return naturalPower(lo * ln2, hi * ln2); }

/// It may also be exp2 of a rounded product.
AtEnds loweredPower(Doubles lo, Doubles hi) {
  auto lowered = [](Doubles x) HWY_ATTR {
    return roundTo(x * std::numbers::log2e_v<float>, singleLimits) * ln2;
  };
  return naturalPower(least(lo, lowered(lo)), most(hi, lowered(hi)));
}

/// For a function of the positive numbers.
template <Doubles (*function)(Doubles)>
AtEnds onPositives(Doubles lo, Doubles hi) {
  Mask isInside = (lo > 0.0) & (hi < infinity);
  return {function(choose(isInside, lo, 1.0)), function(choose(isInside, hi, 1.0)), isInside};
}

Doubles log(Doubles x) { return hn::Log(Tag<double>(), x.raw); }
Doubles log2(Doubles x) { return log(x) * (1 / ln2); }
Doubles log1p(Doubles x) { return hn::Log1p(Tag<double>(), x.raw); }
Doubles sqrt(Doubles x) { return hn::Sqrt(x.raw); }
Doubles rsqrt(Doubles x) { return Doubles(1.0) / sqrt(x); }

/// For an odd function that rises to 1, which is its nearest float from `limit` on.
template <Doubles (*function)(Doubles), int limit>
AtEnds sigmoid(Doubles lo, Doubles hi) {
  auto at = [](Doubles x) HWY_ATTR { return withSignOf(x, function(least(abs(x), limit))); };
  return {at(lo), at(hi), isFinite(lo) & isFinite(hi)};
}

Doubles tanh(Doubles x) { return hn::Tanh(Tag<double>(), x.raw); }

/// The series of erf(x) * exp(x * x), whose terms are all positive.
Doubles erf(Doubles x) {
  static constexpr auto terms = [] {
    std::array<double, 60> inverses{2 * std::numbers::inv_sqrtpi};
    for (size_t n = 1; n < inverses.size(); ++n)
      inverses[n] = inverses[n - 1] / (double(n) + 0.5);
    return inverses;
  }();
  Doubles square = x * x, fourth = square * square, even = 0.0, odd = 0.0;
  for (size_t n = terms.size(); n > 0; n -= 2) {
    even = hn::MulAdd(even.raw, fourth.raw, Doubles(terms[n - 2]).raw);
    odd = hn::MulAdd(odd.raw, fourth.raw, Doubles(terms[n - 1]).raw);
  }
  return x * (even + odd * square) * exp(-square);
}

/// Within `width` of a turning point, a wave is within `width * width / 2` of 1 or -1.
template <Doubles (*function)(Doubles)>
AtEnds wave(Doubles lo, Doubles hi) {
  Mask isNear = most(-lo, hi) < 0x1p14;
  Doubles first = function(choose(isNear, lo, 0.0)), second = function(choose(isNear, hi, 0.0)),
          width = hi - lo;
  // Close to a zero, the reduction of the operand costs too many bits.
  Mask isSharp = least(abs(first), abs(second)) > most(-lo, hi) * 0x1p-12;
  return {first, second,
          isNear & isSharp & ((width == 0.0) | (abs(first) + width * width < 1 - 0x1p-30))};
}

Doubles sin(Doubles x) { return hn::Sin(Tag<double>(), x.raw); }
Doubles cos(Doubles x) { return hn::Cos(Tag<double>(), x.raw); }

enum class Underflow : bool { NeedsCare, GivesZero };

/// Turns the true values at the ends into the legal results. `low` is NaN where they do not bound
/// those.
[[gnu::flatten, gnu::noinline]] void approximate(const double *lows, const double *highs,
                                                 EndArrays<float> result, size_t lanes, int ulps,
                                                 Underflow underflow) {
  for (size_t first = 0; first < lanes; first += Doubles::width) {
    Doubles low = Doubles::load(lows + first), high = Doubles::load(highs + first);
    // The float nearest to each end is sure unless it lies this close to a tie.
    auto nearest = [](Doubles x, double factor)
                       HWY_ATTR { return roundTo(x * factor, singleLimits); };
    Doubles lo = nearest(low, 1 - 0x1p-39), hi = nearest(high, 1 - 0x1p-39);
    Mask isSure = (lo == nearest(low, 1 + 0x1p-39)) & (hi == nearest(high, 1 + 0x1p-39));
    Mask isInside = (least(abs(low), abs(high)) > 0x1p-120) & (most(-low, high) < 0x1p120);
    Mask isZero = Mask::of(underflow == Underflow::GivesZero) & (low <= high) & (high < 0x1p-154);
    choose(isZero, 0.0, choose(isInside & isSure, lo, Doubles::nan()))
        .write(result.lows + first, lanes - first);
    hi.write(result.highs + first, lanes - first);
  }
  for (size_t first = 0; first < lanes; first += Floats::width) {
    size_t left = lanes - first;
    auto nearest = Range<Floats>::numbers(Floats::read(result.lows + first, left),
                                          Floats::read(result.highs + first, left));
    Range legal = choose(nearest.lo == 0.0, nearest, widenedByUlps(nearest, singleLimits, ulps));
    legal.lo.write(result.lows + first, left);
    legal.hi.write(result.highs + first, left);
  }
}

template <AtEnds (*function)(Doubles, Doubles), Underflow underflow = Underflow::NeedsCare>
[[gnu::flatten]] void boundUsual(EndArrays<const float> operand, EndArrays<float> result,
                                 size_t lanes, int ulps) {
  constexpr size_t batch = 256;
  double lows[batch], highs[batch];
  for (size_t start = 0; start < lanes; start += batch) {
    size_t count = std::min(batch, lanes - start);
    for (size_t first = 0; first < count; first += Doubles::width) {
      Doubles lo = Doubles::read(operand.lows + start + first, count - first);
      Doubles hi = Doubles::read(operand.highs + start + first, count - first);
      AtEnds ends = function(lo, hi);
      // A subnormal operand may be flushed, and the function may be exact at a zero.
      Mask isUsual = ends.isMonotone & (least(abs(lo), abs(hi)) >= 0x1p-126);
      choose(isUsual, least(ends.first, ends.second), Doubles::nan()).store(lows + first);
      most(ends.first, ends.second).store(highs + first);
    }
    approximate(lows, highs, {result.lows + start, result.highs + start}, count, ulps, underflow);
  }
}

} // namespace

UsualBounds findUsualBounds(llvm::StringRef name, Vendor vendor) {
  constexpr Underflow toZero = Underflow::GivesZero;
  return llvm::StringSwitch<UsualBounds>(name)
      .Case("exp", vendor == Vendor::Either ? boundUsual<loweredPower, toZero>
                                            : boundUsual<naturalPower, toZero>)
      .Case("exp2", boundUsual<binaryPower, toZero>)
      .Case("log", boundUsual<onPositives<log>>)
      .Case("log2", boundUsual<onPositives<log2>>)
      .Case("log1p", boundUsual<onPositives<log1p>>)
      .Cases({"sqrt", "dsqrt_rn"}, boundUsual<onPositives<sqrt>>)
      .Case("rsqrt", boundUsual<onPositives<rsqrt>>)
      .Case("tanh", boundUsual<sigmoid<tanh, 20>>)
      .Case("erf", boundUsual<sigmoid<erf, 4>>)
      .Case("sin", boundUsual<wave<sin>>)
      .Case("cos", boundUsual<wave<cos>>)
      .Default(nullptr);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

UsualBounds findUsualBounds(llvm::StringRef name, Vendor vendor) {
  return TILECHECK_DISPATCH(findUsualBounds)(name, vendor);
}

} // namespace tilecheck
#endif
