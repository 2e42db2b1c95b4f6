// What the AMD ops that access global memory share.
#pragma once

#include "interp/lower/Lowering.h"
#include "interp/lower/Window.h"

namespace tilecheck::lower {

/// Where a buffer op goes. The mask, which is always there, also leaves out the lanes whose offset
/// is beyond the hardware's reach: they read zero, and their writes are dropped. `mask` may be
/// null.
MaskedAccess bufferAccess(Lowering &lowering, mlir::Value base, mlir::Value offsets,
                          mlir::Value mask);

} // namespace tilecheck::lower
