// The second step of an upgrade: old ops and attributes become those that say the same today.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck {

/// Lets the parser read the ops that no longer exist, which `respell` puts in a dialect `retired`.
void loadRetiredOps(mlir::MLIRContext &context);

/// `module` has not been verified. What is too broken to upgrade gets a diagnostic, or is left for
/// the verifier.
mlir::LogicalResult upgradeOps(mlir::ModuleOp module);

/// A reduce of Triton 2.0, which names its combiner by a number in `redOp`.
mlir::LogicalResult upgradeReduce(mlir::Operation *op);

/// Makes bytes of the fp8 format with an exponent bias of 15, as Triton has done since March 2024.
/// `module` is verified. It is left alone if it does more with such values than move and widen
/// them.
void upgradeBias15(mlir::ModuleOp module);

} // namespace tilecheck
