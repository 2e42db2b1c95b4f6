#include "ir/Rewriting.h"

#include "ir/dialect/Types.h"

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

Value Rewriting::interleave(Value even, Value odd, Type result) {
  SmallVector<int64_t> shape(tt::shapeOf(even.getType()));
  shape.push_back(2);
  Type pairs = RankedTensorType::get(shape, tt::elementOf(even.getType()));
  return makeValue("tt.reshape", makeValue("tt.join", {even, odd}, pairs), result);
}

void Rewriting::replace(ValueRange values) {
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

} // namespace tilecheck
