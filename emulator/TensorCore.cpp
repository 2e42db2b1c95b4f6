// The model is that of Hopper. A block of products and the accumulator are aligned to the largest
// exponent, cut to a fixed number of bits, and added exactly. A product's exponent is the sum of
// its factors', so it is not normalised.
#include "emulator/TensorCore.h"

#include "emulator/ptx/Execute.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilecheck::emulator {
namespace {

/// So low that a product with a zero never has the largest exponent.
constexpr int zeroExponent = -10000;
/// Nothing is aligned to less.
constexpr int lowestExponent = -133;

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

int exponentOf(double value) {
  return static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
}

enum class Input : uint8_t { Factor, Accumulator };

struct Unpacked {
  std::vector<double> values;
  /// As the format stores them, so a subnormal number has that of the smallest normal one.
  std::vector<int> exponents;
  bool isFinite = true;

  Unpacked(const Matrix &matrix, Input input) {
    Scalar type = matrix.type.scalar;
    uint64_t kept =
        input == Input::Factor && type == Scalar::F32 ? ~uint64_t{0x1fff} : ~uint64_t{0};
    int lowest = formatOf(type).minExponent;
    values.reserve(matrix.bits.size());
    exponents.reserve(matrix.bits.size());
    for (uint64_t bits : matrix.bits) {
      double value = values.emplace_back(decodeFloat(bits & kept, type));
      exponents.push_back(value == 0 ? zeroExponent : std::max(exponentOf(value), lowest));
      isFinite &= std::isfinite(value);
    }
  }
};

uint64_t pack(double sum, Scalar type, int keptBits) {
  if (std::isnan(sum))
    return (uint64_t{1} << (bitWidth(type) - 1)) - 1;
  bool truncates = type == Scalar::F32 && std::abs(sum) < 0x1p128;
  double rounded = roundTo(sum, type, truncates ? Rounding::TowardZero : Rounding::NearestEven);
  uint64_t bits = rounded == 0 ? 0 : encodeFloat(rounded, type);
  return truncates && keptBits < 23 ? bits & -(uint64_t{1} << (23 - keptBits)) : bits;
}

void addFloats(const Matrix &left, const Matrix &right, Matrix &sums) {
  const Unpacked a(left, Input::Factor);
  const Unpacked b(right, Input::Factor);
  const Unpacked c(sums, Input::Accumulator);
  const int keptBits = isFloat8(left.type.scalar) ? fp8FractionBits : fractionBits;
  const size_t depth = left.columns;
  const size_t width = sums.columns;
  std::vector<int> largest(width);
  std::vector<double> scales(width);
  std::vector<double> totals(width);
  for (size_t row = 0; row < sums.rows; ++row) {
    std::copy_n(&c.exponents[row * width], width, largest.begin());
    for (size_t k = 0; k < depth; ++k)
      for (size_t n = 0; n < width; ++n)
        largest[n] =
            std::max(largest[n], a.exponents[row * depth + k] + b.exponents[k * width + n]);
    for (size_t n = 0; n < width; ++n)
      scales[n] = powerOfTwo(keptBits - std::clamp(largest[n], lowestExponent, 256));

    // An aligned term is below 2^27. Only infinities and NaNs need the slower way to cut it.
    auto addAll = [&](auto cut) {
      for (size_t n = 0; n < width; ++n)
        totals[n] = cut(c.values[row * width + n] * scales[n]);
      for (size_t k = 0; k < depth; ++k) {
        double factor = a.values[row * depth + k];
        for (size_t n = 0; n < width; ++n)
          totals[n] += cut(factor * b.values[k * width + n] * scales[n]);
      }
    };
    if (a.isFinite && b.isFinite && c.isFinite)
      addAll([](double term) { return static_cast<double>(static_cast<int32_t>(term)); });
    else
      addAll([](double term) { return std::trunc(term) + 0.0; });
    for (size_t n = 0; n < width; ++n)
      sums.at(row, n) = pack(totals[n] / scales[n], sums.type.scalar, keptBits);
  }
}

/// Sets each sum to `finish` of a chain of `step`s, along K from the first.
template <typename Start, typename Next, typename Finish>
void chain(const Matrix &a, const Matrix &b, Matrix &sums, Start start, Next next, Finish finish) {
  for (unsigned row = 0; row < sums.rows; ++row)
    for (unsigned n = 0; n < sums.columns; ++n) {
      auto sum = start(sums.at(row, n));
      for (unsigned k = 0; k < a.columns; ++k)
        sum = next(a.bits[row * a.columns + k], b.bits[k * b.columns + n], sum);
      sums.at(row, n) = finish(sum);
    }
}

} // namespace

void multiplyAndAdd(const Matrix &a, const Matrix &b, Matrix &sums, bool saturates) {
  if (sums.type.scalar == Scalar::F64) {
    auto number = [](uint64_t bits) { return std::bit_cast<double>(bits); };
    chain(
        a, b, sums, number,
        [&](uint64_t x, uint64_t y, double sum) { return std::fma(number(x), number(y), sum); },
        [](double sum) { return std::bit_cast<uint64_t>(sum); });
  } else if (!sums.type.isFloat()) {
    chain(
        a, b, sums, [](uint64_t bits) { return signExtend(bits, 32); },
        [&](uint64_t x, uint64_t y, int64_t sum) -> int64_t {
          return sum + a.type.extend(x) * b.type.extend(y);
        },
        [&](int64_t sum) {
          return zeroExtend(saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum, 32);
        });
  } else {
    addFloats(a, b, sums);
  }
}

// Each half takes two of every four neighbours along K.
void multiplyAndAddAsF16(const Matrix &a, const Matrix &b, Matrix &sums) {
  auto widen = [](const Matrix &from, size_t row, size_t column) {
    return encodeFloat(decodeFloat(from.bits[row * from.columns + column], from.type.scalar),
                       Scalar::F16);
  };
  Matrix products(sums.type, sums.rows, sums.columns);
  for (unsigned half : {0, 1}) {
    Matrix left({Scalar::F16}, a.rows, a.columns / 2);
    Matrix right({Scalar::F16}, b.rows / 2, b.columns);
    for (unsigned k = 0; k < left.columns; ++k) {
      unsigned from = k / 2 * 4 + 2 * half + k % 2;
      for (unsigned row = 0; row < a.rows; ++row)
        left.at(row, k) = widen(a, row, from);
      for (unsigned column = 0; column < b.columns; ++column)
        right.at(k, column) = widen(b, from, column);
    }
    addFloats(left, right, products);
  }
  ptx::Operation add{.opcode = ptx::Opcode::Add, .type = sums.type};
  add.addSource({sums.type});
  add.addSource({sums.type});
  const uint64_t *terms = products.bits.data();
  ptx::compute(add, {sums.bits.data(), terms, terms, terms}, sums.bits);
}

} // namespace tilecheck::emulator
