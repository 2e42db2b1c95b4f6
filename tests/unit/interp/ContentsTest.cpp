// On-chip memory that is held as ranges reads as an array of elements would.
#include "interp/onchip/Contents.h"
#include "interp/engine/Machine.h"
#include "interp/onchip/Views.h"

#include <gtest/gtest.h>

namespace tilecheck::test {
namespace {

constexpr int64_t rows = 8, columns = 4;

/// A box in a matrix of `rows` by `columns`, perhaps transposed. Most have whole rows.
View randomWalk(Random &random) {
  auto upTo = [&](int64_t most) { return 1 + static_cast<int64_t>(random.below(most)); };
  int64_t height = upTo(random.below(2) ? 2 : rows),
          width = random.below(3) ? columns : upTo(columns);
  Selection box{{rows, columns}, {height, width}, {0, 1}};
  if (random.below(4) == 0)
    box.order = {1, 0};
  return subWalk(wholeWalk(rows * columns), box,
                 {upTo(rows - height + 1) - 1, upTo(columns - width + 1) - 1})
      .value();
}

TEST(Contents, ReadAsAnArrayWould) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Tile unwritten = Tile::scalar(Scalar::I32, 0);
    unwritten.addTaints(taint::poison);
    Contents contents;
    contents.fill(unwritten, rows * columns);
    std::vector<std::pair<int64_t, Taints>> array(rows * columns, {0, taint::poison});
    // What was read or written must not change with later writes.
    std::vector<std::pair<Tile, int64_t>> firstLanes;
    for (int32_t next = 1, step = 0; step < 20; ++step) {
      View walk = randomWalk(random);
      Tile row = Tile::row(Scalar::I32, walk.count());
      if (random.below(2)) {
        forEachElement(walk, [&](size_t lane, int64_t element) {
          array[element] = {row.lanes<int32_t>()[lane] = next++, 0};
        });
        contents.write(walk, row);
      } else {
        row = contents.read(walk);
        ASSERT_EQ(row.count, walk.count());
        forEachElement(walk, [&](size_t lane, int64_t element) {
          EXPECT_EQ(std::pair(row.integer(lane), row.taintsAt(lane)), array[element]);
        });
      }
      firstLanes.emplace_back(row, row.integer(0));
      if (random.below(16) == 0) {
        contents.addTaints(taint::open);
        for (auto &[value, taints] : array)
          taints |= taint::open;
      }
    }
    for (const auto &[row, first] : firstLanes)
      ASSERT_EQ(row.integer(0), first);
  }
}

} // namespace
} // namespace tilecheck::test
