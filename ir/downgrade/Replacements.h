// Ways to say an op with older ones.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck {

// Each takes a verified op of its kind. It returns false, having changed nothing, if it cannot say
// what that op says.
bool replaceApproximateDivision(mlir::Operation *op);
bool replaceAssumption(mlir::Operation *op);
bool replaceAtomicLoad(mlir::Operation *op);
bool replaceAtomicStore(mlir::Operation *op);
bool replaceCat(mlir::Operation *op);
bool replaceExtremum(mlir::Operation *op);
bool replaceGather(mlir::Operation *op);
bool replaceGridDependency(mlir::Operation *op);
bool replaceHalfConversion(mlir::Operation *op);
bool replaceIntegerExtremum(mlir::Operation *op);
bool replaceMaskedHistogram(mlir::Operation *op);
bool replaceNegation(mlir::Operation *op);
bool replacePoison(mlir::Operation *op);
bool replacePoll(mlir::Operation *op);
bool replaceScalarAssert(mlir::Operation *op);
bool replaceScalarConversion(mlir::Operation *op);
bool replaceUnsplat(mlir::Operation *op);

/// Triton either refuses `index` or makes it 32 bits wide, so it is written as i64 where only loops
/// and arithmetic have it, as in the loops of Triton 2.0.
void replaceIndexType(mlir::ModuleOp module);

} // namespace tilecheck
