#include "fuzz/mutate/rules/Rules.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

using generate::Random;

/// A trip may double a tile, and the compiler's time grows with the lanes of a thread.
constexpr int64_t mostLanes = 1 << 14;

RankedTensorType typeOf(Value tile) { return cast<RankedTensorType>(tile.getType()); }

Value reshape(Rewriting &build, Value tile, ArrayRef<int64_t> shape) {
  return build.makeValue("tt.reshape", tile, typeOf(tile).clone(shape));
}

/// One to three dimensions with the lanes of `tile`.
SmallVector<int64_t> drawShape(Random &random, Value tile) {
  int64_t left = typeOf(tile).getNumElements();
  SmallVector<int64_t> shape;
  for (uint64_t more = random.below(3); more > 0; --more) {
    shape.push_back(int64_t{1} << random.below(llvm::countr_zero<uint64_t>(left) + 1));
    left /= shape.back();
  }
  shape.push_back(left);
  return shape;
}

Value throughTransposes(Rewriting &build, Value tile, Random &random) {
  if (typeOf(tile).getRank() == 1)
    return tile;
  auto order = llvm::to_vector(llvm::seq(static_cast<int32_t>(typeOf(tile).getRank())));
  SmallVector<int32_t> back(order);
  random.shuffle(order);
  if (llvm::is_sorted(order))
    std::ranges::reverse(order);
  for (auto [index, axis] : llvm::enumerate(order))
    back[axis] = static_cast<int32_t>(index);
  Value turned = transpose(build, tile, order);
  // The lanes come back in another order, but no canonicalisation undoes this one.
  if (isArithmetic(tile.getType()) && random.percent(50))
    return reshape(build, turned, typeOf(tile).getShape());
  return transpose(build, turned, back);
}

Value throughPairs(Rewriting &build, Value tile, Random &random) {
  RankedTensorType type = typeOf(tile);
  if (type.getNumElements() >= 4 && random.percent(50)) {
    Value pairs = reshape(build, tile, {type.getNumElements() / 2, 2});
    Type half = type.clone({type.getNumElements() / 2});
    ValueRange halves = build.make("tt.split", pairs, {half, half})->getResults();
    size_t first = isArithmetic(type) ? random.below(2) : 0;
    return reshape(build, build.stack(halves[first], halves[1 - first], 1), type.getShape());
  }
  Value pairs = build.stack(tile, tile, type.getRank());
  return build.make("tt.split", pairs, {type, type})->getResult(random.below(2));
}

Value throughNewAxis(Rewriting &build, Value tile, Random &random) {
  RankedTensorType type = typeOf(tile);
  size_t axis = random.below(type.getRank() + 1);
  Value grown = expandDims(build, tile, axis);
  if (!isArithmetic(type) || type.getElementType().isBF16())
    return reshape(build, grown, type.getShape());
  if (random.percent(70)) {
    SmallVector<int64_t> shape(typeOf(grown).getShape());
    shape[axis] = 2;
    grown = build.makeValue("tt.broadcast", grown, type.clone(shape));
  }
  return reduceWith(build, grown, axis, holdsFloats(type) ? "arith.maximumf" : "arith.maxsi");
}

Value throughGather(Rewriting &build, Value tile, Random &random) {
  RankedTensorType type = typeOf(tile);
  if (!isArithmetic(type))
    return tile;
  size_t axis = random.below(type.getRank());
  Value line = build.range(type.getDimSize(axis));
  if (random.percent(50)) {
    auto flips = static_cast<int64_t>(random.below(type.getDimSize(axis)));
    line = apply(build, "arith.xori", {line, build.integer(line.getType(), flips)});
  }
  return build.makeValue("tt.gather", {tile, build.spread(line, type.getShape(), axis)}, type,
                         {{"axis", build.getI32IntegerAttr(static_cast<int32_t>(axis))}});
}

Value recast(Rewriting &build, StringRef name, Value value, Type element) {
  return build.makeValue(name, value, tt::withElement(value.getType(), element));
}

Value throughOtherType(Rewriting &build, Value value, Random &random) {
  Type element = tt::elementOf(value.getType());
  auto via = [&](StringRef there, Type other, StringRef back) {
    return recast(build, back, recast(build, there, value, other), element);
  };
  if (tt::isAddress(element))
    return via("tt.ptr_to_int", build.getI64Type(), "tt.int_to_ptr");
  unsigned width = element.getIntOrFloatBitWidth();
  if (width == 1) {
    Value wide = recast(build, "arith.extui", value, build.getIntegerType(random.oneOf({8, 32})));
    return isLess(build, build.zero(wide.getType()), wide);
  }
  if (element.isFloat() && (width < 16 || random.percent(25)))
    return via("tt.bitcast", build.getIntegerType(width), "tt.bitcast");

  Type f16 = build.getF16Type(), bf16 = build.getBF16Type(), f32 = build.getF32Type();
  Type other = element.isInteger()
                   ? random.oneOf<Type>({build.getI8Type(), build.getI16Type(), build.getI32Type(),
                                         build.getI64Type(), f32})
               : element == f32 ? random.oneOf<Type>({f16, bf16, build.getF64Type()})
                                : f32;
  if (other == element)
    other = build.getF64Type();
  return reduce::convert(build,
                         reduce::convert(build, value, tt::withElement(value.getType(), other)),
                         value.getType());
}

} // namespace

bool addShapeRoundTrip(Edit &edit) {
  Value tile = edit.pickValue([](Value each) {
    auto type = dyn_cast<RankedTensorType>(each.getType());
    return type && reduce::isPlain(type) && type.getRank() > 0 &&
           type.getNumElements() <= mostLanes;
  });
  if (!tile)
    return false;
  Random &random = edit.random;
  edit.refine(tile, [&](Rewriting &build) {
    Value start = random.percent(40) ? reshape(build, tile, drawShape(random, tile)) : tile;
    auto trip = random.oneOf(
        {throughTransposes, throughTransposes, throughPairs, throughNewAxis, throughGather});
    Value end = trip(build, start, random);
    if (end == tile)
      end = expandDims(build, tile, 0);
    return end.getType() == tile.getType() ? end : reshape(build, end, typeOf(tile).getShape());
  });
  return true;
}

bool addConversionRoundTrip(Edit &edit) {
  Value value = edit.pickValue([](Value each) { return reduce::isPlain(each.getType()); });
  if (!value)
    return false;
  edit.refine(value, [&](Rewriting &build) { return throughOtherType(build, value, edit.random); });
  return true;
}

} // namespace tilecheck::mutate
