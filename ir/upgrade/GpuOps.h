// The upgrade of TTGIR: old ops and attributes become those that say the same today.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck {

/// `module` has not been verified. What is too broken to upgrade is left for the verifier.
void upgradeGpuOps(mlir::ModuleOp module);

} // namespace tilecheck
