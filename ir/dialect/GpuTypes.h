// The types and attributes of TTGIR: buffers, tokens, channels and layouts.
#pragma once

#include "ir/dialect/Types.h"

#include "mlir/IR/BuiltinAttributes.h"

#define GET_ATTRDEF_CLASSES
#include "ir/dialect/TtgAttrs.h.inc"
#define GET_ATTRDEF_CLASSES
#include "ir/dialect/TtngAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "ir/dialect/TtgTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/dialect/TtngTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/dialect/NvwsTypes.h.inc"
