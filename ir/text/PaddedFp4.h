// A meaning that changed between releases, and that the text of a kernel does not show.
#pragma once

#include "ir/text/Release.h"

namespace tilecheck {

/// Whether the last offset of a TMA copy of padded fp4 counts half bytes. From 3.7 on it counts
/// bytes, and the lowering to LLVM doubles it.
constexpr bool countsFp4OffsetsInHalfBytes(Release writer) { return writer < Release{3, 7}; }

} // namespace tilecheck
