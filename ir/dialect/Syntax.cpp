#include "ir/dialect/Syntax.h"

#include "ir/dialect/Dialects.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

bool hasType(OpAsmParser &parser, const Operand &operand, Type type) {
  ScopedDiagnosticHandler silence(parser.getContext(), [](Diagnostic &) {});
  SmallVector<Value> values;
  return succeeded(parser.resolveOperand(operand, type, values));
}

Type pointersTo(Type values) {
  return withElement(values,
                     PointerType::get(values.getContext(), elementOf(values), /*addressSpace=*/1));
}

} // namespace

ParseResult parseArrow(OpAsmParser &parser, Type &source, Type &result) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<Type> sources(1);
  if (succeeded(parser.parseOptionalLParen())) {
    sources.clear();
    if (parser.parseTypeList(sources) || parser.parseRParen())
      return failure();
  } else if (parser.parseType(sources.front())) {
    return failure();
  }
  if (!llvm::all_equal(sources))
    return parser.emitError(start, "needs operands of one type");
  source = sources.front();
  return failure(parser.parseArrow() || parser.parseType(result));
}

void printArrow(OpAsmPrinter &printer, Operation *op, Type source, Type result) {
  if (printsBefore(op, {3, 0}) && isa<SplatOp, BroadcastOp, ExpandDimsOp, TransOp, CatOp>(op))
    printer.printFunctionalType(op);
  else
    printer << source << " -> " << result;
}

ParseResult parseAxis(OpAsmParser &parser, GridAxisAttr &axis) {
  SMLoc start = parser.getCurrentLocation();
  StringRef keyword;
  if (failed(parser.parseOptionalKeyword(&keyword)))
    return success();
  std::optional<GridAxis> value = symbolizeGridAxis(keyword);
  if (!value)
    return parser.emitError(start, "expected the axis x, y or z");
  axis = GridAxisAttr::get(parser.getContext(), *value);
  return success();
}

void printAxis(OpAsmPrinter &printer, Operation *, GridAxisAttr axis) {
  if (axis)
    printer << stringifyGridAxis(axis.getValue());
}

ParseResult parseAccessType(OpAsmParser &parser, const Operand &pointer, Type &type) {
  if (parser.parseType(type))
    return failure();
  if (succeeded(parser.parseOptionalArrow()) || succeeded(parser.parseOptionalComma())) {
    SMLoc start = parser.getCurrentLocation();
    Type values;
    if (parser.parseType(values))
      return failure();
    if (values != pointeesOf(type))
      return parser.emitError(start, "expected the type that is pointed to, ") << pointeesOf(type);
    return success();
  }
  // The values may be pointers themselves, and then only the operand tells which type this is.
  if (!isa<PointerType>(elementOf(type)) ||
      (!hasType(parser, pointer, type) && hasType(parser, pointer, pointersTo(type))))
    type = pointersTo(type);
  return success();
}

void printAccessType(OpAsmPrinter &printer, Operation *op, Value, Type type) {
  if (!printsBefore(op, {3, 0}))
    printer << type;
  else if (blockOf(type))
    printer << type << (isa<LoadOp>(op) ? " -> " : ", ") << pointeesOf(type);
  else
    printer << pointeesOf(type);
}

ParseResult parseNaNRule(OpAsmParser &parser, NaNPropagationAttr &rule) {
  if (failed(parser.parseOptionalComma()))
    return success();
  if (parser.parseKeyword("propagateNan") || parser.parseEqual())
    return failure();
  SMLoc start = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  std::optional<NaNPropagation> value = symbolizeNaNPropagation(keyword);
  if (!value)
    return parser.emitError(start, "expected `none` or `all`");
  rule = NaNPropagationAttr::get(parser.getContext(), *value);
  return success();
}

void printNaNRule(OpAsmPrinter &printer, Operation *, NaNPropagationAttr rule) {
  printer << ", propagateNan = " << stringifyNaNPropagation(rule.getValue());
}

ParseResult parseScaledOperands(OpAsmParser &parser, Operand &a, std::optional<Operand> &aScale,
                                Operand &b, std::optional<Operand> &bScale, Operand &c) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<Operand> plain;
  auto parseOne = [&]() -> ParseResult {
    if (parser.parseOperand(plain.emplace_back()))
      return failure();
    if (plain.size() > 2 || failed(parser.parseOptionalKeyword("scale")))
      return success();
    return parser.parseOperand((plain.size() == 1 ? aScale : bScale).emplace());
  };
  if (parser.parseCommaSeparatedList(parseOne))
    return failure();
  bool isPositional = plain.size() > 3;
  if (plain.size() < 3 || plain.size() > 5 || (isPositional && (aScale || bScale)))
    return parser.emitError(start, "expected two operands, their scales and an accumulator");
  a = plain.front();
  b = plain[isPositional ? 2 : 1];
  c = plain.back();
  if (isPositional)
    aScale = plain[1];
  if (plain.size() == 5)
    bScale = plain[3];
  return success();
}

void printScaledOperands(OpAsmPrinter &printer, Operation *op, Value a, Value aScale, Value b,
                         Value bScale, Value c) {
  for (auto [operand, scale] : {std::pair(a, aScale), std::pair(b, bScale)}) {
    printer << operand;
    if (scale)
      printer << (printsBefore(op, {3, 3}) ? ", " : " scale ") << scale;
    printer << ", ";
  }
  printer << c;
}

} // namespace tilecheck::tt
