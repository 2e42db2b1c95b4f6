// Views of on-chip memory, against a plain list of the positions that they stand for.
#include "interp/engine/Machine.h"
#include "interp/onchip/Views.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>
#include <numeric>

namespace tilecheck {
namespace {

using Positions = std::vector<int64_t>;

Positions positionsOf(const View &walk) {
  Positions all;
  walk.forEachRun([&](int64_t first, size_t size, int64_t stride) {
    for (size_t index = 0; index < size; ++index)
      all.push_back(first + static_cast<int64_t>(index) * stride);
  });
  return all;
}

Positions selected(const Positions &source, const Selection &box, const Shape &offsets) {
  Positions result;
  for (size_t lane = 0; lane < laneCount(box.sizes); ++lane) {
    Shape index = offsets;
    auto rest = static_cast<int64_t>(lane);
    for (unsigned d : llvm::reverse(box.order)) {
      index[d] += rest % box.sizes[d];
      rest /= box.sizes[d];
    }
    int64_t flat = 0;
    for (size_t d = 0; d < index.size(); ++d)
      flat = flat * box.shape[d] + index[d];
    result.push_back(source[flat]);
  }
  return result;
}

TEST(Views, ChainsOfReshapesSlicesAndTransposesReachTheRightElements) {
  constexpr size_t count = 1024;
  constexpr size_t rank = 3;
  Random random(1);
  View previous = wholeWalk(count);
  for (int chain = 0; chain < 500; ++chain) {
    View walk = wholeWalk(count);
    Positions expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    for (int step = 0; step < 4; ++step) {
      Selection box{Shape(rank, 1), {}, random.permutation(rank)};
      while (laneCount(box.shape) < expected.size())
        box.shape[random.below(rank)] *= 2;
      Shape offsets;
      for (int64_t size : box.shape) {
        int64_t parts = std::min<int64_t>(size, random.below(3) ? 1 : 2);
        box.sizes.push_back(size / parts);
        offsets.push_back(static_cast<int64_t>(random.below(parts)) * box.sizes.back());
      }
      walk = subWalk(walk, box, offsets).value();
      expected = selected(expected, box, offsets);
      ASSERT_EQ(positionsOf(OnChipView::fromTile(OnChipView{0, walk}.toTile()).walk), expected);
    }

    Positions others = positionsOf(previous);
    llvm::BitVector shared = sharedLanes(walk, std::exchange(previous, walk));
    for (auto [lane, position] : llvm::enumerate(expected))
      ASSERT_EQ(!shared.empty() && shared[lane], llvm::is_contained(others, position));
  }
}

TEST(Views, ASliceAcrossTheRunsOfATransposeIsRefused) {
  View transposed = subWalk(wholeWalk(16), {{4, 4}, {4, 4}, {1, 0}}, {0, 0}).value();
  EXPECT_FALSE(subWalk(transposed, {{16}, {4}, {0}}, {2}));
}

} // namespace
} // namespace tilecheck
