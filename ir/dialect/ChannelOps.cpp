#include "ir/dialect/ChannelOps.h"

#include "ir/dialect/Dialects.h"
#include "ir/dialect/GpuSyntax.h"
#include "ir/dialect/OpenDialect.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecheck::syntax;

namespace tilecheck::nvws {
namespace {

ParseResult parseAref(OpAsmParser &parser, Type &type, SmallVectorImpl<Type> &buffers) {
  ArefType aref;
  if (parser.parseCustomTypeWithFallback(aref))
    return failure();
  type = aref;
  llvm::append_range(buffers, aref.getBuffers());
  return success();
}

void printAref(OpAsmPrinter &printer, Operation *, ArefType type, TypeRange) {
  printer.printStrippedAttrOrType(type);
}

template <typename Enter>
LogicalResult verifyEnter(Enter op) {
  if (!op.getStage() != !op.getPhase())
    return op.emitOpError("must have both a stage and a phase, or neither");
  return success();
}

/// The word in `#nvws.async_op<word>`; empty for another attribute.
StringRef asyncKindOf(Attribute attribute) {
  auto opaque = dyn_cast<OpaqueAttr>(attribute);
  StringRef text = opaque ? opaque.getAttrData() : "";
  return text.consume_front("async_op<") && text.consume_back(">") ? text.trim() : "";
}

SmallVector<StringRef> asyncKindsIn(ArrayAttr kinds) {
  return kinds ? llvm::map_to_vector(kinds, asyncKindOf) : SmallVector<StringRef>();
}

template <typename Leave>
LogicalResult verifyLeave(Leave op) {
  if (!op.getToken() != !op.getAsyncOpsAttr() || llvm::is_contained(op.getAsyncKinds(), ""))
    return op.emitOpError("must have both a token and a list of `#nvws.async_op`, or neither");
  return success();
}

} // namespace

LogicalResult ArefPutEnterOp::verify() { return verifyEnter(*this); }
LogicalResult ArefGetEnterOp::verify() { return verifyEnter(*this); }
LogicalResult ArefPutExitOp::verify() { return verifyLeave(*this); }
LogicalResult ArefGetExitOp::verify() { return verifyLeave(*this); }

SmallVector<StringRef> ArefPutExitOp::getAsyncKinds() { return asyncKindsIn(getAsyncOpsAttr()); }
SmallVector<StringRef> ArefGetExitOp::getAsyncKinds() { return asyncKindsIn(getAsyncOpsAttr()); }

ParseResult WarpGroupOp::parse(OpAsmParser &parser, OperationState &result) {
  if (parser.parseOptionalAttrDictWithKeyword(result.attributes) ||
      parsePartitions(parser, result, getNumWarpsAttrName(result.name)) ||
      parser.parseOptionalArrowTypeList(result.types))
    return failure();
  // Up to 3.8, Triton prints no types for the results.
  if (result.types.empty() && !result.regions.empty())
    for (WarpGroupYieldOp yield : result.regions.front()->getOps<WarpGroupYieldOp>())
      result.types = llvm::to_vector(yield.getOperandTypes());
  return success();
}

void WarpGroupOp::print(OpAsmPrinter &p) {
  p.printOptionalAttrDictWithKeyword((*this)->getAttrs(), {getNumWarpsAttrName()});
  printPartitions(p, getPartitions(), getNumWarps(), /*listsArguments=*/false);
  if (tt::printedRelease(getContext()) >= Release{3, 9})
    p.printOptionalArrowTypeList(getResultTypes());
}

LogicalResult WarpGroupOp::verifyRegions() {
  if (getPartitions().size() != getNumWarps().size())
    return emitOpError("must give a number of warps for each partition");
  for (Region &partition : getPartitions())
    if (partition.getNumArguments() != 0)
      return emitOpError("must have partitions with no arguments");
  if (getNumResults() == 0)
    return success();
  if (getPartitions().empty() || !getPartitions().front().getOps<WarpGroupReturnOp>().empty())
    return emitOpError("must yield its results from the first partition");
  return verifyYields(getPartitions().front(), WarpGroupYieldOp::getOperationName());
}

} // namespace tilecheck::nvws

#define GET_TYPEDEF_CLASSES
#include "ir/dialect/NvwsTypes.cpp.inc"
#define GET_OP_CLASSES
#include "ir/dialect/ChannelOps.cpp.inc"

void tilecheck::tt::addChannelOps(OpenDialect &dialect) {
  dialect.addOwnTypes<nvws::ArefType, nvws::TokenType>(generatedTypeParser, generatedTypePrinter);
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/ChannelOps.cpp.inc"
      >();
}
