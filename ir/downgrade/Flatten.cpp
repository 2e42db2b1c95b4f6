#include "ir/downgrade/Flatten.h"

#include "ir/dialect/Ops.h"
#include "support/Assert.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// Tell our casts from any that the text has.
constexpr StringLiteral packMark = "tilecheck.pack";
constexpr StringLiteral unpackMark = "tilecheck.unpack";

Operation *makeCast(Rewriting &build, StringRef mark, ValueRange from, TypeRange to) {
  return build.make(UnrealizedConversionCastOp::getOperationName(), from, to,
                    {{mark, build.getUnitAttr()}});
}

void removeCasts(ModuleOp module) {
  module.walk([](UnrealizedConversionCastOp cast) {
    Operation *source = cast->getNumOperands() == 1 ? cast->getOperand(0).getDefiningOp() : nullptr;
    if (cast->hasAttr(unpackMark) && source && source->hasAttr(packMark) &&
        source->getNumOperands() == cast->getNumResults())
      Rewriting(cast).replace(source->getOperands());
  });
  module.walk([](UnrealizedConversionCastOp cast) {
    if (cast->hasAttr(packMark) && cast->use_empty())
      cast.erase();
  });
}

} // namespace

bool Flattener::passesValuesOn(Operation *op) {
  return llvm::is_contained({"tt.call", "tt.return", "scf.for", "scf.if", "scf.while", "scf.yield",
                             "scf.condition", "cf.br", "cf.cond_br"},
                            nameOf(op));
}

Value Flattener::pack(Rewriting &build, Type type, ValueRange parts) {
  return makeCast(build, packMark, parts, type)->getResult(0);
}

SmallVector<Value> Flattener::unpack(Rewriting &build, ValueRange values) const {
  SmallVector<Value> parts;
  for (Value value : values) {
    if (SmallVector<Type> types = partTypes(value.getType()); types.empty())
      parts.push_back(value);
    else
      llvm::append_range(parts, makeCast(build, unpackMark, value, types)->getResults());
  }
  return parts;
}

SmallVector<Type> Flattener::flatTypes(TypeRange types) const {
  SmallVector<Type> flat;
  for (Type type : types)
    flat.append(isFlattened(type) ? partTypes(type) : SmallVector<Type>{type});
  return flat;
}

void Flattener::redirect(Rewriting &build, ValueRange wholes, ValueRange parts) const {
  for (Value whole : wholes) {
    size_t count = flatTypes(whole.getType()).size();
    whole.replaceAllUsesWith(isFlattened(whole.getType())
                                 ? pack(build, whole.getType(), parts.take_front(count))
                                 : parts.front());
    parts = parts.drop_front(count);
  }
  TILECHECK_ASSERT(parts.empty());
}

void Flattener::flattenArguments(Rewriting &build, Block &block) const {
  unsigned count = block.getNumArguments();
  for (unsigned i = 0; i < count; ++i)
    for (Type type : flatTypes(block.getArgument(i).getType()))
      block.addArgument(type, block.getArgument(i).getLoc());
  build.setInsertionPointToStart(&block);
  redirect(build, block.getArguments().take_front(count), block.getArguments().drop_front(count));
  block.eraseArguments(0, count);
}

void Flattener::flattenSignature(Operation *op) const {
  auto function = cast<tt::FuncOp>(op);
  SmallVector<DictionaryAttr> attributes;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    attributes.append(flatTypes(type).size(),
                      isFlattened(type) ? nullptr : function.getArgAttrDict(index));
  function.removeResAttrsAttr();
  function.setFunctionType(FunctionType::get(op->getContext(),
                                             flatTypes(function.getArgumentTypes()),
                                             flatTypes(function.getResultTypes())));
  function.setAllArgAttrs(attributes);
}

void Flattener::flattenOp(Operation *op) const {
  Rewriting build(op);
  OperationState state(op->getLoc(), op->getName(), unpack(build, op->getOperands()),
                       flatTypes(op->getResultTypes()), op->getAttrDictionary().getValue(),
                       op->getSuccessors());
  if (auto segments = op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes")) {
    SmallVector<int32_t> sizes;
    ValueRange rest = op->getOperands();
    for (int32_t size : segments.asArrayRef()) {
      sizes.push_back(static_cast<int32_t>(flatTypes(rest.take_front(size).getTypes()).size()));
      rest = rest.drop_front(size);
    }
    state.attributes.set("operandSegmentSizes", build.getDenseI32ArrayAttr(sizes));
  }
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  redirect(build, op->getResults(), build.OpBuilder::create(state)->getResults());
  op->erase();
}

void Flattener::run(ModuleOp module) const {
  auto hasAny = [&](TypeRange types) {
    return llvm::any_of(types, [&](Type type) { return isFlattened(type); });
  };
  module.walk([&](Operation *op) {
    Rewriting build(op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (hasAny(block.getArgumentTypes()))
          flattenArguments(build, block);
    if (isa<tt::FuncOp>(op))
      flattenSignature(op);
    else if (passesValuesOn(op) && (hasAny(op->getOperandTypes()) || hasAny(op->getResultTypes())))
      flattenOp(op);
  });
  removeCasts(module);
}

} // namespace tilecheck
