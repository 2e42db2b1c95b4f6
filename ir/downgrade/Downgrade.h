// The steps that turn a verified module into text for one release, in the order in which they run.
// Each reports what it cannot do as an error on the op.
#pragma once

#include "ir/text/Release.h"

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck {

/// Makes TTIR of TTGIR.
mlir::LogicalResult dropLayouts(mlir::ModuleOp module);

/// Turns block pointers and descriptors into pointers and masks, if `release` cannot take them.
mlir::LogicalResult expandWindows(mlir::ModuleOp module, Release release);

/// Replaces the ops that `release` lacks with others that say the same.
mlir::LogicalResult replaceMissingOps(mlir::ModuleOp module, Release release);

/// Checks that `release` can name the module's fp8 types for `target`, which may be empty, and
/// marks the module with what `f8E4M3FNUZ` will mean in its text.
mlir::LogicalResult settleFp8(mlir::ModuleOp module, Release release, llvm::StringRef target);

/// Gives ops and locations the attributes that `release` expects. The module can still be printed
/// afterwards, but need not verify.
void respellOps(mlir::ModuleOp module, Release release);

/// Gives the dialects, ops and types in printed text their names in `release`. Any name that starts
/// with `old.` loses that prefix, so that a step can write what would clash with our definitions.
std::string respellText(llvm::StringRef text, Release release);

/// Fails with a message that `release` has no `what`.
mlir::LogicalResult lacks(mlir::Operation *op, Release release, const llvm::Twine &what);

} // namespace tilecheck
