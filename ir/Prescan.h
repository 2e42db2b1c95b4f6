// One pass over the tokens of IR, before MLIR's parser sees them.
#pragma once

#include "ir/Source.h"

namespace tilecheck {

/// Refuses text that is past the limits, and renames the ops that older releases named otherwise.
/// Everything in the text that it returns is at the same offset as in `source`.
Result<std::string> prescan(const Source &source);

} // namespace tilecheck
