// Each function works in double, to about 30 bits, and has no branch that a select cannot replace.
#include "interp/mathlib/FloatKernels.h"

#include "support/Vectors.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace tilecheck::kernels {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

/// The coefficients start with the constant one. Two chains in x * x halve the latency.
template <size_t Size>
double polynomial(const std::array<double, Size> &terms, double x) {
  static_assert(Size % 2 == 0);
  double even = terms[Size - 2];
  double odd = terms[Size - 1];
  for (size_t i = Size - 2; i > 0; i -= 2) {
    even = std::fma(even, x * x, terms[i - 2]);
    odd = std::fma(odd, x * x, terms[i - 1]);
  }
  return std::fma(odd, x, even);
}

/// A NaN passes through.
float limited(float x, float limit) { return std::abs(x) > limit ? std::copysign(limit, x) : x; }

/// 2^x, as scale * (1 + excess).
struct Power {
  double scale;
  double excess;
};

/// For |x| up to 1000.
Power powerOfTwo(double x) {
  // The addition rounds x to an integer, and leaves that integer in the low bits.
  constexpr double shifter = 0x1.8p52;
  constexpr size_t terms = 8;
  double shifted = x + shifter;
  double rest = (x - (shifted - shifter)) * ln2;
  constexpr auto taylor = [] {
    std::array<double, terms> inverses{};
    for (size_t n = 1, factorial = 1; n <= terms; factorial *= ++n)
      inverses[n - 1] = 1 / static_cast<double>(factorial);
    return inverses;
  }();
  return {std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52),
          rest * polynomial(taylor, rest)};
}

/// `scale` times the binary logarithm.
float logarithm(float x, double scale) {
  bool isTiny = x < 0x1p-126F;
  auto bits = std::bit_cast<uint32_t>(isTiny ? x * 0x1p23F : x);
  // x = 2^exponent * m, with m between sqrt(1/2) and sqrt(2), and log m = 2 atanh(s).
  int32_t exponent = static_cast<int32_t>(bits - 0x3f3504f3) >> 23;
  double m = std::bit_cast<float>(bits - (static_cast<uint32_t>(exponent) << 23));
  double s = (m - 1) / (m + 1);
  constexpr std::array taylor{2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11};
  double whole = exponent - (isTiny ? 23 : 0);
  auto result = static_cast<float>((whole + s * polynomial(taylor, s * s) * log2e) * scale);
  result = x == 0 ? -HUGE_VALF : result;
  result = x < 0 ? NAN : result;
  return x < HUGE_VALF ? result : x;
}

float hyperbolicTangent(float x) {
  auto [scale, excess] = powerOfTwo(std::abs(limited(x, 20)) * (2 * log2e));
  double lessOne = (scale - 1) + scale * excess;
  return std::copysign(static_cast<float>(lessOne / (lessOne + 2)), x);
}

float errorFunction(float x) {
  // Interpolates erf(x) / x at the Chebyshev nodes of t = 12 / (12 + x * x), for |x| up to 4.
  constexpr std::array fit{0.11427283549302969, -0.7379355319225811, 10.744017096954005,
                           -57.10466335304469,  195.6586346791435,   -455.45243413377943,
                           739.6425054582378,   -834.6909630856427,  638.6468180217321,
                           -313.53569742359355, 88.94858957049001,   -11.104764967859118};
  double wide = limited(x, 4);
  return static_cast<float>(wide * polynomial(fit, 12 / (12 + wide * wide)));
}

} // namespace

#define TILECHECK_KERNEL(name, expression)                                                         \
  void name(const float *const *operands, float *results, size_t lanes) {                          \
    forLanes<Vectors::Avx512>(lanes, [=, values = operands[0]](size_t lane) {                      \
      float x = values[lane];                                                                      \
      results[lane] = static_cast<float>(expression);                                              \
    });                                                                                            \
  }

TILECHECK_KERNEL(floor, std::floor(x))
TILECHECK_KERNEL(ceil, std::ceil(x))
TILECHECK_KERNEL(sqrt, std::sqrt(x))
TILECHECK_KERNEL(rsqrt, 1 / std::sqrt(static_cast<double>(x)))
TILECHECK_KERNEL(log, logarithm(x, ln2))
TILECHECK_KERNEL(log2, logarithm(x, 1))
TILECHECK_KERNEL(tanh, hyperbolicTangent(x))
TILECHECK_KERNEL(erf, errorFunction(x))

} // namespace tilecheck::kernels
