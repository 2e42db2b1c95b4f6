// exp and exp2, which work in f32 and so take far less time than the other kernels.
#include "interp/mathlib/FloatKernels.h"
#include "support/Vectors.h"

#include <bit>
#include <cmath>
#include <numbers>

#define HWY_TARGET_INCLUDE "interp/mathlib/Exponentials.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::RebindToSigned<decltype(floats)> integers;
constexpr size_t width = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;
using Integers = hn::Vec<decltype(integers)>;

/// Entry i is 2^(i / 16), as `high * (1 + low)`.
struct Table {
  std::array<float, 16> high, low;
};

constexpr Table table = [] {
  Table made{};
  for (size_t i = 0; i < made.high.size(); ++i) {
    double power = 1;
    for (int term = 24; term > 0; --term)
      power = 1 + power * (static_cast<double>(i) * std::numbers::ln2 / 16) / term;
    made.high[i] = static_cast<float>(power);
    made.low[i] = static_cast<float>(power / made.high[i] - 1);
  }
  return made;
}();

HWY_INLINE Floats all(double value) { return hn::Set(floats, static_cast<float>(value)); }

HWY_INLINE Floats fused(Floats a, Floats b, Floats c) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(floats, std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#else
  return hn::MulAdd(a, b, c);
#endif
}

/// The entries at the low four bits of `bits`.
HWY_INLINE Floats lookUp(const std::array<float, 16> &entries, Integers bits) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(floats, entries[hn::GetLane(bits) & 15]);
#else
  auto indices = hn::IndicesFromVec(floats, hn::And(bits, hn::Set(integers, width - 1)));
  Floats first = hn::TableLookupLanes(hn::LoadU(floats, entries.data()), indices);
  if constexpr (width == 16)
    return first;
  return hn::IfThenElse(hn::RebindMask(floats, hn::TestBit(bits, hn::Set(integers, 8))),
                        hn::TableLookupLanes(hn::LoadU(floats, &entries[16 - width]), indices),
                        first);
#endif
}

/// `(high + low) * 2^exponent`, to within 0.05 ulp of an f32.
struct Power {
  Floats high, low;
  Integers exponent;
};

/// `x` times the binary logarithm of the base lies between -200 and 200.
template <bool isNatural>
HWY_INLINE Power powerOf(Floats x) {
  using std::numbers::ln2;
  // The addition rounds to a whole number of sixteenths, and leaves it in the low bits.
  const Floats shifter = all(0x1.8p23);
  Floats shifted = fused(x, all(isNatural ? 16 / ln2 : 16), shifter);
  Floats sixteenths = hn::Sub(shifted, shifter);
  constexpr double step = isNatural ? ln2 / 16 : 1.0 / 16;
  Floats rest = fused(sixteenths, all(-step), x);
  rest = isNatural ? fused(sixteenths, all(static_cast<float>(step) - step), rest)
                   : hn::Mul(rest, all(ln2));

  Integers bits = hn::BitCast(integers, shifted);
  Floats high = lookUp(table.high, bits);
  Floats taylor = fused(fused(rest, all(1.0 / 24), all(1.0 / 6)), rest, all(0.5));
  Floats tail = fused(hn::Mul(rest, rest), taylor, lookUp(table.low, bits));
  return {high, fused(high, rest, hn::Mul(high, tail)),
          hn::ShiftRight<4>(hn::Sub(bits, hn::BitCast(integers, shifter)))};
}

/// Right wherever the result is a normal number.
HWY_INLINE Floats normalValueOf(const Power &power) {
  return hn::BitCast(floats, hn::Add(hn::BitCast(integers, hn::Add(power.high, power.low)),
                                     hn::ShiftLeft<23>(power.exponent)));
}

template <bool isNatural>
constexpr double limitOf(double exponent) {
  return isNatural ? exponent * std::numbers::ln2 : exponent;
}

/// For lanes of which some are NaN, or give no normal number.
template <bool isNatural>
HWY_NOINLINE Floats unusualPower(Floats x) {
  auto isZero = hn::Lt(x, all(limitOf<isNatural>(-151)));
  auto isInfinite = hn::Gt(x, all(limitOf<isNatural>(129)));
  auto isPlain = hn::Or(hn::Or(isZero, isInfinite), hn::IsNaN(x));
  Floats inside = hn::IfThenZeroElse(isPlain, x);
  Power power = powerOf<isNatural>(inside);
  Floats result = normalValueOf(power);
  if (!hn::AllTrue(floats, hn::Lt(hn::Abs(inside), all(limitOf<isNatural>(125))))) {
    // A subnormal result must be rounded only once.
    std::array<float, width> high, low;
    std::array<int32_t, width> exponent;
    hn::StoreU(power.high, floats, high.data());
    hn::StoreU(power.low, floats, low.data());
    hn::StoreU(power.exponent, integers, exponent.data());
    for (size_t i = 0; i < width; ++i)
      high[i] = static_cast<float>((static_cast<double>(high[i]) + low[i]) *
                                   std::bit_cast<double>(int64_t{exponent[i] + 1023} << 52));
    result = hn::LoadU(floats, high.data());
  }
  Floats plain = hn::IfThenZeroElse(isZero, hn::IfThenElse(isInfinite, hn::Inf(floats), x));
  return hn::IfThenElse(isPlain, plain, result);
}

template <bool isNatural>
void raise(const float *operands, float *results, size_t count) {
  auto of = [](Floats x) HWY_ATTR {
    return hn::AllTrue(floats, hn::Lt(hn::Abs(x), all(limitOf<isNatural>(125))))
               ? normalValueOf(powerOf<isNatural>(x))
               : unusualPower<isNatural>(x);
  };
  size_t done = 0;
  for (; done + width <= count; done += width)
    hn::StoreU(of(hn::LoadU(floats, operands + done)), floats, results + done);
  for (; done < count; ++done)
    results[done] = hn::GetLane(of(hn::Set(floats, operands[done])));
}

} // namespace

void exp(const float *operands, float *results, size_t count) {
  raise<true>(operands, results, count);
}

void exp2(const float *operands, float *results, size_t count) {
  raise<false>(operands, results, count);
}

} // namespace tilecheck::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck::kernels {

void exp(const float *const *operands, float *results, size_t lanes) {
  TILECHECK_DISPATCH(exp)(operands[0], results, lanes);
}

void exp2(const float *const *operands, float *results, size_t lanes) {
  TILECHECK_DISPATCH(exp2)(operands[0], results, lanes);
}

} // namespace tilecheck::kernels
#endif
