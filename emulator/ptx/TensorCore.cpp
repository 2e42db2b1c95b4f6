// The model is that of Hopper. A block of products and the accumulator are aligned to the largest
// exponent, cut to a fixed number of bits, and added exactly. A product's exponent is the sum of
// its factors', so it is not normalised. Blackwell's scales and its fp4 products follow the model
// of the `mmasim` package.
#include "emulator/ptx/TensorCore.h"

#include "emulator/ptx/lanes/Execute.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilecheck::emulator::ptx {
namespace {

/// So low that a product with a zero never has the largest exponent.
constexpr int zeroExponent = -10000;
/// Nothing is aligned to less.
constexpr int lowestExponent = -133;
/// Above that of any finite product, with its scales.
constexpr int highestExponent = 400;

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

int exponentOf(double value) {
  return static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
}

enum class Input : uint8_t { Factor, Accumulator };

struct Scale {
  double value = 0;
  int exponent = 0;

  Scale(uint32_t word, unsigned block, Scales::Format format) {
    uint8_t bits = word >> 8 * block;
    if (format == Scales::Format::Ue4m3) {
      value = decodeFloat(bits & 0x7f, Scalar::F8E4M3FN);
      exponent = std::max(bits >> 3 & 15, 1) - 7;
    } else {
      exponent = bits - 127;
      value = bits == 0xff ? std::nan("") : powerOfTwo(exponent);
    }
  }
};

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

  /// `scaleAt` takes the index of an element.
  template <typename ScaleAt>
  void scale(ScaleAt scaleAt) {
    for (size_t index = 0; index < values.size(); ++index) {
      Scale factor = scaleAt(index);
      values[index] *= factor.value;
      exponents[index] += factor.exponent;
      isFinite &= std::isfinite(factor.value);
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

void addFloats(const Matrix &left, const Matrix &right, Matrix &sums, int keptBits,
               const Scales &blockScales = {}) {
  Unpacked a(left, Input::Factor);
  Unpacked b(right, Input::Factor);
  const Unpacked c(sums, Input::Accumulator);
  const size_t depth = left.columns;
  const size_t width = sums.columns;
  if (blockScales.count != 0) {
    a.scale([&](size_t at) { return Scale(blockScales.left[at / depth], 0, blockScales.format); });
    b.scale([&](size_t at) { return Scale(blockScales.right[at % width], 0, blockScales.format); });
  }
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
      scales[n] = powerOfTwo(keptBits - std::clamp(largest[n], lowestExponent, highestExponent));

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

/// Each 16 products are added exactly, and become one term that has the exponent of its scales.
void addPackedFp4(const Matrix &left, const Matrix &right, Matrix &sums, const Scales &scales) {
  constexpr unsigned groups = 4, groupSize = 16, depth = groups * groupSize;
  constexpr int keptBits = 35, lowest = -139;
  // Twice the value is an integer.
  struct Line {
    std::array<int16_t, depth> doubled;
    std::array<uint16_t, groups> nonzeros{};
    std::array<double, groups> scales;
    std::array<int, groups> exponents;
  };
  auto lineOf = [&](const uint64_t *bits, size_t stride, uint32_t word) {
    constexpr std::array<int16_t, 8> magnitudes{0, 1, 2, 3, 4, 6, 8, 12};
    Line line;
    for (unsigned k = 0; k < depth; ++k, bits += stride) {
      line.doubled[k] = (*bits & 8) != 0 ? -magnitudes[*bits & 7] : magnitudes[*bits & 7];
      line.nonzeros[k / groupSize] |= line.doubled[k] != 0 ? 1 << k % groupSize : 0;
    }
    for (unsigned group = 0; group < groups; ++group) {
      Scale scale(word, group * scales.count / groups, scales.format);
      line.scales[group] = scale.value / 2;
      line.exponents[group] = scale.value == 0 ? zeroExponent : scale.exponent;
    }
    return line;
  };
  std::vector<Line> columns;
  columns.reserve(sums.columns);
  for (unsigned n = 0; n < sums.columns; ++n)
    columns.push_back(lineOf(&right.bits[n], sums.columns, scales.right[n]));
  const Unpacked c(sums, Input::Accumulator);
  for (size_t row = 0, at = 0; row < sums.rows; ++row) {
    const Line a = lineOf(&left.bits[row * depth], 1, scales.left[row]);
    for (const Line &b : columns) {
      std::array<double, groups> terms;
      int largest = c.exponents[at];
      for (unsigned group = 0; group < groups; ++group) {
        int sum = 0;
        for (unsigned k = group * groupSize; k < (group + 1) * groupSize; ++k)
          sum += a.doubled[k] * b.doubled[k];
        terms[group] = sum * a.scales[group] * b.scales[group];
        if ((a.nonzeros[group] & b.nonzeros[group]) != 0)
          largest = std::max(largest, a.exponents[group] + b.exponents[group]);
      }
      double scale = powerOfTwo(keptBits - std::clamp(largest, lowest, highestExponent));
      double total = std::trunc(c.values[at] * scale);
      for (double term : terms)
        total += std::trunc(term * scale);
      sums.bits[at++] = pack(total / scale, Scalar::F32, keptBits);
    }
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

void multiplyAndAdd(const Matrix &a, const Matrix &b, Matrix &sums, Summation summation,
                    const Scales &scales) {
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
          return zeroExtend(
              summation.saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum, 32);
        });
  } else if (scales.count > 1) {
    addPackedFp4(a, b, sums, scales);
  } else {
    addFloats(a, b, sums, summation.keptBits(a.type), scales);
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
    addFloats(left, right, products, Summation::fractionBits);
  }
  Operation add{.opcode = Opcode::Add, .type = sums.type};
  add.addSource({sums.type});
  add.addSource({sums.type});
  const uint64_t *terms = products.bits.data();
  compute(add, {sums.bits.data(), terms, terms, terms}, sums.bits);
}

} // namespace tilecheck::emulator::ptx
