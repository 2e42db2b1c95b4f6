// Loads the dialects that Triton's IR is written in, and says for which release they print.
#pragma once

#include "ir/text/Release.h"

namespace mlir {
class MLIRContext;
class Operation;
} // namespace mlir

namespace tilecheck::tt {

/// Loads ours and upstream's.
void loadDialects(mlir::MLIRContext &context);

/// The release whose spellings the custom printers write: `pinnedRelease`, until it is set.
Release printedRelease(mlir::MLIRContext *context);
bool printsBefore(mlir::Operation *op, Release release);
void setPrintedRelease(mlir::MLIRContext *context, Release release);

} // namespace tilecheck::tt
