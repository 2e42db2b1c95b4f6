// What the layout of a buffer says of where its elements lie.
#pragma once

#include "interp/plan/Attributes.h"
#include "ir/dialect/GpuTypes.h"

namespace tilecheck::lower {

/// The type in which the chip holds an element. In tensor memory, each of the two numbers of padded
/// fp4 takes bits 2 to 5 of a byte of its own.
Scalar slotTypeOf(ttg::MemDescType buffer);

/// That of a buffer of this shape that is allocated by itself. Not known for a layout that is
/// malformed, or of a kind that only gfx1250 has. Padding between intervals is left out.
Placement placementOf(ttg::MemDescType buffer);

/// Whether two buffers that begin at one byte are padded at the same bytes.
bool arePaddedAlike(ttg::MemDescType first, ttg::MemDescType second);

/// How a buffer is spread over a cluster, as sets of the bits of a block's number.
struct Spread {
  /// Blocks that differ in these hold different elements.
  uint32_t split = 0;
  /// Blocks that differ only in these hold the same.
  uint32_t copied = 0;
};
Spread spreadOf(ttg::MemDescType buffer);

} // namespace tilecheck::lower
