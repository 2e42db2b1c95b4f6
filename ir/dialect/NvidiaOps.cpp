#include "ir/dialect/NvidiaOps.h"

#include "ir/dialect/Dialects.h"
#include "ir/dialect/GpuSyntax.h"
#include "ir/dialect/OpenDialect.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilecheck::syntax;

namespace tilecheck::ttng {
namespace {

/// `[%dependency]`, `[]` or nothing. With brackets, the op has a token as a result.
ParseResult parseDependency(OpAsmParser &parser, std::optional<Operand> &dependency, Type &token) {
  if (failed(parser.parseOptionalLSquare()))
    return success();
  token = ttg::AsyncTokenType::get(parser.getContext());
  if (succeeded(parser.parseOptionalRSquare()))
    return success();
  return failure(parser.parseOperand(dependency.emplace()) || parser.parseRSquare());
}

void printDependency(OpAsmPrinter &printer, Operation *, Value dependency, Type token) {
  if (token && dependency)
    printer << '[' << dependency << ']';
  else if (token)
    printer << "[]";
}

/// `, %barrier[%pred]` for each. Triton 3.3 has no predicates; the upgrade adds them.
ParseResult parseBarriers(OpAsmParser &parser, SmallVectorImpl<Operand> &barriers,
                          SmallVectorImpl<Operand> &preds) {
  while (succeeded(parser.parseOptionalComma()))
    if (parser.parseOperand(barriers.emplace_back()) ||
        parser.parseOperandList(preds, AsmParser::Delimiter::OptionalSquare))
      return failure();
  return success();
}

void printBarriers(OpAsmPrinter &printer, Operation *, OperandRange barriers, OperandRange preds) {
  for (auto [index, barrier] : llvm::enumerate(barriers)) {
    printer << ", " << barrier;
    if (index < preds.size())
      printer << '[' << preds[index] << ']';
  }
}

/// The types of an op's buffers: first `required`, then `rest`. They stand in a list, or, in older
/// releases, among those of all operands in a function type.
ParseResult parseBufferTypes(OpAsmParser &parser, ArrayRef<Type *> required,
                             SmallVectorImpl<Type> &rest) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<Type> types;
  if (parser.parseTypeList(types))
    return failure();
  if (auto function = dyn_cast<FunctionType>(types.front()))
    types = llvm::filter_to_vector(function.getInputs(), llvm::IsaPred<ttg::MemDescType>);
  if (types.size() < required.size())
    return parser.emitError(start, "expected the types of ") << required.size() << " buffers";
  for (auto [target, type] : llvm::zip(required, types))
    *target = type;
  llvm::append_range(rest, ArrayRef(types).drop_front(required.size()));
  return success();
}

void printBufferTypes(OpAsmPrinter &printer, Operation *op, Release listedSince) {
  if (tt::printsBefore(op, listedSince))
    printer.printFunctionalType(op);
  else
    llvm::interleaveComma(
        llvm::make_filter_range(op->getOperandTypes(), llvm::IsaPred<ttg::MemDescType>), printer);
}

ParseResult parseMmaTypes(OpAsmParser &parser, Type &a, Type &b, Type &d,
                          SmallVectorImpl<Type> &barriers) {
  return parseBufferTypes(parser, {&a, &b, &d}, barriers);
}

ParseResult parseMmaTypes(OpAsmParser &parser, Type &a, Type &b, Type &d, Type &aScale,
                          Type &bScale, SmallVectorImpl<Type> &barriers) {
  return parseBufferTypes(parser, {&a, &b, &d, &aScale, &bScale}, barriers);
}

void printMmaTypes(OpAsmPrinter &printer, Operation *op, auto &&...) {
  printBufferTypes(printer, op, {3, 4});
}

/// `, %barrier`. Up to Triton 3.4 the comma is there even if the barrier is not.
ParseResult parseCopyBarrier(OpAsmParser &parser, std::optional<Operand> &barrier) {
  if (failed(parser.parseOptionalComma()))
    return success();
  OptionalParseResult operand = parser.parseOptionalOperand(barrier.emplace());
  if (operand.has_value())
    return *operand;
  barrier.reset();
  return success();
}

void printCopyBarrier(OpAsmPrinter &printer, Operation *op, Value barrier) {
  if (barrier)
    printer << ", " << barrier;
  else if (tt::printsBefore(op, {3, 5}))
    printer << ',';
}

ParseResult parseCopyTypes(OpAsmParser &parser, Type &source, Type &buffer, Type &barrier) {
  SmallVector<Type> rest;
  if (parseBufferTypes(parser, {&source, &buffer}, rest))
    return failure();
  barrier = rest.empty() ? nullptr : rest.front();
  return success();
}

void printCopyTypes(OpAsmPrinter &printer, Operation *op, Type, Type, Type) {
  printBufferTypes(printer, op, {3, 5});
}

template <typename Mma>
LogicalResult verifyBarriers(Mma op) {
  if (op.getBarriers().size() != op.getBarrierPreds().size())
    return op.emitOpError("must have a predicate for each barrier");
  return success();
}

} // namespace

LogicalResult MmaOp::verify() { return verifyBarriers(*this); }
LogicalResult MmaScaledOp::verify() { return verifyBarriers(*this); }

} // namespace tilecheck::ttng

#define GET_ATTRDEF_CLASSES
#include "ir/dialect/TtngAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/dialect/TtngTypes.cpp.inc"
#define GET_OP_CLASSES
#include "ir/dialect/NvidiaOps.cpp.inc"

void tilecheck::tt::addNvidiaOps(OpenDialect &dialect) {
  dialect.addOwnAttributes<ttng::LayoutAttr, ttng::TensorMemoryAttr>();
  dialect.addOwnTypes<ttng::Im2ColDescriptorType>(generatedTypeParser, generatedTypePrinter);
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/NvidiaOps.cpp.inc"
      >();
}
