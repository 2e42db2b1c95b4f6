// What the ops that multiply matrices share.
#pragma once

#include "interp/lower/Lowering.h"

namespace tilecheck::lower {

DotPrecision precisionOf(tt::Precision precision);

/// `scale` is the type of the operand's scales, or null.
Result<ScaledOperand> describeScaled(Lowering &lowering, mlir::Operation *op,
                                     tt::ScaledFormat format, mlir::Type scale,
                                     bool isPackedAlongK);

} // namespace tilecheck::lower
