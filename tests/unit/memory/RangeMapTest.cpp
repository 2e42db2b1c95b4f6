// The containers that hold memory by ranges, against plain arrays.
#include "interp/memory/CellMap.h"
#include "interp/memory/Containment.h"
#include "interp/memory/SparseBits.h"

#include <gtest/gtest.h>

#include <random>

namespace tilecheck {
namespace {

constexpr size_t size = 7000;

/// Short and long ranges, some of which start at a multiple of 32.
std::pair<size_t, size_t> anyRange(std::mt19937_64 &random) {
  size_t begin = random() % size;
  begin -= random() % 2 ? begin % 32 : 0;
  return {begin, std::min(size, begin + 1 + random() % (size_t{1} << random() % 13))};
}

TEST(CellMap, HoldsWhatAnArrayDoes) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    CellMap<int> map(size);
    std::vector<int> cells(size);
    for (int step = 0; step < trial * 5; ++step) {
      auto [begin, end] = anyRange(random);
      int cell = static_cast<int>(random() % 3);
      map.fill(begin, end, cell);
      std::fill(&cells[begin], cells.data() + end, cell);

      std::tie(begin, end) = anyRange(random);
      size_t last = begin;
      while (last < end && cells[last] == cells[begin])
        ++last;
      ASSERT_EQ(map.endOfPiece(begin, end), last);
    }
    std::vector<int> seen(size);
    map.forEachPiece([&](size_t first, size_t last, int cell) {
      std::fill_n(&seen[first], last - first, cell);
    });
    ASSERT_EQ(seen, cells);
  }
}

TEST(CellMap, KeepsFewRecordsForALongPiece) {
  CellMap<int> map(size_t{1} << 32);
  map.fill(5, 1 << 20, 1);
  EXPECT_LT(map.recordCount(), (1 << 20) / 30);
  EXPECT_EQ(map.endOfPiece(5, size_t{1} << 32), 1U << 20);
}

TEST(SparseBits, HoldWhatAnArrayDoes) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    SparseBits set;
    std::vector<char> members(size);
    for (int step = 0; step < trial % 20; ++step) {
      auto [begin, end] = anyRange(random);
      bool hasNew = std::count(&members[begin], members.data() + end, 0) != 0;
      ASSERT_EQ(set.insert(begin, end), hasNew);
      std::fill(&members[begin], members.data() + end, 1);
    }
    ASSERT_EQ(set.size(), size_t(std::ranges::count(members, 1)));
    auto [begin, end] = anyRange(random);
    std::vector<char> seen(size);
    set.forEachRange(
        begin, end, [&](size_t first, size_t last) { std::fill_n(&seen[first], last - first, 1); });
    for (size_t at = 0; at < size; ++at) {
      ASSERT_EQ(set.contains(at), members[at] == 1);
      ASSERT_EQ(seen[at], at >= begin && at < end ? members[at] : 0);
    }
  }
}

TEST(StoredValues, GiveBackEveryKindOfRange) {
  std::vector<std::pair<Scalar, Legal>> ranges{
      {Scalar::F32, Interval{-0.0, 0.0}},      {Scalar::F32, Interval::point(1.5)},
      {Scalar::F32, Interval::nan()},          {Scalar::F16, Interval{1, 2, true}},
      {Scalar::F16, Interval{0.1, 0.2}},       {Scalar::F8E4M3FN, Interval::anything()},
      {Scalar::F64, Interval{-infinity, 0.1}}, {Scalar::I8, IntRange::point(-3)},
      {Scalar::I64, IntRange::between(-1, 9)}, {Scalar::BF16, Interval()}};
  std::vector<StoredValue> values;
  values.reserve(ranges.size());
  for (const auto &[type, legal] : ranges)
    values.push_back({.legal = legal, .offset = 8 * values.size(), .type = type});
  StoredValues stored(values);
  ASSERT_EQ(stored.size(), values.size());
  for (const StoredValue &value : values)
    EXPECT_EQ(stored.find(value.offset + byteWidth(value.type) - 1).value().legal, value.legal);
  EXPECT_TRUE(std::signbit(std::get<Interval>(stored.find(0).value().legal).lo));
  EXPECT_FALSE(stored.find(4));
}

TEST(Containment, TakesNoNaNForAnEnd) {
  auto encloses = [](float low, float high, float value) {
    auto bytesOf = [](const float &x) { return reinterpret_cast<const std::byte *>(&x); };
    return plainlyEncloses({bytesOf(low), bytesOf(high)}, {bytesOf(value), bytesOf(value)}, 1,
                           Scalar::F32);
  };
  float nan = std::numeric_limits<float>::quiet_NaN(), most = infinity;
  EXPECT_TRUE(encloses(-2, -1, -1.5));
  EXPECT_TRUE(encloses(-most, most, most));
  EXPECT_FALSE(encloses(0, 1, -0.0F));
  EXPECT_FALSE(encloses(-most, most, nan));
  EXPECT_FALSE(encloses(-nan, nan, 1));
  EXPECT_TRUE(encloses(nan, nan, -nan));
  EXPECT_FALSE(encloses(nan, nan, most));
}

} // namespace
} // namespace tilecheck
