#include "fuzz/mutate/rules/Rules.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

using generate::Random;

Value select(Rewriting &build, Value condition, Value chosen, Value otherwise) {
  return build.makeValue("arith.select", {condition, chosen, otherwise}, chosen.getType());
}

Value combine(Rewriting &build, Value left, Value right, Random &random) {
  return apply(build,
               holdsFloats(left.getType())
                   ? random.oneOf({"arith.addf", "arith.subf", "arith.mulf"})
                   : random.oneOf({"arith.addi", "arith.subi", "arith.xori"}),
               {left, right});
}

/// True for the first lanes along some axis, or for a triangle.
Value drawMask(Rewriting &build, ArrayRef<int64_t> shape, Random &random) {
  size_t axis = random.below(shape.size()), across = random.below(shape.size());
  Value index = build.spread(build.range(shape[axis]), shape, axis);
  Value bound = axis == across ? build.integer(index.getType(), random.between(1, shape[axis]))
                               : build.spread(build.range(shape[across]), shape, across);
  return isLess(build, index, bound);
}

Value scanWith(Rewriting &build, Value tile, size_t axis, StringRef combiner, bool isReverse) {
  OperationState state(build.getLoc(), "tt.scan", tile, tile.getType(),
                       {{"axis", build.getI32IntegerAttr(static_cast<int32_t>(axis))},
                        {"reverse", build.getBoolAttr(isReverse)}});
  state.addRegion();
  Operation *scan = build.OpBuilder::create(state);
  setCombiner(scan, combiner);
  return scan->getResult(0);
}

} // namespace

bool addElementwiseEpilogue(Edit &edit) {
  Value value = edit.pickValue([](Value each) { return isArithmetic(each.getType()); });
  if (!value)
    return false;
  Random &random = edit.random;
  Type type = value.getType();
  Value other = random.percent(60) ? edit.pickVisible(value.getDefiningOp(), type) : Value();
  edit.refine(value, [&](Rewriting &build) {
    if (!other)
      other = number(build, type, random.oneOf({0, 0, 1, -1, 2, 4}));
    uint64_t choice = random.below(6);
    if (choice == 0)
      return select(build, isLess(build, value, other), other, value);
    if (choice == 1 && !tt::shapeOf(type).empty())
      return select(build, drawMask(build, tt::shapeOf(type), random), value, other);
    if (choice == 2)
      return apply(build, holdsFloats(type) ? "math.absf" : "math.absi", value);
    if (choice == 3 && isWideFloat(type)) {
      Value low = number(build, type, -2), high = number(build, type, random.oneOf({2, 6}));
      auto rule = random.oneOf({tt::NaNPropagation::None, tt::NaNPropagation::All});
      return build.makeValue("tt.clampf", {value, low, high}, type,
                             {{"propagateNan", build.keyword(rule)}});
    }
    return combine(build, value, other, random);
  });
  return true;
}

bool addReductionEpilogue(Edit &edit) {
  Value tile = edit.pickValue([](Value each) {
    return isArithmetic(each.getType()) && llvm::product_of(tt::shapeOf(each.getType())) > 1;
  });
  if (!tile)
    return false;
  Random &random = edit.random;
  ArrayRef<int64_t> shape = tt::shapeOf(tile.getType());
  size_t axis = random.below(shape.size());
  StringRef combiner = pickCombiner(random, tile.getType());
  edit.refine(tile, [&](Rewriting &build) {
    if (random.percent(30))
      return scanWith(build, tile, axis, combiner, random.percent(40));
    Value total = reduceWith(build, tile, axis, combiner);
    total = shape.size() == 1 ? build.splat(total, tile.getType()) : expandDims(build, total, axis);
    if (total.getType() != tile.getType())
      total = build.makeValue("tt.broadcast", total, tile.getType());
    return combine(build, tile, total, random);
  });
  return true;
}

bool addDotEpilogue(Edit &edit) {
  constexpr int64_t leastSide = 16, longestSide = 128;
  Value tile = edit.pickValue([](Value each) {
    ArrayRef<int64_t> shape = tt::shapeOf(each.getType());
    return isa<Float16Type, BFloat16Type, Float32Type>(tt::elementOf(each.getType())) &&
           shape.size() == 2 && llvm::all_of(shape, [](int64_t side) {
             return leastSide <= side && side <= longestSide;
           });
  });
  if (!tile)
    return false;
  Random &random = edit.random;
  auto type = cast<RankedTensorType>(tile.getType());
  edit.refine(tile, [&](Rewriting &build) {
    Type f32 = build.getF32Type(), element = type.getElementType();
    if (element == f32 && random.percent(60))
      element = random.oneOf<Type>({build.getF16Type(), build.getBF16Type()});
    Value operand = reduce::convert(build, tile, type.clone(element));

    // A matrix of zeros and ones keeps the values' size, and the ranges narrow.
    size_t axis = random.below(2);
    int64_t side = type.getDimSize(axis);
    SmallVector<int64_t> square{side, side};
    Value rows = build.spread(build.range(side), square, 0);
    Value columns = build.spread(build.range(side), square, 1);
    Value distance = apply(build, "arith.xori", {rows, columns});
    Value isNear = isLess(build, distance, build.integer(distance.getType(), random.between(1, 3)));
    Value matrix = build.makeValue("arith.uitofp", isNear, RankedTensorType::get(square, element));

    Type sums = type.clone(f32);
    Value start = random.percent(50) ? build.zero(sums) : reduce::convert(build, tile, sums);
    tt::Precision precision =
        element == f32 ? random.pick(precisionsOf(edit.target())) : tt::Precision::IEEE;
    Value product = build.makeValue(
        "tt.dot", {axis == 1 ? operand : matrix, axis == 1 ? matrix : operand, start}, sums,
        {{"inputPrecision", build.keyword(precision)}});
    return reduce::convert(build, product, type);
  });
  return true;
}

} // namespace tilecheck::mutate
