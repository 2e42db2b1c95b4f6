// Rewrites TTGIR into the ops, types and layouts that one release has.
#pragma once

#include "ir/text/Release.h"

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck {

/// `module` is verified. Afterwards it is fit only to be printed for `release`, with no second
/// verification. What the release cannot say gets a diagnostic that names it.
mlir::LogicalResult rewriteGpuOpsFor(mlir::ModuleOp module, Release release);

// Its steps, after the ops that need no more than a name or an attribute.

/// `ttg.memdesc_subview` up to Triton 3.4; `ttg.memdesc_index` and `_subslice` after that.
mlir::LogicalResult rewriteViewsFor(mlir::ModuleOp module, Release release);
mlir::LogicalResult rewriteLayoutsFor(mlir::ModuleOp module, Release release);

/// The releases that have some op, attribute or layout.
struct Releases {
  Release first;
  Release last{~0U, 0};

  bool contains(Release release) const { return first <= release && release <= last; }
};

} // namespace tilecheck
