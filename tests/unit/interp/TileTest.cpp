// The compact forms of tiles, against their plain index formulas.
#include "interp/tile/Affine.h"
#include "interp/tile/Rearrange.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace tilecheck {
namespace {

RC_GTEST_PROP(Tiles, AffineFormsGiveTheirFormula, ()) {
  Shape shape = *rc::gen::container<Shape>(*rc::gen::inRange<size_t>(1, Affine::maxRank + 1),
                                           rc::gen::resize(100, rc::gen::inRange<int64_t>(1, 7)));
  Affine form{*rc::gen::inRange<int64_t>(-1000, 1000)};
  for (size_t d = 0; d < shape.size(); ++d)
    form.strides[d] = *rc::gen::element<int64_t>(0, 1, -3, 40);

  Tile compact;
  RC_ASSERT(form.assignTo(compact, *rc::gen::element(Scalar::I32, Scalar::I64), shape));
  if (!compact.values)
    fillValues(compact, shape);
  Tile tile = expand(compact, shape);
  RC_ASSERT(tile.count == laneCount(shape));
  for (size_t lane = 0; lane < tile.count; ++lane) {
    int64_t expected = form.base;
    auto rest = static_cast<int64_t>(lane);
    for (size_t d = shape.size(); d-- > 0; rest /= shape[d])
      expected += form.strides[d] * (rest % shape[d]);
    RC_ASSERT(tile.integer(lane) == expected);
  }
}

TEST(Tiles, AnAffineFormNeverWraps) {
  Tile tile;
  EXPECT_TRUE((Affine{120, {1}}.assignTo(tile, Scalar::I8, {8})));
  EXPECT_FALSE((Affine{121, {1}}.assignTo(tile, Scalar::I8, {8})));
}

TEST(Tiles, ConcatenationKeepsRangesAndTaints) {
  Tile plain = Tile::scalar(Scalar::I32, 7);
  Tile tainted = Tile::scalar(Scalar::I32, 2);
  tainted.setRanges([](size_t) { return IntRange::between(2, 3); });
  tainted.addTaints(taint::order);

  Tile both = concatenate({plain, tainted});
  EXPECT_EQ(both.intRange(0), IntRange::point(7));
  EXPECT_EQ(both.intRange(1), IntRange::between(2, 3));
  EXPECT_EQ(both.taintsAt(0), 0);
  EXPECT_EQ(both.taintsAt(1), taint::order);
}

TEST(Tiles, TaintingACopyLeavesTheOriginal) {
  Tile original = Tile::scalar(Scalar::I32, 1);
  original.addTaints(taint::maskedOff);
  Tile copy = original;
  copy.addTaints(taint::poison);
  EXPECT_EQ(original.taintsAt(0), taint::maskedOff);
}

} // namespace
} // namespace tilecheck
