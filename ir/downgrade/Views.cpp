// Views of a buffer, in the ops and types of one release.
#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Rewriting.h"
#include "ir/downgrade/Downgrade.h"
#include "ir/downgrade/GpuOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilecheck {
namespace {

using ttg::MemDescType;

MemDescType bufferOf(Value value) { return cast<MemDescType>(value.getType()); }

MemDescType reshaped(MemDescType type, ArrayRef<int64_t> shape, ArrayRef<int64_t> allocShape) {
  return MemDescType::get(type.getContext(), shape, type.getElementType(), type.getLayout(),
                          type.getSpace(), type.getIsMutable(), allocShape);
}

void replaceBufferTypes(ModuleOp module, function_ref<MemDescType(MemDescType)> change) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](MemDescType type) -> Type { return change(type); });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

SmallVector<Operation *> opsThat(ModuleOp module, function_ref<bool(Operation *)> test) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (test(op))
      ops.push_back(op);
  });
  return ops;
}

/// Up to Triton 3.1 nothing checked that only mutable buffers are written, nor kept that word.
bool misstatesMutability(Operation *op) {
  auto isFixed = [](Value value) { return !bufferOf(value).getIsMutable(); };
  StringRef name = nameOf(op);
  if (name == "ttg.local_alloc")
    return op->getNumOperands() == 0 && isFixed(op->getResult(0));
  if (name == "ttg.local_store" || name == "ttg.async_copy_global_to_local")
    return isFixed(op->getOperand(1));
  return name == "ttg.memdesc_trans" && isFixed(op->getOperand(0)) != isFixed(op->getResult(0));
}

/// Up to Triton 3.5 a view also named the dimensions that were indexed away.
bool namesIndexedDimensions(Operation *op) {
  return nameOf(op) == "ttg.memdesc_index" &&
         bufferOf(op->getResult(0)).getAllocShape().size() > bufferOf(op->getResult(0)).getRank();
}

void makeSubview(Operation *op) {
  Rewriting build(op);
  SmallVector<Value> operands(op->getOperands());
  auto offsets = dyn_cast_if_present<DenseI32ArrayAttr>(op->removeAttr("offsets"));
  for (size_t axis = operands.size() - 1; axis < bufferOf(operands[0]).getRank(); ++axis) {
    bool isGiven = offsets && axis < offsets.asArrayRef().size();
    operands.push_back(build.integer(build.getI32Type(), isGiven ? offsets[axis] : 0));
  }
  op->setOperands(operands);
  build.rename("ttg.memdesc_subview");
}

/// Whether `op` takes one element out of a list of them, as it does of barriers.
bool picksElement(Operation *op) {
  return nameOf(op) == "ttg.memdesc_subview" && op->getNumOperands() == 2 &&
         bufferOf(op->getOperand(0)).getRank() == 1 &&
         bufferOf(op->getOperand(0)).getShape()[0] > 1 &&
         bufferOf(op->getResult(0)).getShape() == ArrayRef<int64_t>{1};
}

/// An index takes away a dimension, so a list of N elements must be one of N x 1.
LogicalResult stackLists(ModuleOp module, Release release) {
  llvm::DenseSet<Type> lists;
  llvm::DenseMap<Type, int64_t> elements;
  for (Operation *op : opsThat(module, picksElement)) {
    lists.insert(op->getOperand(0).getType());
    elements[op->getResult(0).getType()] = bufferOf(op->getResult(0)).getAllocShape().back();
  }
  auto isList = [&](Type type) { return lists.contains(type); };
  WalkResult checked = module.walk([&](Operation *op) -> WalkResult {
    bool onlyHandsOn =
        op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>() ||
        llvm::is_contained({"ttg.local_dealloc", "tt.call", "arith.select"}, nameOf(op));
    bool fills = nameOf(op) == "ttg.local_alloc" && op->getNumOperands() > 0 &&
                 isList(op->getResult(0).getType());
    if (fills || (!onlyHandsOn && !picksElement(op) && llvm::any_of(op->getOperandTypes(), isList)))
      return lacks(op, release, "buffer of rank 1 that is both indexed and used whole");
    return WalkResult::advance();
  });
  if (checked.wasInterrupted())
    return failure();

  for (Operation *op : opsThat(module, picksElement))
    op->insertOperands(2, Rewriting(op).integer(op->getOperand(1).getType(), 0));
  replaceBufferTypes(module, [&](MemDescType type) {
    if (isList(type))
      return reshaped(type, {type.getShape()[0], 1}, {type.getAllocShape().back(), 1});
    int64_t count = elements.lookup(type);
    return count > 1 ? reshaped(type, {1}, {count, 1}) : type;
  });
  return success();
}

/// An index for each dimension that the result lacks, then a slice if it is smaller still.
LogicalResult splitSubview(Operation *op, Release release) {
  Value view = op->getOperand(0);
  OperandRange offsets = op->getOperands().drop_front();
  MemDescType result = bufferOf(op->getResult(0));
  if (offsets.size() != bufferOf(view).getRank() || offsets.size() < result.getRank())
    return op->emitError("`ttg.memdesc_subview` must have an offset for each dimension");
  Rewriting build(op);
  DictionaryAttr attributes = op->getAttrDictionary();
  for (Value index : offsets.drop_back(result.getRank())) {
    MemDescType whole = bufferOf(view);
    MemDescType part = reshaped(result, whole.getShape().drop_front(), whole.getAllocShape());
    view = build.makeValue("ttg.memdesc_index", {view, index},
                           part.getShape() == result.getShape() ? result : part,
                           attributes.getValue());
  }

  // Where the result is as long as the source, only zero is in range.
  SmallVector<int32_t> starts;
  for (auto [offset, size, whole] : llvm::zip(offsets.take_back(result.getRank()),
                                              result.getShape(), bufferOf(view).getShape())) {
    APInt start(32, 0);
    if (!matchPattern(offset, m_ConstantInt(&start)) && size != whole)
      return lacks(op, release, "slice whose offsets are not constants");
    starts.push_back(static_cast<int32_t>(start.getSExtValue()));
  }
  bool isWhole = bufferOf(view).getShape() == result.getShape() &&
                 llvm::all_of(starts, [](int32_t start) { return start == 0; });
  if (!isWhole || view.getType() != result) {
    // Up to Triton 3.2 the type of a slice did not tell what it is a slice of.
    if (!isWhole && result.getAllocShape() == result.getShape())
      result = reshaped(result, result.getShape(), bufferOf(view).getAllocShape());
    view = build.makeValue("ttg.memdesc_subslice", view, result, attributes.getValue());
    view.getDefiningOp()->setAttr("offsets", build.getDenseI32ArrayAttr(starts));
  }
  llvm::SmallPtrSet<Operation *, 4> constants;
  for (Value offset : offsets)
    if (matchPattern(offset, m_Constant()))
      constants.insert(offset.getDefiningOp());
  build.replace(view);
  for (Operation *constant : constants)
    if (constant->use_empty())
      constant->erase();
  return success();
}

} // namespace

LogicalResult rewriteViewsFor(ModuleOp module, Release release) {
  if (release >= Release{3, 2} && !opsThat(module, misstatesMutability).empty())
    replaceBufferTypes(module, [](MemDescType type) {
      return MemDescType::get(type.getContext(), type.getShape(), type.getElementType(),
                              type.getLayout(), type.getSpace(), /*isMutable=*/true,
                              type.getAllocShape());
    });
  if (release < Release{3, 5}) {
    module.walk([](Operation *op) {
      if (nameOf(op) == "ttg.memdesc_index" || nameOf(op) == "ttg.memdesc_subslice")
        makeSubview(op);
    });
    return success();
  }
  if (failed(stackLists(module, release)))
    return failure();
  auto isSubview = [](Operation *op) { return nameOf(op) == "ttg.memdesc_subview"; };
  for (Operation *op : opsThat(module, isSubview))
    if (failed(splitSubview(op, release)))
      return failure();
  if (release >= Release{3, 6} && !opsThat(module, namesIndexedDimensions).empty())
    replaceBufferTypes(module, [](MemDescType type) {
      return reshaped(type, type.getShape(), type.getAllocShape().take_back(type.getRank()));
    });
  return success();
}

} // namespace tilecheck
