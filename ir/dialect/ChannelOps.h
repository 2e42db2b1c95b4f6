// The `nvws` dialect: channels between warp groups.
#pragma once

#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Ops.h"

#define GET_OP_CLASSES
#include "ir/dialect/ChannelOps.h.inc"
