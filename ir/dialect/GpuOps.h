// The `ttg` dialect: the ops of TTGIR that all targets share.
#pragma once

#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Ops.h"

#define GET_OP_CLASSES
#include "ir/dialect/GpuOps.h.inc"
