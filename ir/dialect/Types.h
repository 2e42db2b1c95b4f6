// The types of the `tt` dialect, and questions about the types that TTIR values have.
#pragma once

#include "mlir/IR/BuiltinTypes.h"

#define GET_TYPEDEF_CLASSES
#include "ir/dialect/Types.h.inc"

// The parser calls these before anything is verified, so each takes any type.
namespace tilecheck::tt {

/// A tensor's element type; any other type itself.
mlir::Type elementOf(mlir::Type type);

/// `type` with another element type; `element` itself for what is no tensor.
mlir::Type withElement(mlir::Type type, mlir::Type element);

/// Empty for what is no tensor.
llvm::ArrayRef<int64_t> shapeOf(mlir::Type type);

/// Whether `type` is a pointer, and no block pointer.
bool isAddress(mlir::Type type);

/// The block of a block pointer or a descriptor; null for other types.
mlir::RankedTensorType blockOf(mlir::Type type);

/// The type that a load through `pointers` gives.
mlir::Type pointeesOf(mlir::Type pointers);

/// i1, in the shape of `type`.
mlir::Type maskFor(mlir::Type type);

/// The pointer that a block pointer is made from.
mlir::Type baseOf(mlir::Type blockPointer);

/// `i32` for `si32` and `ui32`.
mlir::Type withoutSign(mlir::Type element);

} // namespace tilecheck::tt
