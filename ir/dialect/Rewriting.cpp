#include "ir/dialect/Rewriting.h"

#include "ir/dialect/Types.h"
#include "support/Assert.h"

using namespace mlir;

namespace tilecheck {

Operation *Rewriting::make(StringRef name, ValueRange operands, TypeRange results,
                           ArrayRef<NamedAttribute> attributes) {
  return OpBuilder::create(getLoc(), getStringAttr(name), operands, results, attributes);
}

Value Rewriting::makeValue(StringRef name, ValueRange operands, Type result,
                           ArrayRef<NamedAttribute> attributes) {
  return make(name, operands, result, attributes)->getResult(0);
}

Value Rewriting::zero(Type type) { return constant(type, getZeroAttr(tt::elementOf(type))); }

Value Rewriting::integer(Type type, int64_t value) {
  return constant(type, getIntegerAttr(tt::elementOf(type), value));
}

Value Rewriting::constant(Type type, TypedAttr lane) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Attribute value = tensor ? DenseElementsAttr::get(tensor, Attribute(lane)) : Attribute(lane);
  return makeValue("arith.constant", {}, type, {{"value", value}});
}

Value Rewriting::splat(Value scalar, Type like) {
  auto tensor = dyn_cast<RankedTensorType>(like);
  return tensor ? makeValue("tt.splat", scalar, tensor.clone(scalar.getType())) : scalar;
}

Value Rewriting::spread(Value line, ArrayRef<int64_t> shape, size_t axis) {
  TILECHECK_ASSERT(axis < shape.size());
  Type element = tt::elementOf(line.getType());
  SmallVector<int64_t> grown{shape[axis]};
  for (size_t i = 0; i < shape.size(); ++i) {
    if (i == axis)
      continue;
    grown.insert(grown.begin() + i, 1);
    line = makeValue("tt.expand_dims", line, RankedTensorType::get(grown, element),
                     {{"axis", getI32IntegerAttr(static_cast<int32_t>(i))}});
  }
  if (ArrayRef(grown) == shape)
    return line;
  return makeValue("tt.broadcast", line, RankedTensorType::get(shape, element));
}

Value Rewriting::range(int64_t count) {
  return makeValue(
      "tt.make_range", {}, RankedTensorType::get({count}, getI32Type()),
      {{"start", getI32IntegerAttr(0)}, {"end", getI32IntegerAttr(static_cast<int32_t>(count))}});
}

Value Rewriting::stack(Value first, Value second, size_t axis) {
  auto half = cast<RankedTensorType>(first.getType());
  SmallVector<int64_t> shape(half.getShape());
  shape.push_back(2);
  Value pairs = makeValue("tt.join", {first, second}, half.clone(shape));
  if (axis + 1 == shape.size())
    return pairs;
  auto order = llvm::to_vector(llvm::seq(static_cast<int32_t>(shape.size())));
  std::rotate(order.begin() + axis, order.end() - 1, order.end());
  std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  return makeValue("tt.trans", pairs, half.clone(shape), {{"order", getDenseI32ArrayAttr(order)}});
}

Value Rewriting::load(Value pointers, Value mask, Value other) {
  SmallVector<Value> operands{pointers, mask, other};
  llvm::erase(operands, Value());
  return makeValue(
      "tt.load", operands, tt::pointeesOf(pointers.getType()),
      {{"operandSegmentSizes", getDenseI32ArrayAttr({1, mask ? 1 : 0, other ? 1 : 0})}});
}

Operation *Rewriting::reduce(ValueRange tiles, TypeRange results, size_t axis, Combiner combine) {
  OperationState state(getLoc(), "tt.reduce", tiles, results,
                       {{"axis", getI32IntegerAttr(static_cast<int32_t>(axis))}});
  state.addRegion();
  Operation *reduction = OpBuilder::create(state);
  InsertionGuard guard(*this);
  Block *body = createBlock(&reduction->getRegion(0));
  for (int side = 0; side < 2; ++side)
    for (Type type : tiles.getTypes())
      body->addArgument(tt::elementOf(type), getUnknownLoc());
  ValueRange sides = body->getArguments();
  make("tt.reduce.return", combine(sides.take_front(tiles.size()), sides.take_back(tiles.size())),
       {});
  return reduction;
}

void Rewriting::replace(ValueRange values) {
  // Where nothing checks dominance, as in a block that is never reached, an op can use itself.
  if (llvm::any_of(values, [&](Value value) { return value.getDefiningOp() == op; }))
    return;
  op->replaceAllUsesWith(values);
  setInsertionPointAfter(op);
  op->erase();
}

Operation *Rewriting::rename(StringRef name) {
  Operation *renamed =
      make(name, op->getOperands(), op->getResultTypes(), op->getAttrDictionary().getValue());
  replace(renamed->getResults());
  op = renamed;
  setInsertionPoint(op);
  return op;
}

Value expandDims(Rewriting &build, Value tile, size_t axis) {
  TILECHECK_ASSERT(axis <= tt::shapeOf(tile.getType()).size());
  auto type = cast<RankedTensorType>(tile.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.insert(shape.begin() + axis, 1);
  return build.makeValue("tt.expand_dims", tile, type.clone(shape),
                         {{"axis", build.getI32IntegerAttr(static_cast<int32_t>(axis))}});
}

Value reduceWith(Rewriting &build, Value tile, size_t axis, StringRef combiner) {
  TILECHECK_ASSERT(axis < tt::shapeOf(tile.getType()).size());
  auto type = cast<RankedTensorType>(tile.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.erase(shape.begin() + axis);
  Type result = shape.empty() ? type.getElementType() : type.clone(shape);
  auto combine = [&](ValueRange left, ValueRange right) {
    return SmallVector<Value>{build.makeValue(combiner, {left[0], right[0]}, left[0].getType())};
  };
  return build.reduce(tile, result, axis, combine)->getResult(0);
}

bool hasLayouts(Operation *op) {
  auto hasLayout = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding();
  };
  return llvm::any_of(op->getOperandTypes(), hasLayout) ||
         llvm::any_of(op->getResultTypes(), hasLayout);
}

} // namespace tilecheck
