// The sums of narrow floats follow the model of CDNA 3 in the `mmasim` package. None is known for
// CDNA 4, so that gets the same.
#include "emulator/amdgcn/MatrixCore.h"

#include "emulator/amdgcn/alu/Dpp.h"
#include "emulator/amdgcn/alu/FloatRules.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Factor = MatrixProduct::Factor;

/// So many neighbours in a row of the result are summed together.
constexpr unsigned columns = 16;
constexpr unsigned maxItems = 32, maxDepth = 128;

template <typename T>
using Columns = std::array<T, columns>;

template <typename Body>
void forColumns(Body body) {
  TILECHECK_INDEPENDENT
#pragma GCC unroll 1
  for (size_t column = 0; column < columns; ++column)
    body(column);
}

/// The elements of a factor, by item and lane. A small block is read past its end.
template <typename T>
struct Elements {
  alignas(64) std::array<T, maxItems * waveSize + columns> values;
  /// For floats: two to the power of the exponent, or zero for a zero.
  alignas(64) std::array<T, maxItems * waveSize + columns> powers;
  /// Where each index of the sum starts.
  std::array<uint16_t, maxDepth> starts;
};

float decodeFp6(uint32_t bits, unsigned fraction) {
  uint32_t one = 1U << fraction, exponent = bits % 32 >> fraction;
  int bias = fraction == 3 ? 1 : 3;
  float size = scaled(bits % one + (exponent == 0 ? 0 : one),
                      static_cast<int>(std::max(exponent, 1U) - fraction) - bias);
  return (bits & 32) != 0 ? -size : size;
}

/// The bits of one item of each lane, with anything above them.
Vector itemOf(const Factor &factor, unsigned item) {
  unsigned start = item * factor.bits(), shift = start % 32;
  const Vector *words = factor.words + start / 32;
  Vector bits;
  forWave([&](unsigned lane) { bits[lane] = words[0][lane] >> shift; });
  if (shift != 0 && shift + factor.bits() > 32)
    forWave([&](unsigned lane) { bits[lane] |= words[1][lane] << (32 - shift); });
  if (factor.origins)
    gather(bits, *factor.origins, bits);
  return bits;
}

template <typename T>
void layOut(const MatrixProduct &product, const Factor &factor, Elements<T> &elements) {
  // A lane has neighbours in the sum, but of 32 bytes the second half is from the sum's second
  // half.
  unsigned items = product.itemsPerLane(), lines = product.side * product.blocks;
  unsigned run = factor.bits() == 8 ? std::min(items, 16U) : items;
  unsigned index = 0;
  for (unsigned first = 0; first < items; first += run)
    for (unsigned lane = 0; lane < waveSize; lane += lines)
      for (unsigned item = first; item < first + run; ++item)
        elements.starts[index++] = item * waveSize + lane;
  std::fill_n(&elements.values[items * waveSize], columns, 0);
  std::fill_n(&elements.powers[items * waveSize], columns, 0);
}

/// For the types that are summed exactly, or by a chain of fused multiply-adds.
template <typename T>
void readPlain(const MatrixProduct &product, const Factor &factor, Elements<T> &elements) {
  layOut(product, factor, elements);
  for (unsigned item = 0; item < product.itemsPerLane(); ++item) {
    T *values = &elements.values[item * waveSize];
    if constexpr (std::is_same_v<T, double>) {
      std::array words{factor.words, factor.words + 1};
      forWave([&](unsigned lane) { values[lane] = loop::read<double>(words.data(), lane); });
    } else {
      forWave([&, bits = itemOf(factor, item)](unsigned lane) {
        values[lane] =
            std::is_integral_v<T> ? static_cast<int8_t>(bits[lane]) : std::bit_cast<T>(bits[lane]);
      });
    }
  }
}

/// Says whether all are finite, and so near to 1 that an f32 holds each product and its scale.
template <typename T>
bool readFloats(const MatrixProduct &product, const Factor &factor, Elements<T> &elements) {
  layOut(product, factor, elements);
  float smallest = factor.fp6Fraction == 0   ? smallestNormal(factor.type)
                   : factor.fp6Fraction == 3 ? 1
                                             : 0.25;
  unsigned count = product.itemsPerLane() * waveSize;
  for (unsigned item = 0; item < product.itemsPerLane(); ++item) {
    Vector bits = itemOf(factor, item);
    if (factor.fp6Fraction != 0)
      forWave(
          [&](unsigned lane) { bits[lane] = bitsOf(decodeFp6(bits[lane], factor.fp6Fraction)); });
    else if (factor.type == Scalar::F32)
      forWave([&](unsigned lane) { bits[lane] &= ~uint32_t{0x1fff}; });
    else
      widen(bits, factor.type);
    forWave([&, first = size_t{item} * waveSize](unsigned lane) {
      auto value = std::bit_cast<float>(bits[lane]);
      elements.values[first + lane] = value;
      elements.powers[first + lane] =
          value == 0 ? 0 : std::max(std::bit_cast<float>(bits[lane] & 0x7f800000), smallest);
    });
  }
  // A scale is for 32 neighbours in the sum, wherever they are held.
  for (unsigned index = 0; factor.scales && index < product.depth; ++index)
    for (size_t line = 0; line < product.side; ++line) {
      I32 exponent = (*factor.scales)[index / 32 * product.side + line];
      T scale = exponent == 0xff ? NAN : powerOfTwo(exponent - 127);
      elements.values[elements.starts[index] + line] *= scale;
      elements.powers[elements.starts[index] + line] *= scale;
    }
  U32 extremes = 0;
  for (unsigned i = 0; i < count; ++i)
    extremes |= (elements.powers[i] != 0) &
                !((elements.powers[i] > T{0x1p-50}) & (elements.powers[i] < T{0x1p50}));
  for (unsigned lane = 0; factor.scales && lane < waveSize; ++lane)
    extremes |= (*factor.scales)[lane] < 64;
  return extremes == 0;
}

/// One row of A and some columns of B.
template <typename T>
struct Terms {
  T valueOfA(unsigned index) const { return a.values[a.starts[index] + row]; }
  T powerOfA(unsigned index) const { return a.powers[a.starts[index] + row]; }
  const T *valuesOfB(unsigned index) const { return &b.values[b.starts[index] + column]; }
  const T *powersOfB(unsigned index) const { return &b.powers[b.starts[index] + column]; }

  const Elements<T> &a, &b;
  size_t row, column;
};

/// Of a power of two, and huge for zero.
template <typename T>
T inverseOf(T power) {
  return std::bit_cast<T>(2 * bitsOf(T{1}) - bitsOf(power));
}

double powerOf(double value) {
  return std::max(std::bit_cast<double>(bitsOf(value) & bitsOf<double>(INFINITY)), 0x1p-126);
}

/// Down, to a multiple of `power / 2^bits`.
template <int bits>
double cut(double value, double power) {
  constexpr double scale = U64{1} << bits;
  return std::floor(value * (inverseOf(power) * scale)) * (power * (1 / scale));
}

/// A sum of products, and the power of its largest exponent.
template <typename T>
struct Partial {
  Columns<I32> units{};
  Columns<T> power{};

  double valueAt(size_t column) const { return units[column] * (power[column] * 0x1p-24); }
};

/// The products are aligned to the largest, and cut towards zero after 24 bits of fraction.
template <unsigned count, unsigned stride, typename T>
Partial<T> addProducts(const Terms<T> &terms, unsigned first) {
  Partial<T> sum;
  forColumns([&](size_t column) {
    T power = 0;
#pragma GCC unroll 8
    for (unsigned index = 0; index < count * stride; index += stride)
      power =
          std::max(terms.powerOfA(first + index) * terms.powersOfB(first + index)[column], +power);
    T scale = power == 0 ? 0 : inverseOf(power) * T{0x1p24};
    I32 units = 0;
#pragma GCC unroll 8
    for (unsigned index = 0; index < count * stride; index += stride) {
      T term = terms.valueOfA(first + index) * terms.valuesOfB(first + index)[column] * scale;
      units += static_cast<I32>(sizeof(T) == 4 || std::abs(term) < 0x1p30 ? term : 0);
    }
    sum.units[column] = units;
    sum.power[column] = power;
  });
  return sum;
}

/// `dropsSmall` is for an addend that lies below all bits of the products.
template <bool dropsSmall>
float accumulate(double products, double power, float addend) {
  double own = powerOf(addend), top = std::max(power, own);
  double kept = dropsSmall && own * 0x1p25 < top ? 0 : cut<24>(addend, top);
  double sum = cut<32>(products, top) + kept;
  return std::abs(addend) < INFINITY ? static_cast<float>(cut<31>(sum, powerOf(sum))) : addend;
}

/// With an infinity, a NaN or a product that overflows, the sum is as IEEE 754 has it.
void followNonFinite(const Terms<double> &terms, unsigned first, unsigned count,
                     const Columns<float> &addends, Columns<float> &sums) {
  forColumns([&](size_t column) {
    double sum = addends[column];
    for (unsigned index = first; index < first + count; ++index) {
      double product = terms.valueOfA(index) * terms.valuesOfB(index)[column];
      sum += std::abs(product) < 0x1p128 ? 0 : product * INFINITY;
    }
    sums[column] = std::abs(sum) < INFINITY ? sums[column] : static_cast<float>(sum);
  });
}

/// So many products at a time. 16 are two sums, of the even and of the odd ones.
template <unsigned count, typename T>
void addAligned(const Terms<T> &terms, unsigned depth, Columns<float> &sums) {
  for (unsigned first = 0; first < depth; first += count) {
    Columns<float> addends = sums;
    if constexpr (count == 16) {
      Partial<T> even = addProducts<8, 2>(terms, first), odd = addProducts<8, 2>(terms, first + 1);
      forColumns([&](size_t column) {
        double power = std::max<double>(std::max(even.power[column], odd.power[column]), 0x1p-900);
        double products =
            cut<24>(even.valueAt(column), power) + cut<24>(odd.valueAt(column), power);
        sums[column] = accumulate<true>(products, power, addends[column]);
      });
    } else {
      Partial<T> all = addProducts<count, 1>(terms, first);
      forColumns([&](size_t column) {
        sums[column] = accumulate<false>(all.valueAt(column), all.power[column], addends[column]);
      });
    }
    if constexpr (std::is_same_v<T, double>)
      followNonFinite(terms, first, count, addends, sums);
  }
}

/// Calls `add(terms, sums)` for each part of a row of the result.
template <typename Sum, typename T, typename Add>
void forEachSum(const MatrixProduct &product, const Elements<T> &a, const Elements<T> &b,
                Vector *registers, Add add) {
  // A lane has the sums of `height` rows in a row. The next lanes have the next such group.
  constexpr unsigned words = sizeof(Sum) / 4, height = words == 2 ? 1 : 4;
  unsigned side = product.side, width = std::min(side, columns);
  unsigned groupsPerItem = waveSize / side, groupsPerBlock = side / height;
  for (unsigned item = 0; item < product.wordsOfSums() / words; ++item)
    for (size_t first = 0; first < waveSize; first += width) {
      unsigned group = item / height * groupsPerItem + first / side;
      unsigned block = group / groupsPerBlock,
               row = group % groupsPerBlock * height + item % height;
      if (words == 2 && side == 4) {
        block = first / side % product.blocks;
        row = first / columns;
      }
      std::array places{registers + words * item, registers + words * item + 1};
      Columns<Sum> sums{};
      auto forWidth = [&](auto body) {
        if (width == columns)
          return forColumns(body);
        for (size_t column = 0; column < width; ++column)
          body(column);
      };
      forWidth(
          [&](size_t column) { sums[column] = loop::read<Sum>(places.data(), first + column); });
      add(Terms<T>{a, b, block * side + row, block * side + first % side}, sums);
      forWidth([&](size_t column) { loop::write(places.data(), first + column, sums[column]); });
    }
}

template <typename T>
void multiplyPlain(const MatrixProduct &product, Vector *registers) {
  Elements<T> a, b;
  readPlain(product, product.a, a);
  readPlain(product, product.b, b);
  forEachSum<T>(product, a, b, registers, [&](const Terms<T> &terms, Columns<T> &sums) {
    for (unsigned index = 0; index < product.depth; ++index)
      forColumns([&, left = terms.valueOfA(index), right = terms.valuesOfB(index)](size_t column) {
        if constexpr (std::is_integral_v<T>)
          sums[column] += left * right[column];
        else
          sums[column] = std::fma(left, right[column], sums[column]);
      });
  });
}

/// With `float` it may decline.
template <typename T>
bool multiplyAligned(const MatrixProduct &product, Vector *registers) {
  Elements<T> a, b;
  bool isNear = readFloats(product, product.a, a);
  if (!(readFloats(product, product.b, b) && isNear) && std::is_same_v<T, float>)
    return false;
  auto run = [&]<unsigned count>() {
    forEachSum<float>(product, a, b, registers, [&](const Terms<T> &terms, Columns<float> &sums) {
      addAligned<count>(terms, product.depth, sums);
    });
  };
  if (product.a.bits() <= 8)
    run.template operator()<16>();
  else if (product.isXf32 || product.depth == 4)
    run.template operator()<4>();
  else
    run.template operator()<8>();
  return true;
}

} // namespace

void MatrixProduct::addTo(Vector *sums) const {
  if (a.type == Scalar::I8)
    inVectors([&] { multiplyPlain<U32>(*this, sums); });
  else if (a.type == Scalar::F64)
    inVectors([&] { multiplyPlain<double>(*this, sums); });
  else if (a.type == Scalar::F32 && !isXf32)
    inVectors([&] { multiplyPlain<float>(*this, sums); });
  else if (!inVectors([&] { return multiplyAligned<float>(*this, sums); }))
    inVectors([&] { multiplyAligned<double>(*this, sums); });
}

} // namespace tilecheck::emulator::amdgcn
