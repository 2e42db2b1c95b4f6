// The products in vectors against the scalar model of a tensor core.
#include "emulator/ptx/FragmentProduct.h"
#include "emulator/ptx/TensorCore.h"
#include "tests/unit/emulator/Harness.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tilecheck::emulator::ptx {
namespace {

using Source = std::function<uint64_t(Type)>;

/// Says whether the vectors took the product.
bool compare(Type left, Type right, Type sum, const Source &factor, const Source &addend,
             unsigned chunks, Summation summation = {}, const Scales &scales = {}) {
  constexpr unsigned tiles = 2;
  unsigned room = std::max(left.width(), 8U);
  unsigned perChunk = 128 / room;
  Matrix a(left, 16, chunks * perChunk), b(right, a.columns, 8 * tiles), c(sum, 16, b.columns);
  std::vector<Row> rowsOfA(2 * chunks), rowsOfB(tiles * chunks), addends(4 * tiles);
  auto fill = [&](uint64_t &element, Type type, Row &row, unsigned line, unsigned k) {
    element = zeroExtend(factor(type), type.width());
    unsigned bit = k % perChunk * room + room - type.width();
    row[line % 8 * 4 + bit / 32] |= element << bit % 32;
  };
  for (unsigned k = 0; k < a.columns; ++k)
    for (unsigned line = 0; line < 16; ++line) {
      fill(a.at(line, k), left, rowsOfA[k / perChunk * 2 + line / 8], line, k);
      fill(b.at(k, line), right, rowsOfB[line / 8 * chunks + k / perChunk], line, k);
    }
  auto sumAt = [&](unsigned index, unsigned lane) -> uint64_t & {
    return c.at(index / 2 % 2 * 8 + lane / 4, index / 4 * 8 + lane % 4 * 2 + index % 2);
  };
  std::vector<const Row *> pointers;
  for (unsigned index = 0; index < addends.size(); ++index) {
    pointers.push_back(&addends[index]);
    for (unsigned lane = 0; lane < rowLanes; ++lane)
      sumAt(index, lane) = addends[index][lane] = addend(sum);
  }
  std::vector<Row> columns(c.columns);
  for (unsigned at = 0; at < c.bits.size(); ++at)
    columns[at % c.columns][at / c.columns] = c.bits[at];
  multiplyAndAdd(a, b, c, summation, scales);

  bool isTaken = true;
  forEachVectors([&] {
    std::vector<Row> results(addends.size());
    FragmentProduct product{left, right, sum, rowsOfA, rowsOfB, summation, scales};
    isTaken = multiplyInVectors(product, pointers, results.data());
    std::vector<Row> sums(columns.size());
    ASSERT_EQ(multiplyColumns(product, columns[0].data(), sums[0].data()), isTaken);
    for (unsigned at = 0; isTaken && at < c.bits.size(); ++at)
      ASSERT_EQ(sums[at % c.columns][at / c.columns], c.bits[at]);
    for (unsigned i = 0; isTaken && i < results.size() * rowLanes; ++i)
      ASSERT_EQ(results[i / rowLanes][i % rowLanes], sumAt(i / rowLanes, i % rowLanes))
          << nameOf(left.scalar) << " times " << nameOf(right.scalar);
  });
  return isTaken;
}

constexpr Type f32{Scalar::F32};

uint64_t bitsOf(double value, Type type) {
  return encodeFloat(roundTo(value, type.scalar), type.scalar);
}

TEST(FragmentProduct, GivesTheBitsOfTheModelForFloats) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random;
  auto near = [&](int exponent, int spread) -> Source {
    return [&, exponent, spread](Type type) {
      double value = random() % 8 == 0 ? 0 : std::normal_distribution()(random);
      return bitsOf(std::ldexp(value, exponent - static_cast<int>(random() % spread)), type);
    };
  };
  using enum Scalar;
  for (auto [left, right] :
       {std::pair{F16, F16}, {BF16, BF16}, {F32, F32}, {F8E4M3FN, F8E5M2}, {F8E5M2, F8E4M3FN}}) {
    for (int spread : {1, 8, 30, 140})
      for (unsigned chunks : {1, 2})
        EXPECT_TRUE(compare({left}, {right}, f32, near(0, spread), near(3, 1), chunks) ||
                    spread > 30);
    // Up to where it declines, and past that.
    for (int exponent = -70; exponent <= 66; ++exponent)
      compare({left}, {right}, f32, near(exponent, 4), near(2 * exponent, 30), 2);
  }
  // Blackwell's, with scales from near 1 to any.
  for (auto [left, right] : {std::pair{F8E4M3FN, F8E5M2}, {F4E2M1, F8E4M3FN}, {F8E5M2, F4E2M1}})
    for (int spread : {1, 8, 40, 80, 128})
      for (unsigned count : {0, 1}) {
        std::array<uint32_t, 32> words;
        for (uint32_t &word : words)
          word = random() << 8 | (128 - spread + random() % (2 * spread));
        EXPECT_TRUE(compare({left}, {right}, f32, near(0, 4), near(3, 30), 2, {false, false},
                            {Scales::Format::Ue8m0, count, words.data(), &words[16]}) ||
                    spread > 40);
      }
}

TEST(FragmentProduct, TakesZerosAndDeclinesWhatItCannotHold) {
  auto always = [](double value) -> Source {
    return [=](Type type) { return bitsOf(value, type); };
  };
  Type f16{Scalar::F16}, e4m3{Scalar::F8E4M3FN};
  EXPECT_TRUE(compare(f16, f16, f32, always(0), always(-0.0), 2));
  EXPECT_TRUE(compare(f16, f16, f32, always(1.9), always(1.9), 2));
  EXPECT_TRUE(compare(e4m3, e4m3, f32, always(448), always(0), 2));
  EXPECT_FALSE(compare(e4m3, e4m3, f32, always(240), always(0), 2, {false, false}));
  EXPECT_FALSE(compare(f16, f16, f32, always(1.999), always(1.999), 2));
  EXPECT_FALSE(compare(f16, f16, f32, always(0), always(1e-40), 2));
  EXPECT_FALSE(compare(f16, f16, f32, always(1), always(NAN), 2));
  EXPECT_FALSE(compare(e4m3, e4m3, f32, always(NAN), always(1), 2));
  unsigned count = 0;
  auto oneInfinity = [&](Type type) { return bitsOf(count++ == 0 ? HUGE_VAL : 0, type); };
  EXPECT_FALSE(compare(f16, f16, f32, oneInfinity, always(1), 2));
}

TEST(FragmentProduct, WrapsOrSaturatesIntegers) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937 random;
  Source any = [&](Type) { return random(); };
  Source large = [&](Type) { return INT32_MAX + random() % 40'000 - 20'000; };
  for (bool isSigned : {false, true})
    for (bool saturates : {false, true})
      EXPECT_TRUE(compare({Scalar::I8, isSigned}, {Scalar::I8, true}, {Scalar::I32, true}, any,
                          large, 2, {saturates}));
}

} // namespace
} // namespace tilecheck::emulator::ptx
