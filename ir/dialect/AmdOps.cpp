#include "ir/dialect/AmdOps.h"

#include "ir/dialect/Dialects.h"
#include "ir/dialect/GpuSyntax.h"
#include "ir/dialect/OpenDialect.h"

using namespace mlir;
using namespace tilecheck::syntax;

namespace tilecheck {
namespace {

Type offsetsFor(Type data) {
  auto tensor = dyn_cast<RankedTensorType>(data);
  return tensor ? tensor.clone(IntegerType::get(data.getContext(), 32)) : data;
}

/// `!tt.ptr<f32> -> tensor<...>`. Up to Triton 3.8 only the tensor is written.
ParseResult parseBaseAndData(OpAsmParser &parser, Type &base, Type &data) {
  if (parseHandle(parser, data))
    return failure();
  if (succeeded(parser.parseOptionalArrow())) {
    base = data;
    return parser.parseType(data);
  }
  constexpr int globalSpace = 1;
  base = tt::PointerType::get(parser.getContext(), tt::elementOf(data), globalSpace);
  return success();
}

void printBaseAndData(OpAsmPrinter &printer, Operation *op, Type base, Type data) {
  if (!tt::printsBefore(op, {3, 9}))
    printer << base << " -> ";
  printer << data;
}

template <typename Access>
LogicalResult verifyBase(Access op, Value data) {
  if (op.getBase().getType().getPointee() != tt::elementOf(data.getType()))
    return op.emitOpError("must have a base that points to its elements");
  return success();
}

/// An i1 in Triton 3.6, an i32 after that, and after `pred =` from 3.8 on.
ParseResult parsePredicate(OpAsmParser &parser, Operand &pred, Type &type) {
  bool isNamed = succeeded(parser.parseOptionalKeyword("pred"));
  if ((isNamed && parser.parseEqual()) || parser.parseOperand(pred))
    return failure();
  // The text does not have the type, and the parser tells it only by failing on another.
  ScopedDiagnosticHandler silence(parser.getContext(), [](Diagnostic &) {});
  SmallVector<Value> resolved;
  type = parser.getBuilder().getI1Type();
  if (isNamed || parser.resolveOperand(pred, type, resolved))
    type = parser.getBuilder().getI32Type();
  return success();
}

void printPredicate(OpAsmPrinter &printer, Operation *op, Value pred, Type) {
  printer << (tt::printsBefore(op, {3, 8}) ? "" : "pred = ") << pred;
}

ParseResult parseGatherOptions(OpAsmParser &parser, std::optional<Operand> &pred,
                               std::optional<Operand> &barrier) {
  while (succeeded(parser.parseOptionalComma())) {
    bool isPred = succeeded(parser.parseOptionalKeyword("pred"));
    if ((!isPred && parser.parseKeyword("barrier")) || parser.parseEqual() ||
        parser.parseOperand((isPred ? pred : barrier).emplace()))
      return failure();
  }
  return success();
}

void printGatherOptions(OpAsmPrinter &printer, Operation *, Value pred, Value barrier) {
  if (pred)
    printer << ", pred = " << pred;
  if (barrier)
    printer << ", barrier = " << barrier;
}

/// The bits are those of LLVM's `llvm.amdgcn.sched.barrier`.
constexpr std::array<Flag, 14> instructionKinds{{{"all", 0xfff},
                                                 {"non_mem_non_sideeffect", 0x1},
                                                 {"valu", 0x2},
                                                 {"salu", 0x4},
                                                 {"mfma_wmma", 0x8},
                                                 {"all_vmem", 0x10},
                                                 {"vmem_read", 0x20},
                                                 {"vmem_write", 0x40},
                                                 {"all_ds", 0x80},
                                                 {"ds_read", 0x100},
                                                 {"ds_write", 0x200},
                                                 {"transcendental", 0x400},
                                                 {"ldsdma", 0x800},
                                                 {"none", 0}}};

// The generated code calls this by its bare name.
constexpr auto &parseInstructionKinds = tt::parseInstructionKinds;

void printInstructionKinds(OpAsmPrinter &printer, Operation *op, IntegerAttr mask) {
  if (!tt::printsBefore(op, {3, 9}))
    printFlags(printer, mask, instructionKinds);
  else
    printer << mask.getInt();
}

} // namespace

ParseResult tt::parseInstructionKinds(AsmParser &parser, IntegerAttr &mask) {
  int32_t bits = 0;
  OptionalParseResult number = parser.parseOptionalInteger(bits);
  if (!number.has_value())
    return parseFlags(parser, mask, instructionKinds);
  mask = parser.getBuilder().getI32IntegerAttr(bits);
  return *number;
}

LogicalResult amdg::BufferLoadOp::verify() { return verifyBase(*this, getResult()); }
LogicalResult amdg::BufferStoreOp::verify() { return verifyBase(*this, getValue()); }
LogicalResult amdg::BufferAtomicRMWOp::verify() { return verifyBase(*this, getValue()); }
LogicalResult amdg::BufferAtomicCASOp::verify() { return verifyBase(*this, getValue()); }

} // namespace tilecheck

#define GET_OP_CLASSES
#include "ir/dialect/AmdOps.cpp.inc"

void tilecheck::tt::addAmdOps(OpenDialect &dialect) {
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/AmdOps.cpp.inc"
      >();
}
