// The rules of `tt` ops that their ODS constraints do not state. The interpreter indexes tiles
// without checks of its own, so every shape and axis that it relies on is checked here.
#include "ir/dialect/Ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

using Shape = SmallVector<int64_t>;

std::string toText(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return "a scalar";
  std::string text = "of shape ";
  llvm::ListSeparator cross("x");
  for (int64_t size : shape)
    text += StringRef(cross).str() + std::to_string(size);
  return text;
}

LogicalResult require(Operation *op, bool holds, const Twine &rule) {
  return holds ? success() : op->emitOpError(rule);
}

LogicalResult expectShape(Operation *op, StringRef what, Type type, ArrayRef<int64_t> expected) {
  if (shapeOf(type) == expected)
    return success();
  return op->emitOpError() << "needs " << what << " to be " << toText(expected) << ", but it is "
                           << type;
}

LogicalResult expectAxis(Operation *op, uint32_t axis, size_t count) {
  if (axis < count)
    return success();
  return op->emitOpError() << "has axis " << static_cast<int32_t>(axis)
                           << ", which must be at least 0 and less than " << count;
}

LogicalResult expectTypes(Operation *op, const Twine &what, TypeRange actual, TypeRange expected) {
  if (llvm::equal(actual, expected))
    return success();
  return op->emitOpError() << "needs " << what << " of type (" << expected << "), but has ("
                           << actual << ")";
}

template <typename Exit>
LogicalResult expectExits(Region &region, TypeRange types) {
  for (Exit exit : region.getOps<Exit>())
    if (failed(expectTypes(exit, "operands", exit->getOperandTypes(), types)))
      return failure();
  return success();
}

/// The element type of each of `types`, `times` times in a row.
SmallVector<Type> elementsOf(TypeRange types, size_t times = 1) {
  SmallVector<Type> elements;
  for (Type type : types)
    elements.append(times, elementOf(type));
  return elements;
}

/// The sources share a shape, and every result has `resultShape`.
template <typename Op>
LogicalResult verifyShapesAroundBody(Op op, ArrayRef<int64_t> resultShape) {
  for (Type type : op->getOperandTypes())
    if (failed(expectShape(op, "every operand", type, shapeOf(op->getOperand(0).getType()))))
      return failure();
  for (Type type : op->getResultTypes())
    if (failed(expectShape(op, "every result", type, resultShape)))
      return failure();
  return success();
}

template <typename Op>
LogicalResult verifyCombining(Op op, bool dropsAxis) {
  if (op.getSources().empty())
    return op.emitOpError("needs at least one operand");
  Shape shape(shapeOf(op->getOperand(0).getType()));
  if (failed(expectAxis(op, op.getAxis(), shape.size())))
    return failure();
  if (dropsAxis)
    shape.erase(shape.begin() + op.getAxis());
  if (failed(verifyShapesAroundBody(op, shape)))
    return failure();
  return expectTypes(op, "results with elements", elementsOf(op->getResultTypes()),
                     elementsOf(op->getOperandTypes()));
}

template <typename Exit, typename Op>
LogicalResult verifyCombiner(Op op) {
  SmallVector<Type> side = elementsOf(op->getOperandTypes());
  SmallVector<Type> both = side;
  both.append(side);
  return success(succeeded(expectTypes(op, "a combiner with arguments",
                                       op.getBody().getArgumentTypes(), both)) &&
                 succeeded(expectExits<Exit>(op.getBody(), side)));
}

/// Shapes are those of the numbers, after any unpacking.
LogicalResult verifyProduct(Operation *op, ArrayRef<int64_t> a, ArrayRef<int64_t> b, Type result) {
  if (a.drop_back(2) != b.drop_back(2))
    return op->emitOpError("needs operands with the same batch size");
  if (a.back() != b[b.size() - 2])
    return op->emitOpError() << "multiplies rows of " << a.back() << " by columns of "
                             << b[b.size() - 2];
  Shape shape(a);
  shape.back() = b.back();
  return expectShape(op, "the result", result, shape);
}

LogicalResult verifyMatrixRanks(Operation *op, RankedTensorType a, RankedTensorType b) {
  return require(op, a.getRank() == b.getRank() && (a.getRank() == 2 || a.getRank() == 3),
                 "needs two operands of rank 2 or two of rank 3");
}

bool canHold(Type element, ScaledFormat format) {
  switch (format) {
  case ScaledFormat::BF16: return element.isBF16();
  case ScaledFormat::FP16: return element.isF16();
  case ScaledFormat::E4M3: return element.isInteger(8) || isa<Float8E4M3FNType>(element);
  case ScaledFormat::E5M2: return element.isInteger(8) || isa<Float8E5M2Type>(element);
  default: return element.isInteger(8);
  }
}

/// A scale has a row for each of `rows`, and each of its columns covers an equal part of K.
LogicalResult verifyScale(Operation *op, Value scale, ArrayRef<int64_t> batch, int64_t rows,
                          int64_t depth) {
  if (!scale)
    return success();
  ArrayRef<int64_t> actual = shapeOf(scale.getType());
  Shape shape(batch);
  shape.append({rows, actual.empty() ? 1 : actual.back()});
  if (failed(expectShape(op, "a scale", scale.getType(), shape)))
    return failure();
  return require(op, depth % shape.back() == 0,
                 "has " + Twine(shape.back()) + " scales for K = " + Twine(depth));
}

LogicalResult verifyBoundary(Operation *op, Type pointer, Value mask, ArrayRef<int32_t> axes) {
  RankedTensorType block = blockOf(pointer);
  if (!block)
    return require(op, axes.empty(), "takes `boundaryCheck` only with a block pointer");
  for (int32_t axis : axes)
    if (failed(expectAxis(op, axis, block.getRank())))
      return failure();
  return require(op, !mask, "takes no mask with a block pointer");
}

LogicalResult expectPerDimension(Operation *op, StringRef what, size_t count, Type window,
                                 size_t each = 1) {
  size_t rank = blockOf(window).getRank();
  return require(op, count == each * rank,
                 "needs " + what + " for each of the block's " + Twine(rank) + " dimensions");
}

LogicalResult verifyPadding(Operation *op, std::optional<Padding> padding, Type element) {
  return require(op, padding != Padding::NaN || isa<FloatType>(element),
                 "can pad only floats with NaN");
}

LogicalResult expectBlockElements(Operation *op, Type descriptor, Type element) {
  return expectTypes(op, "elements", element, withoutSign(blockOf(descriptor).getElementType()));
}

LogicalResult verifyBlockAccess(Operation *op, Type descriptor, ValueRange offsets,
                                RankedTensorType tile) {
  if (failed(expectPerDimension(op, "an offset", offsets.size(), descriptor)) ||
      failed(expectBlockElements(op, descriptor, tile.getElementType())))
    return failure();
  // Triton folds a reshape that drops unit dimensions into the access.
  if (tile.getNumElements() == blockOf(descriptor).getNumElements())
    return success();
  return expectShape(op, "the tensor", tile, blockOf(descriptor).getShape());
}

LogicalResult verifyRowAccess(Operation *op, Type descriptor, RankedTensorType rows,
                              RankedTensorType tile) {
  ArrayRef<int64_t> block = blockOf(descriptor).getShape();
  if (block.size() != 2 || block[0] != 1)
    return op->emitOpError("needs a descriptor whose block is one row of a matrix");
  if (rows.getRank() != 1)
    return op->emitOpError("needs row numbers of rank 1");
  if (failed(expectBlockElements(op, descriptor, tile.getElementType())))
    return failure();
  return expectShape(op, "the tensor", tile, {rows.getDimSize(0), block[1]});
}

} // namespace

LogicalResult FuncOp::verifyRegions() { return expectExits<ReturnOp>(getBody(), getResultTypes()); }

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  auto callee = symbolTable.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "calls " << getCalleeAttr() << ", which the module does not define";
  return success(
      succeeded(expectTypes(*this, "operands", getOperandTypes(), callee.getArgumentTypes())) &&
      succeeded(expectTypes(*this, "results", getResultTypes(), callee.getResultTypes())));
}

LogicalResult MakeRangeOp::verify() {
  return expectShape(*this, "the result", getType(),
                     getEndAttr().getInt() - getStartAttr().getInt());
}

LogicalResult BitcastOp::verify() {
  Type from = elementOf(getSource().getType());
  Type to = elementOf(getType());
  if (isAddress(from) != isAddress(to))
    return emitOpError("cannot cast between a pointer and a number");
  auto widthOf = [](Type type) { return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64; };
  return require(*this,
                 isa<OpaqueType>(from) || isa<OpaqueType>(to) || widthOf(from) == widthOf(to),
                 "needs element types of one width");
}

LogicalResult UnsplatOp::verify() {
  return require(*this, getSource().getType().getNumElements() == 1,
                 "needs a tensor of one element");
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> from = getSource().getType().getShape();
  ArrayRef<int64_t> to = getType().getShape();
  if (from.size() != to.size())
    return emitOpError("cannot change the rank");
  for (auto [before, after] : llvm::zip_equal(from, to))
    if (before != after && before != 1)
      return emitOpError() << "cannot stretch a dimension of " << before << " to " << after;
  return success();
}

LogicalResult ExpandDimsOp::verify() {
  Shape shape(getSource().getType().getShape());
  if (failed(expectAxis(*this, getAxis(), shape.size() + 1)))
    return failure();
  shape.insert(shape.begin() + getAxis(), 1);
  return expectShape(*this, "the result", getType(), shape);
}

LogicalResult TransOp::verify() {
  ArrayRef<int64_t> from = getSource().getType().getShape();
  if (!std::ranges::is_permutation(getOrder(), llvm::to_vector(llvm::seq<int32_t>(from.size()))))
    return emitOpError("needs an order that names each dimension once");
  Shape shape;
  for (int32_t axis : getOrder())
    shape.push_back(from[axis]);
  return expectShape(*this, "the result", getType(), shape);
}

LogicalResult ReshapeOp::verify() {
  return require(*this, getSource().getType().getNumElements() == getType().getNumElements(),
                 "cannot change the number of elements");
}

LogicalResult CatOp::verify() {
  return require(*this, 2 * getLhs().getType().getNumElements() == getType().getNumElements(),
                 "needs a result with as many elements as both operands");
}

LogicalResult JoinOp::verify() {
  Shape shape(getLhs().getType().getShape());
  shape.push_back(2);
  return expectShape(*this, "the result", getType(), shape);
}

LogicalResult SplitOp::verify() {
  Shape shape(getLhs().getType().getShape());
  shape.push_back(2);
  return expectShape(*this, "the operand", getSource().getType(), shape);
}

LogicalResult GatherOp::verify() {
  RankedTensorType source = getSource().getType();
  RankedTensorType indices = getIndices().getType();
  if (source.getRank() != indices.getRank())
    return emitOpError("needs indices of the source's rank");
  if (failed(expectAxis(*this, getAxis(), source.getRank())))
    return failure();
  Shape shape(source.getShape());
  shape[getAxis()] = indices.getDimSize(getAxis());
  return success(succeeded(expectShape(*this, "the indices", indices, shape)) &&
                 succeeded(expectShape(*this, "the result", getType(), shape)) &&
                 succeeded(expectTypes(*this, "a result with elements", elementOf(getType()),
                                       source.getElementType())));
}

LogicalResult HistogramOp::verify() {
  return require(*this, getSource().getType().getRank() == 1 && getType().getRank() == 1,
                 "needs an operand and a result of rank 1");
}

LogicalResult DotOp::verify() {
  RankedTensorType a = getA().getType();
  RankedTensorType b = getB().getType();
  if (failed(verifyMatrixRanks(*this, a, b)))
    return failure();
  if (a.getElementTypeBitWidth() != b.getElementTypeBitWidth())
    return emitOpError("needs operands whose elements have one width");
  if (!llvm::all_equal(
          {elementOf(a).isInteger(), elementOf(b).isInteger(), elementOf(getType()).isInteger()}))
    return emitOpError("cannot mix integers and floats");
  return verifyProduct(*this, a.getShape(), b.getShape(), getType());
}

LogicalResult DotScaledOp::verify() {
  if (failed(verifyMatrixRanks(*this, getA().getType(), getB().getType())))
    return failure();
  if (!canHold(elementOf(getA().getType()), getAElemType()) ||
      !canHold(elementOf(getB().getType()), getBElemType()))
    return emitOpError("has an operand whose element type cannot hold its format");
  Shape a(getA().getType().getShape());
  Shape b(getB().getType().getShape());
  size_t row = a.size() - 2;
  size_t column = a.size() - 1;
  if (getAElemType() == ScaledFormat::E2M1)
    a[getLhsKPack() ? column : row] *= 2;
  if (getBElemType() == ScaledFormat::E2M1)
    b[getRhsKPack() ? row : column] *= 2;
  ArrayRef<int64_t> batch = ArrayRef(a).drop_back(2);
  return success(succeeded(verifyProduct(*this, a, b, getType())) &&
                 succeeded(verifyScale(*this, getAScale(), batch, a[row], a[column])) &&
                 succeeded(verifyScale(*this, getBScale(), batch, b[column], a[column])));
}

LogicalResult ReduceOp::verify() { return verifyCombining(*this, /*dropsAxis=*/true); }
LogicalResult ReduceOp::verifyRegions() { return verifyCombiner<ReduceReturnOp>(*this); }
LogicalResult ScanOp::verify() { return verifyCombining(*this, /*dropsAxis=*/false); }
LogicalResult ScanOp::verifyRegions() { return verifyCombiner<ScanReturnOp>(*this); }

LogicalResult MapOp::verify() {
  if (getSources().empty() || getOutputs().empty())
    return emitOpError("needs at least one operand and one result");
  auto source = cast<RankedTensorType>(getOperand(0).getType());
  if (source.getNumElements() % getPack() != 0)
    return emitOpError() << "cannot take " << source.getNumElements() << " elements in packs of "
                         << getPack();
  return verifyShapesAroundBody(*this, source.getShape());
}

LogicalResult MapOp::verifyRegions() {
  if (getBody().getNumArguments() != size_t{getPack()} * getNumOperands())
    return emitOpError("needs a body with `pack` arguments for each operand");
  return success(
      succeeded(expectTypes(*this, "a body with arguments", getBody().getArgumentTypes(),
                            elementsOf(getOperandTypes(), getPack()))) &&
      succeeded(expectExits<MapReturnOp>(getBody(), elementsOf(getResultTypes(), getPack()))));
}

LogicalResult LoadOp::verify() {
  if (getOther() && !getMask())
    return emitOpError("takes `other` only with a mask");
  return success(
      succeeded(verifyBoundary(*this, getPointer().getType(), getMask(), getBoundaryCheck())) &&
      succeeded(verifyPadding(*this, getPadding(), elementOf(getType()))));
}

LogicalResult StoreOp::verify() {
  return verifyBoundary(*this, getPointer().getType(), getMask(), getBoundaryCheck());
}

LogicalResult AtomicRMWOp::verify() {
  Update update = getAtomicRmwOp();
  if (update == Update::Exch || isa<FloatType>(elementOf(getType())) == (update == Update::FAdd))
    return success();
  return emitOpError() << "cannot apply `" << stringifyUpdate(update) << "` to "
                       << elementOf(getType());
}

LogicalResult MakeBlockPointerOp::verify() {
  return expectPerDimension(*this, "a size, a stride and an offset", getNumOperands() - 1,
                            getType(), 3);
}

LogicalResult AdvanceOp::verify() {
  return expectPerDimension(*this, "an offset", getOffsets().size(), getType());
}

LogicalResult MakeDescriptorOp::verify() {
  Type element = getBase().getType().getPointee();
  return success(succeeded(expectPerDimension(*this, "a size and a stride", getNumOperands() - 1,
                                              getType(), 2)) &&
                 succeeded(expectBlockElements(*this, getType(), element)) &&
                 succeeded(verifyPadding(*this, getPadding(), element)));
}

LogicalResult DescriptorLoadOp::verify() {
  return verifyBlockAccess(*this, getDescriptor().getType(), getOffsets(), getType());
}

LogicalResult DescriptorStoreOp::verify() {
  return verifyBlockAccess(*this, getDescriptor().getType(), getOffsets(), getValue().getType());
}

LogicalResult DescriptorReduceOp::verify() {
  Type element = elementOf(getValue().getType());
  if (isa<FloatType>(element) &&
      !llvm::is_contained({BlockUpdate::Add, BlockUpdate::Min, BlockUpdate::Max}, getKind()))
    return emitOpError() << "cannot apply `" << stringifyBlockUpdate(getKind()) << "` to "
                         << element;
  return verifyBlockAccess(*this, getDescriptor().getType(), getOffsets(), getValue().getType());
}

LogicalResult DescriptorGatherOp::verify() {
  return verifyRowAccess(*this, getDescriptor().getType(), getRows().getType(), getType());
}

LogicalResult DescriptorScatterOp::verify() {
  return verifyRowAccess(*this, getDescriptor().getType(), getRows().getType(),
                         getValue().getType());
}

LogicalResult PrintOp::verify() {
  return require(*this, getIsSigned().size() == getValues().size(),
                 "needs one entry of `isSigned` for each operand");
}

} // namespace tilecheck::tt
