// The `tt` dialect, and the syntax that ODS cannot state.
#include "ir/dialect/Ops.h"

#include "ir/dialect/OpenDialect.h"
#include "ir/dialect/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

template <typename Property>
bool allValuesShare(Operation *op, Property property) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return llvm::all_equal(llvm::map_range(types, property));
}

bool hasOneShape(Operation *op) { return allValuesShare(op, shapeOf); }
bool hasOneElementType(Operation *op) { return allValuesShare(op, elementOf); }

} // namespace

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  auto makeType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> outputs,
                     function_interface_impl::VariadicFlag,
                     std::string &) { return builder.getFunctionType(inputs, outputs); };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false, getFunctionTypeAttrName(result.name), makeType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter &p) {
  function_interface_impl::printFunctionOp(p, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

} // namespace tilecheck::tt

#include "ir/dialect/Enums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "ir/dialect/Types.cpp.inc"

#define GET_OP_CLASSES
#include "ir/dialect/Ops.cpp.inc"

void tilecheck::tt::addTritonOps(OpenDialect &dialect) {
  dialect.addOwnTypes<PointerType, DescriptorType>(generatedTypeParser, generatedTypePrinter);
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/Ops.cpp.inc"
      >();
}
