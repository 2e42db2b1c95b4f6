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
constexpr unsigned maxDepth = 128, maxSums = 2048;
constexpr U32 exponentBits = 0x7f800000;

template <typename T>
using Columns = std::array<T, columns>;

template <typename Body>
void forColumns(Body body) {
  TILECHECK_INDEPENDENT
#pragma GCC unroll 1
  for (size_t column = 0; column < columns; ++column)
    body(column);
}

/// The elements of a factor, by their index in the sum and by their row of A or column of B through
/// all blocks. A small block is read past its end.
template <typename T>
struct Elements {
  using Lines = std::array<T, waveSize + columns>;

  alignas(64) std::array<Lines, maxDepth> values;
  /// For floats: two to the power of the exponent, or zero for a zero.
  alignas(64) std::array<Lines, maxDepth> powers;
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

/// Calls `copy(index, line, lane)` for one item of each lane.
template <typename Copy>
void spread(const MatrixProduct &product, const Factor &factor, unsigned item, Copy copy) {
  // A lane has neighbours in the sum, but of 32 bytes the second half is from the sum's second
  // half.
  unsigned items = product.itemsPerLane(), lines = product.side * product.blocks;
  unsigned run = factor.bits() == 8 ? std::min(items, 16U) : items;
  size_t index = item < run ? item : item - run + product.depth / 2;
  for (size_t first = 0; first < waveSize; first += lines, index += run) {
    for (size_t line = 0; line < lines; line += columns)
      forColumns([&](size_t column) { copy(index, line + column, first + line + column); });
    if (product.side < columns)
      forColumns([&](size_t column) { copy(index, lines + column, column); });
  }
}

/// For the types that are summed exactly, or by a chain of fused multiply-adds.
template <typename T>
void readPlain(const MatrixProduct &product, const Factor &factor, Elements<T> &elements) {
  for (unsigned item = 0; item < product.itemsPerLane(); ++item) {
    Vector bits = itemOf(factor, item);
    spread(product, factor, item, [&](size_t index, size_t line, size_t lane) {
      T &value = elements.values[index][line];
      if constexpr (std::is_same_v<T, double>)
        value = std::bit_cast<T>(U64{factor.words[1][lane]} << 32 | bits[lane]);
      else
        value =
            std::is_integral_v<T> ? static_cast<int8_t>(bits[lane]) : std::bit_cast<T>(bits[lane]);
    });
  }
}

/// Says whether all are finite, and so near to 1 that an f32 holds each product and its scale.
template <typename T>
bool readFloats(const MatrixProduct &product, const Factor &factor, Elements<T> &elements) {
  float smallest = factor.fp6Fraction == 0   ? smallestNormal(factor.type)
                   : factor.fp6Fraction == 3 ? 1
                                             : 0.25;
  // A scale takes half of the range.
  I32 reach = factor.scales ? 25 : 50;
  U32 extremes = 0;
  for (unsigned item = 0; item < product.itemsPerLane(); ++item) {
    Vector bits = itemOf(factor, item);
    if (factor.fp6Fraction != 0)
      forWave(
          [&](unsigned lane) { bits[lane] = bitsOf(decodeFp6(bits[lane], factor.fp6Fraction)); });
    else if (factor.type == Scalar::F32)
      forWave([&](unsigned lane) { bits[lane] &= ~uint32_t{0x1fff}; });
    else
      widen(bits, factor.type);
    forWave([&](unsigned lane) {
      extremes |= (bits[lane] << 1 != 0) &
                  (std::abs(exponentOf(std::bit_cast<float>(bits[lane])) - 127) > reach);
    });
    spread(product, factor, item, [&](size_t index, size_t line, size_t lane) {
      auto value = std::bit_cast<float>(bits[lane]);
      elements.values[index][line] = value;
      elements.powers[index][line] =
          value == 0 ? 0 : std::max(std::bit_cast<float>(bits[lane] & exponentBits), +smallest);
    });
  }
  // A scale is for 32 neighbours in the sum, wherever they are held.
  for (size_t index = 0; factor.scales && index < product.depth; ++index)
    for (size_t first = 0; first < product.side; first += columns)
      forColumns([&](size_t column) {
        I32 exponent = (*factor.scales)[index / 32 * product.side + first + column];
        T scale = exponent == 0xff ? NAN : powerOfTwo(exponent - 127);
        elements.values[index][first + column] *= scale;
        elements.powers[index][first + column] *= scale;
        extremes |= std::abs(exponent - 127) > reach;
      });
  return extremes == 0;
}

/// Some neighbours in a row of the result: where they are among all sums, and the lines of their
/// factors.
struct Strip {
  uint16_t first;
  uint8_t row;
  uint8_t column;
};

/// By item and lane. Those of a small block overlap, and each is right until the next one starts.
llvm::SmallVector<Strip, 128> stripsOf(const MatrixProduct &product) {
  // A lane has the sums of some rows that follow each other. The next lanes have the next group.
  bool isWide = product.a.type == Scalar::F64;
  unsigned side = product.side, sideBits = std::countr_zero(side), heightBits = isWide ? 0 : 2;
  unsigned widthBits = std::countr_zero(std::min(side, columns));
  llvm::SmallVector<Strip, 128> strips;
  strips.resize_for_overwrite(side * side * product.blocks >> widthBits);
  Strip *made = strips.data();
  for (unsigned index = 0, count = strips.size(); index < count; ++index) {
    unsigned first = index << widthBits, item = first / waveSize, lane = first % waveSize;
    unsigned group = ((item >> heightBits) * waveSize + lane) >> sideBits;
    unsigned row = isWide && side == 4 ? lane % columns + lane / columns
                                       : group << heightBits | (item & ((1U << heightBits) - 1));
    made[index] =
        std::bit_cast<Strip>(first | row << 16 | ((row & -side) | (lane & (side - 1))) << 24);
  }
  return strips;
}

/// Something for each sum, and for what the last strip takes beyond them.
template <typename T>
struct alignas(64) PerSum : std::array<T, maxSums + columns> {};

/// Of a power of two, and huge for zero.
template <typename T>
T inverseOf(T power) {
  return std::bit_cast<T>(2 * bitsOf(T{1}) - bitsOf(power));
}

/// Down, to a multiple of `power / 2^bits`.
template <int bits>
double cut(double value, double power) {
  constexpr double scale = U64{1} << bits;
  return std::floor(value * (inverseOf(power) * scale)) * (power * (1 / scale));
}

/// Sums of products, each with the power of its largest exponent.
template <typename T>
struct Partials {
  PerSum<I32> units;
  PerSum<T> powers;

  double valueAt(size_t sum) const { return units[sum] * (powers[sum] * 0x1p-24); }
};

/// The products are aligned to the largest, and cut towards zero after 24 bits of fraction.
template <unsigned count, unsigned stride, typename T>
void addProducts(const Elements<T> &a, const Elements<T> &b, std::span<const Strip> strips,
                 size_t first, Partials<T> &partials) {
  for (Strip strip : strips)
    forColumns([&, row = size_t{strip.row}](size_t offset) {
      size_t column = strip.column + offset;
      T power = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < size_t{count} * stride; i += stride)
        power = std::max(a.powers[first + i][row] * b.powers[first + i][column], +power);
      T scale = power == 0 ? 0 : inverseOf(power) * T{0x1p24};
      I32 units = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < size_t{count} * stride; i += stride) {
        T term = a.values[first + i][row] * b.values[first + i][column] * scale;
        units += static_cast<I32>(sizeof(T) == 4 || std::abs(term) < 0x1p30 ? term : 0);
      }
      partials.units[strip.first + offset] = units;
      partials.powers[strip.first + offset] = power;
    });
}

/// `dropsSmall` is for an addend that lies below all bits of the products.
template <bool dropsSmall>
float accumulate(double products, double power, float addend) {
  double own = std::max(std::bit_cast<float>(bitsOf(addend) & exponentBits), Limits<float>::min());
  double top = std::max(power, +own);
  double kept = dropsSmall && own * 0x1p25 < top ? 0 : cut<24>(addend, top);
  // The sum is rounded down to 31 bits of fraction, a subnormal one too, and then to nearest.
  constexpr U64 dropped = (U64{1} << (52 - 31)) - 1;
  U64 sum = bitsOf(cut<32>(products, std::max(+top, 0x1p-125)) + kept);
  sum = (sum + (-(sum >> 63) & dropped)) & ~dropped;
  return own < INFINITY ? static_cast<float>(std::bit_cast<double>(sum)) : addend;
}

/// The sum of the products that are no finite f32, as IEEE 754 has it, or zero.
void addNonFinite(const Elements<double> &a, const Elements<double> &b,
                  std::span<const Strip> strips, size_t first, size_t count, PerSum<float> &sums) {
  for (Strip strip : strips) {
    Columns<double> sum{};
    for (size_t index = first; index < first + count; ++index)
      forColumns([&](size_t offset) {
        double product = a.values[index][strip.row] * b.values[index][strip.column + offset];
        sum[offset] += std::abs(product) < 0x1p128 ? 0 : product * INFINITY;
      });
    std::ranges::copy(sum, &sums[strip.first]);
  }
}

/// So many products at a time. 16 are two sums, of the even and of the odd ones.
template <unsigned count, typename T>
void addAligned(const MatrixProduct &product, const Elements<T> &a, const Elements<T> &b,
                Vector *registers) {
  constexpr bool isSplit = count == 16, mayOverflow = std::is_same_v<T, double>;
  auto strips = stripsOf(product);
  Partials<T> even, odd;
  PerSum<float> nonFinite;
  for (size_t first = 0; first < product.depth; first += count) {
    addProducts<isSplit ? 8 : count, isSplit ? 2 : 1>(a, b, strips, first, even);
    if constexpr (isSplit)
      addProducts<8, 2>(a, b, strips, first + 1, odd);
    if constexpr (mayOverflow)
      addNonFinite(a, b, strips, first, count, nonFinite);
    for (size_t item = 0; item < product.wordsOfSums(); ++item)
      forWave([&, &words = registers[item]](unsigned lane) {
        size_t sum = item * waveSize + lane;
        double power = even.powers[sum], products = even.valueAt(sum);
        if constexpr (isSplit) {
          power = std::max<double>(std::max(+even.powers[sum], +odd.powers[sum]), 0x1p-900);
          products = cut<24>(products, power) + cut<24>(odd.valueAt(sum), power);
        }
        auto addend = std::bit_cast<float>(words[lane]);
        float result = accumulate<isSplit>(products, power, addend);
        words[lane] = bitsOf(mayOverflow && nonFinite[sum] != 0 ? addend + nonFinite[sum] : result);
      });
  }
}

template <typename T>
void multiplyPlain(const MatrixProduct &product, Vector *registers) {
  Elements<T> a, b;
  readPlain(product, product.a, a);
  readPlain(product, product.b, b);
  for (Strip strip : stripsOf(product)) {
    Vector *words = registers + strip.first / waveSize * (sizeof(T) / 4);
    std::array places{words, words + 1};
    auto forLanes = [&, first = size_t{strip.first} % waveSize](auto body) {
      if (product.side >= columns)
        return forColumns([&](size_t offset) { body(offset, first + offset); });
      for (size_t offset = 0; offset < 4; ++offset)
        body(offset, first + offset);
    };
    Columns<T> sums{};
    forLanes(
        [&](size_t offset, size_t lane) { sums[offset] = loop::read<T>(places.data(), lane); });
    for (size_t index = 0; index < product.depth; ++index)
      forColumns([&](size_t offset) {
        T left = a.values[index][strip.row], right = b.values[index][strip.column + offset];
        if constexpr (std::is_integral_v<T>)
          sums[offset] += left * right;
        else
          sums[offset] = std::fma(left, right, sums[offset]);
      });
    forLanes([&](size_t offset, size_t lane) { loop::write(places.data(), lane, sums[offset]); });
  }
}

/// With `float` it may decline.
template <typename T>
bool multiplyAligned(const MatrixProduct &product, Vector *registers) {
  Elements<T> a, b;
  bool isNear = readFloats(product, product.a, a);
  if (!(readFloats(product, product.b, b) && isNear) && std::is_same_v<T, float>)
    return false;
  if (product.a.bits() <= 8)
    addAligned<16>(product, a, b, registers);
  else if (product.isXf32 || product.depth == 4)
    addAligned<4>(product, a, b, registers);
  else
    addAligned<8>(product, a, b, registers);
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
