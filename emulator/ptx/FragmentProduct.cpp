// A vector holds one column of the sums. An f32 holds each product exactly, and a word the sum of
// the aligned terms.
#include "emulator/ptx/FragmentProduct.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "emulator/ptx/FragmentProduct.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::emulator::ptx::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr unsigned lineCount = 16;
constexpr hn::CappedTag<int32_t, lineCount> ints;
constexpr hn::RebindToFloat<decltype(ints)> floats;
constexpr unsigned width = hn::MaxLanes(ints);
using Ints = hn::Vec<decltype(ints)>;
using Floats = hn::Vec<decltype(floats)>;

/// A factor's exponent is held with this bias in 16 bits, and that of a zero as 0.
constexpr int exponentBias = 1200;
/// So high that the product is declined, even with a zero.
constexpr int exponentOfNonFinite = 4000;
/// Below this, all terms are zeros.
constexpr int noExponent = -500;
/// Between these, no scale and no result leaves the normal range.
constexpr int lowestExponent = -100;
constexpr int highestExponent = 120;

HWY_INLINE Ints all(int32_t value) { return hn::Set(ints, value); }
HWY_INLINE Floats powerOfTwo(Ints exponent) {
  return hn::BitCast(floats, hn::ShiftLeft<23>(hn::Add(exponent, all(127))));
}

HWY_INLINE Ints exponentOfScale(Ints words) {
  Ints bits = hn::And(words, all(0xff));
  return hn::IfThenElse(hn::Eq(bits, all(0xff)), all(exponentOfNonFinite), hn::Sub(bits, all(127)));
}

/// `ConvertTo` spends more on saturating than on converting.
HWY_INLINE Ints truncate(Floats values) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_cvttps_epi32(values.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_cvttps_epi32(values.raw)};
#else
  return hn::ConvertTo(ints, values);
#endif
}

/// For each half of a lane.
HWY_INLINE Ints maxOfHalves(Ints a, Ints b) {
#if HWY_TARGET == HWY_SCALAR
  return all(std::max(a.raw & 0xffff, b.raw & 0xffff) | std::max(a.raw >> 16, b.raw >> 16) << 16);
#else
  const hn::Repartition<int16_t, decltype(ints)> halves;
  return hn::BitCast(ints, hn::Max(hn::BitCast(halves, a), hn::BitCast(halves, b)));
#endif
}

/// Some words of a factor, with `parts` elements in each.
template <unsigned parts, unsigned count>
struct Factor {
  static constexpr unsigned pairs = (parts + 1) / 2;

  explicit Factor(Type type) : type(type) {
    if (!type.isFloat())
      return;
    const FloatFormat &format = formatOf(type.scalar);
    bias = 1 - format.minExponent;
    shift = 8 - (type.width() - format.precision);
    // An f32 stands for a tf32.
    mask = parts == 1 ? 0x7fffe000 : 0x7fffffff & -(1 << (32 - type.width()));
    largest = std::bit_cast<int32_t>(
        static_cast<float>(format.max * std::bit_cast<double>(uint64_t{1023U + bias - 127} << 52)));
  }

  /// Sets the words from `index` on.
  HWY_INLINE void set(unsigned index, Ints words) {
    Ints pair = all(0);
#pragma GCC unroll 4
    for (unsigned part = 0; part < parts; ++part) {
      Ints top = hn::ShiftLeftSame(words, 32 / parts * (parts - 1 - part));
      if (parts == 4 && !type.isFloat()) {
        Ints number = hn::And(hn::ShiftRight<24>(top), all(type.isSigned ? -1 : 0xff));
        hn::Store(hn::ConvertTo(floats, number), floats, &values[part][index]);
        continue;
      }
      Ints magnitude = hn::ShiftRightSame(hn::And(top, all(mask)), shift);
      Ints bits = hn::Or(magnitude, hn::And(top, all(INT32_MIN)));
      hn::Store(hn::Mul(hn::BitCast(floats, bits), powerOfTwo(all(127 - bias))), floats,
                &values[part][index]);
      Ints exponent =
          hn::Add(hn::Max(hn::ShiftRight<23>(magnitude), all(1)), all(exponentBias - bias));
      exponent = hn::IfThenZeroElse(hn::Eq(magnitude, all(0)), exponent);
      exponent =
          hn::IfThenElse(hn::Gt(magnitude, all(largest)), all(exponentOfNonFinite), exponent);
      pair = part % 2 == 0 ? exponent : hn::Or(pair, hn::ShiftLeft<16>(exponent));
      hn::Store(pair, ints, &exponents[part / 2][index]);
    }
  }

  alignas(64) std::array<std::array<float, count>, parts> values;
  alignas(64) std::array<std::array<int32_t, count>, pairs> exponents;

private:
  const Type type;
  int bias = 0;
  /// These take an element at the top of a word to where an f32 has its fields.
  int32_t mask = 0;
  int shift = 0;
  int32_t largest = 0;
};

template <unsigned parts>
class Multiplier {
public:
  explicit Multiplier(const FragmentProduct &product)
      : product(product), words(product.a.size() / 2 * 4),
        keptBits(product.summation.keptBits(product.left)), a(product.left), b(product.right) {
    for (unsigned word = 0; word < words; word += 4)
      for (unsigned line = 0; line < lineCount; line += width) {
        Four four = loadLines(&product.a[word / 2], line);
        for (unsigned i = 0; i < 4; ++i)
          a.set((word + i) * lineCount + line, four[i]);
      }
  }

  bool run(std::span<const Row *const> addends, Row *results) {
    return forEachTile([&](size_t tile, unsigned odd, Ints &faults) HWY_ATTR {
      // Two registers have the even columns of a tile, and two the odd ones.
      size_t first = 4 * tile + odd;
      std::array rows{*addends[first], *addends[first + 2]};
      for (unsigned line = 0; line < lineCount; line += width) {
        Four sums = loadLines(rows.data(), line);
        add(sums, line, tile, odd, faults);
        hn::StoreInterleaved4(sums[0], sums[1], sums[2], sums[3], ints,
                              reinterpret_cast<int32_t *>(rows.data()) + 4 * line);
      }
      results[first] = rows[0];
      results[first + 2] = rows[1];
    });
  }

  bool run(const int32_t *addends, int32_t *results) {
    return forEachTile([&](size_t tile, unsigned odd, Ints &faults) HWY_ATTR {
      for (unsigned line = 0; line < lineCount; line += width) {
        auto offsetOf = [&](size_t i) { return (8 * tile + 2 * i + odd) * rowLanes + line; };
        Four sums;
        for (unsigned i = 0; i < 4; ++i)
          sums[i] = addends ? hn::Load(ints, addends + offsetOf(i)) : all(0);
        add(sums, line, tile, odd, faults);
        for (unsigned i = 0; i < 4; ++i)
          hn::Store(sums[i], ints, results + offsetOf(i));
      }
    });
  }

private:
  using Four = std::array<Ints, 4>;

  /// Calls `visit(tile, odd, faults)` for the even and the odd columns of each.
  template <typename Visit>
  HWY_INLINE bool forEachTile(Visit visit) {
    Ints faults = all(0);
    for (size_t tile = 0; tile < product.b.size() * 4 / words; ++tile) {
      const auto *tileWords = reinterpret_cast<const int32_t *>(&product.b[tile * words / 4]);
      for (unsigned index = 0; index < 8 * words; index += width)
        b.set(index, hn::Load(ints, tileWords + index));
      for (unsigned odd = 0; odd < 2; ++odd)
        visit(tile, odd, faults);
    }
    return hn::AllTrue(ints, hn::Eq(faults, all(0)));
  }

  HWY_INLINE void add(Four &sums, unsigned line, size_t tile, unsigned odd, Ints &faults) const {
    if (parts == 4 && !product.sum.isFloat())
      return addIntegers(sums, line, odd);
    Four scales;
    scales.fill(all(0));
    if (parts == 4 && product.scales.count != 0) {
      Ints left = hn::LoadU(ints, reinterpret_cast<const int32_t *>(product.scales.left) + line);
      for (unsigned i = 0; i < 4; ++i)
        scales[i] = hn::Add(exponentOfScale(left),
                            exponentOfScale(all(product.scales.right[8 * tile + 2 * i + odd])));
    }
    addFloats(sums, scales, line, odd, faults);
  }

  /// The four words of each of some lines, from two rows.
  static HWY_INLINE Four loadLines(const Row *rows, unsigned line) {
    Four four;
    hn::LoadInterleaved4(ints, reinterpret_cast<const int32_t *>(rows) + 4 * line, four[0], four[1],
                         four[2], four[3]);
    return four;
  }

  /// Calls `visit(part, word of A, i, word of B)` for the terms of the four columns `2 * i + odd`,
  /// in the four words from `start` on.
  template <unsigned count, typename Visit>
  static HWY_INLINE void forEachTermFrom(size_t start, unsigned line, unsigned odd, Visit visit) {
#pragma GCC unroll 64
    for (size_t term = 0; term < 16 * count; ++term) {
      size_t i = term % 4, part = term / 4 % count, word = term / 4 / count;
      visit(part, (start + word) * lineCount + line, i, (start + i) * 8 + odd * 4 + word);
    }
  }
  template <unsigned count, typename Visit>
  HWY_INLINE void forEachTerm(unsigned line, unsigned odd, Visit visit) const {
    for (size_t start = 0; start < words; start += 4)
      forEachTermFrom<count>(start, line, odd, visit);
  }

  HWY_INLINE Floats productAt(unsigned part, size_t left, size_t right) const {
    return hn::Mul(hn::Load(floats, &a.values[part][left]), hn::Set(floats, b.values[part][right]));
  }

  HWY_INLINE void addIntegers(Four &sums, unsigned line, unsigned odd) const {
    std::array<Floats, 4> totals;
    totals.fill(hn::Zero(floats));
    forEachTerm<parts>(line, odd,
                       [&](unsigned part, size_t left, unsigned i, size_t right) HWY_ATTR {
                         totals[i] = hn::Add(totals[i], productAt(part, left, right));
                       });
    for (unsigned i = 0; i < 4; ++i) {
      Ints total = truncate(totals[i]);
      if (product.summation.saturates)
        sums[i] = hn::Max(hn::Min(sums[i], hn::Sub(all(INT32_MAX), hn::Max(total, all(0)))),
                          hn::Sub(all(INT32_MIN), hn::Min(total, all(0))));
      sums[i] = hn::Add(sums[i], total);
    }
  }

  /// `shifts` has the exponents of the block scales. Sets bits of `faults` for what it cannot do.
  HWY_INLINE void addFloats(Four &sums, const Four &shifts, unsigned line, unsigned odd,
                            Ints &faults) const {
    Four exponents, totals;
    exponents.fill(all(0));
    totals.fill(all(0));
    forEachTerm<Factor<parts, 1>::pairs>(
        line, odd, [&](unsigned pair, size_t left, unsigned i, size_t right) HWY_ATTR {
          exponents[i] = maxOfHalves(exponents[i], hn::Add(hn::Load(ints, &a.exponents[pair][left]),
                                                           all(b.exponents[pair][right])));
        });
    std::array<Floats, 4> scales, productScales;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i) {
      Ints ofProducts =
          hn::Max(hn::ShiftRight<16>(exponents[i]), hn::And(exponents[i], all(0xffff)));
      Ints magnitude = hn::And(sums[i], all(INT32_MAX));
      Ints ofAddend =
          hn::IfThenZeroElse(hn::Eq(magnitude, all(0)),
                             hn::Add(hn::ShiftRight<23>(magnitude), all(2 * exponentBias - 127)));
      Ints largest =
          hn::Sub(hn::Max(hn::Add(ofProducts, shifts[i]), ofAddend), all(2 * exponentBias));
      exponents[i] = hn::Min(hn::Max(largest, all(lowestExponent)), all(highestExponent));
      faults = hn::Or(faults, hn::IfThenElseZero(hn::Gt(largest, all(noExponent)),
                                                 hn::Xor(largest, exponents[i])));
      scales[i] = powerOfTwo(hn::Sub(all(keptBits), exponents[i]));
      Ints shifted = hn::Add(hn::Sub(all(keptBits), exponents[i]), shifts[i]);
      productScales[i] =
          parts == 4 ? powerOfTwo(hn::Min(hn::Max(shifted, all(-126)), all(127))) : scales[i];
    }
    for (size_t start = 0; start < words; start += 4) {
      forEachTermFrom<parts>(
          start, line, odd, [&](unsigned part, size_t left, unsigned i, size_t right) HWY_ATTR {
            totals[i] = hn::Add(totals[i],
                                truncate(hn::Mul(productAt(part, left, right), productScales[i])));
          });
      // 32 products need not fit a word. While the totals stay this low, 16 more cannot wrap
      // unseen.
      for (unsigned i = 0; parts == 4 && i < 4; ++i)
        faults = hn::Or(faults, hn::ShiftRight<30>(hn::Abs(totals[i])));
    }
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i) {
      // The products alone fit a word, and the addend is below 2^26.
      faults = hn::Or(faults, hn::ShiftRight<31>(hn::Add(hn::Abs(totals[i]), all(1 << 26))));
      Ints total = hn::Add(totals[i], truncate(hn::Mul(hn::BitCast(floats, sums[i]), scales[i])));
      // Without the first bit that an f32 has no room for, the conversion truncates.
      Ints magnitude = hn::Abs(total);
      Floats cut = hn::ConvertTo(floats, hn::AndNot(hn::ShiftRight<24>(magnitude), magnitude));
      Ints bits = hn::BitCast(ints, hn::Mul(cut, powerOfTwo(hn::Sub(exponents[i], all(keptBits)))));
      sums[i] = hn::Or(hn::And(bits, all(-(1 << std::max(23 - keptBits, 0)))),
                       hn::And(total, all(INT32_MIN)));
    }
  }

  static constexpr unsigned maxWords = 8;

  const FragmentProduct &product;
  /// Along K.
  const unsigned words;
  const int keptBits;
  Factor<parts, maxWords * lineCount> a;
  /// One tile.
  Factor<parts, maxWords * 8> b;
};

template <typename... Sums>
bool multiply(const FragmentProduct &product, Sums... sums) {
  if (product.sum.width() != 32)
    return false;
  switch (product.left.width()) {
  case 32: return Multiplier<1>(product).run(sums...);
  case 16: return Multiplier<2>(product).run(sums...);
  default: return Multiplier<4>(product).run(sums...);
  }
}

} // namespace

bool multiplyInVectors(const FragmentProduct &product, std::span<const Row *const> addends,
                       Row *results) {
  return multiply(product, addends, results);
}

bool multiplyColumns(const FragmentProduct &product, const uint32_t *addends, uint32_t *results) {
  return multiply(product, reinterpret_cast<const int32_t *>(addends),
                  reinterpret_cast<int32_t *>(results));
}

void transpose(std::span<Row> matrices) {
  for (Row &matrix : matrices) {
#if HWY_TARGET == HWY_SCALAR
    auto halves = std::bit_cast<std::array<std::array<uint16_t, 8>, 8>>(matrix);
    for (unsigned row = 0; row < 8; ++row)
      for (unsigned column = 0; column < row; ++column)
        std::swap(halves[row][column], halves[column][row]);
    matrix = std::bit_cast<Row>(halves);
#else
    const hn::Full128<uint16_t> eight;
    auto *halves = reinterpret_cast<uint16_t *>(matrix.data());
    std::array<hn::Vec<decltype(eight)>, 8> rows;
#pragma GCC unroll 8
    for (unsigned row = 0; row < 8; ++row)
      rows[row] = hn::Load(eight, halves + 8 * row);
    // Each round moves one bit of an element's number from its row to its column.
#pragma GCC unroll 8
    for (unsigned round = 0; round < 3; ++round) {
      auto low = [&](unsigned row)
                     HWY_ATTR { return hn::InterleaveLower(eight, rows[row], rows[row + 4]); };
      auto high = [&](unsigned row)
                      HWY_ATTR { return hn::InterleaveUpper(eight, rows[row], rows[row + 4]); };
      auto a = low(0), b = high(0), c = low(1), d = high(1), e = low(2), f = high(2), g = low(3),
           h = high(3);
      rows = {a, b, c, d, e, f, g, h};
    }
#pragma GCC unroll 8
    for (unsigned row = 0; row < 8; ++row)
      hn::Store(rows[row], eight, halves + 8 * row);
#endif
  }
}

} // namespace tilecheck::emulator::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck::emulator::ptx {

bool multiplyInVectors(const FragmentProduct &product, std::span<const Row *const> addends,
                       Row *results) {
  return TILECHECK_DISPATCH(multiplyInVectors)(product, addends, results);
}

bool multiplyColumns(const FragmentProduct &product, const uint32_t *addends, uint32_t *results) {
  return TILECHECK_DISPATCH(multiplyColumns)(product, addends, results);
}

void transpose(std::span<Row> matrices) { TILECHECK_DISPATCH(transpose)(matrices); }

} // namespace tilecheck::emulator::ptx
#endif
