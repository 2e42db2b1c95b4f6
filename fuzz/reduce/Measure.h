// How large a case is.
#pragma once

#include "fuzz/reduce/Reducible.h"

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck::reduce {

/// `ops` counts as Triton's `walk` does, with the module and the terminators that the text leaves
/// out.
Size measure(mlir::ModuleOp module, const Case &launch);

/// Of a tensor, a buffer, a block pointer or a descriptor. Empty for other types.
llvm::ArrayRef<int64_t> dimensionsOf(mlir::Type type);

/// The numbers that `type` holds or points to.
mlir::Type numbersOf(mlir::Type type);

/// Calls `visit` with each result and each block argument in `op`.
void forEachValue(mlir::Operation *op, llvm::function_ref<void(mlir::Value)> visit);

inline constexpr llvm::StringLiteral plainKernelName = "kernel";

} // namespace tilecheck::reduce
