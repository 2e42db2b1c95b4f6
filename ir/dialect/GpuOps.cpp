#include "ir/dialect/GpuOps.h"

#include "ir/dialect/Dialects.h"
#include "ir/dialect/GpuSyntax.h"
#include "ir/dialect/OpenDialect.h"
#include "ir/dialect/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecheck::syntax;

namespace tilecheck::ttg {
namespace {

// The generated code calls these by their bare names.
constexpr auto &parseArrow = tt::parseArrow;
constexpr auto &printArrow = tt::printArrow;

ParseResult parseOffsets(OpAsmParser &parser, DenseI32ArrayAttr &result) {
  SmallVector<int32_t> offsets;
  if (parser.parseCommaSeparatedList([&] { return parser.parseInteger(offsets.emplace_back()); }))
    return failure();
  result = parser.getBuilder().getDenseI32ArrayAttr(offsets);
  return success();
}

void printOffsets(OpAsmPrinter &printer, Operation *, DenseI32ArrayAttr offsets) {
  llvm::interleaveComma(offsets.asArrayRef(), printer);
}

/// Up to Triton 3.4 no keyword stood before the tokens, so only the line tells them from the
/// results of the next op.
ParseResult parseCommittedTokens(OpAsmParser &parser, SmallVectorImpl<Operand> &tokens) {
  const char *name = parser.getNameLoc().getPointer();
  bool isSameLine =
      !StringRef(name, parser.getCurrentLocation().getPointer() - name).contains('\n');
  if (succeeded(parser.parseOptionalKeyword("tokens")) || isSameLine)
    return parser.parseOperandList(tokens);
  return success();
}

void printCommittedTokens(OpAsmPrinter &printer, Operation *op, OperandRange tokens) {
  if (!tokens.empty())
    printer << (tt::printsBefore(op, {3, 5}) ? " " : " tokens ") << tokens;
}

} // namespace

LogicalResult MaskOp::verifyRegions() {
  if (getBody().getNumArguments() != 0 || !isa<MaskReturnOp>(getBody().front().back()))
    return emitOpError("must have a body with no arguments that ends in `ttg.mask.return`");
  return verifyYields(getBody(), MaskReturnOp::getOperationName());
}

MutableArrayRef<Region> WarpSpecializeOp::getPartitions() {
  return getHolder().front().front().getRegions();
}

ParseResult WarpSpecializeOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<Operand> captures;
  FunctionType type;
  if (parser.parseOperandList(captures, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDictWithKeyword(result.attributes) ||
      parser.parseKeyword("default") || parser.parseRegion(*result.addRegion()) ||
      parsePartitions(parser, result, getPartitionNumWarpsAttrName(result.name)) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(captures, type.getInputs(), start, result.operands))
    return failure();
  result.addTypes(type.getResults());

  // Only now do the partitions move to their op: after an error the parser cleans up only `result`.
  OperationState holder(result.location, PartitionsOp::getOperationName());
  holder.addRegions(MutableArrayRef(result.regions).drop_front());
  result.regions.truncate(1);
  result.addRegion()->emplaceBlock().push_back(Operation::create(holder));
  return success();
}

void WarpSpecializeOp::print(OpAsmPrinter &p) {
  p << '(' << getCaptures() << ')';
  p.printOptionalAttrDictWithKeyword((*this)->getAttrs(), {getPartitionNumWarpsAttrName()});
  p.printNewline();
  p << "default ";
  p.printRegion(getDefaultRegion(), /*printEntryBlockArgs=*/false);
  printPartitions(p, getPartitions(), getPartitionNumWarps(), /*listsArguments=*/true);
  p << " : ";
  p.printFunctionalType(*this);
}

LogicalResult WarpSpecializeOp::verifyRegions() {
  if (!isa<PartitionsOp>(getHolder().front().front()) || getHolder().getNumArguments() != 0)
    return emitOpError("must hold only `ttg.warp_specialize.partitions` in its second region");
  if (getPartitions().size() != getPartitionNumWarps().size())
    return emitOpError("must give a number of warps for each partition");
  if (getDefaultRegion().getNumArguments() != 0)
    return emitOpError("must have a default region with no arguments");
  for (Region &partition : getPartitions())
    if (!llvm::equal(partition.getArgumentTypes(), getCaptures().getTypes()))
      return emitOpError("must have partitions whose arguments have the types of its captures");
  return verifyYields(getDefaultRegion(), WarpYieldOp::getOperationName());
}

} // namespace tilecheck::ttg

#define GET_ATTRDEF_CLASSES
#include "ir/dialect/TtgAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/dialect/TtgTypes.cpp.inc"
#define GET_OP_CLASSES
#include "ir/dialect/GpuOps.cpp.inc"

void tilecheck::tt::addGpuOps(OpenDialect &dialect) {
  dialect.addOwnAttributes<ttg::LayoutAttr, ttg::SharedMemoryAttr>();
  dialect.addOwnTypes<ttg::MemDescType, ttg::AsyncTokenType>(generatedTypeParser,
                                                             generatedTypePrinter);
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/GpuOps.cpp.inc"
      >();
}
