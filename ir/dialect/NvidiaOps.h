// The `ttng` dialect: the ops of NVIDIA's Hopper and Blackwell.
#pragma once

#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Ops.h"

#define GET_OP_CLASSES
#include "ir/dialect/NvidiaOps.h.inc"
