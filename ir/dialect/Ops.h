// The ops of TTIR that upstream MLIR does not have.
#pragma once

#include "ir/dialect/ForeignOps.h"
#include "ir/dialect/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include "ir/dialect/Enums.h.inc"

#define GET_OP_CLASSES
#include "ir/dialect/Ops.h.inc"
