// One pass over the tokens of IR, before MLIR's parser sees them.
#pragma once

#include "ir/text/Source.h"

namespace tilecheck {

/// Refuses text that is past the limits, or that would crash the parser.
Status prescan(const Source &source);

} // namespace tilecheck
