// The `amdg` dialect, and the ops of `rocdl` and `llvm` that AMD's scheduling passes add.
#pragma once

#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Ops.h"

#define GET_OP_CLASSES
#include "ir/dialect/AmdOps.h.inc"
