// The parts of the `tt` ops' syntax that differ between releases. Each parser takes every spelling,
// and each printer writes that of `printedRelease`.
#pragma once

#include "ir/dialect/Ops.h"

namespace tilecheck::tt {

using Operand = mlir::OpAsmParser::UnresolvedOperand;

/// `A -> B`, or `(A) -> B` with `A` once for each operand.
mlir::ParseResult parseArrow(mlir::OpAsmParser &parser, mlir::Type &source, mlir::Type &result);
void printArrow(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Type source,
                mlir::Type result);

/// `x`, or nothing if the axis is among the attributes.
mlir::ParseResult parseAxis(mlir::OpAsmParser &parser, GridAxisAttr &axis);
void printAxis(mlir::OpAsmPrinter &printer, mlir::Operation *op, GridAxisAttr axis);

/// The type that ends a load or a store: the pointers', the values', or both.
mlir::ParseResult parseAccessType(mlir::OpAsmParser &parser, const Operand &pointer,
                                  mlir::Type &type);
void printAccessType(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Value pointer,
                     mlir::Type type);

/// `, propagateNan = none`, or nothing if that is among the attributes.
mlir::ParseResult parseNaNRule(mlir::OpAsmParser &parser, NaNPropagationAttr &rule);
void printNaNRule(mlir::OpAsmPrinter &printer, mlir::Operation *op, NaNPropagationAttr rule);

/// `%a scale %s, %b scale %t, %c`, or `%a, %s, %b, %t, %c`.
mlir::ParseResult parseScaledOperands(mlir::OpAsmParser &parser, Operand &a,
                                      std::optional<Operand> &aScale, Operand &b,
                                      std::optional<Operand> &bScale, Operand &c);
void printScaledOperands(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Value a,
                         mlir::Value aScale, mlir::Value b, mlir::Value bScale, mlir::Value c);

} // namespace tilecheck::tt
