// Descriptors for convolutions. A TMA copy in im2col mode walks over the pixels of a box around the
// images of an N x D x H x W x C tensor, and gives each a row of channels.
#pragma once

#include "interp/lower/Lowering.h"
#include "interp/lower/Window.h"
#include "ir/dialect/NvidiaOps.h"

namespace tilecheck::lower {

/// The type of such a descriptor does not tell its rank. So its window always has five dimensions,
/// and its `rest` has the box after the flag for NaN.
std::vector<TileType> im2colTypes();

/// The parts of the descriptor that the kernel takes as `parameter`. `tensor` has 3 to 5
/// dimensions.
Registers makeIm2Col(Builder &builder, Window tensor, unsigned parameter);

/// Loads what `op` copies, in the shape of its buffer.
Result<Register> readIm2Col(Lowering &lowering, ttng::TmaLoadOp op);

} // namespace tilecheck::lower
