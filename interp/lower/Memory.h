// What the ops that access global memory share.
#pragma once

#include "interp/lower/Lowering.h"
#include "interp/lower/Window.h"

namespace tilecheck::lower {

/// The parts of a block pointer or a descriptor.
Window windowOf(Lowering &lowering, mlir::Value value);
/// A scalar of the element type of `type`.
Register paddingOf(Lowering &lowering, mlir::Type type, tt::Padding padding);

/// Loads a tile of `type`, which has as many lanes as `access`. `other` may be a scalar.
Register emitLoad(Builder &builder, const TileType &type, const MaskedAccess &access,
                  std::optional<Register> other, AccessMode mode = {});
/// The pointers, the value and the mask of a Store, a Spill or an AtomicRMW.
Registers operandsToWrite(Builder &builder, const MaskedAccess &access, Register value);

AtomicKind atomicKindOf(tt::Update update);

} // namespace tilecheck::lower
