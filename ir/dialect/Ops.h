// The ops of TTIR that upstream MLIR does not have.
#pragma once

#include "ir/dialect/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include "ir/dialect/Enums.h.inc"

#define GET_OP_CLASSES
#include "ir/dialect/Ops.h.inc"

namespace tilecheck::tt {

/// Loads the dialects that TTIR is written in, ours and upstream's.
void loadDialects(mlir::MLIRContext &context);

} // namespace tilecheck::tt
