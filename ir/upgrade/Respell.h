// The first step of an upgrade: the old spellings that MLIR's parser would reject.
#pragma once

#include "ir/text/EditedText.h"
#include "ir/upgrade/Meanings.h"

namespace tilecheck {

/// `text` with today's names for dialects, ops, types and attributes, and with a definition for
/// each location that lacks one.
EditedText respell(llvm::StringRef text, const Meanings &meanings);

} // namespace tilecheck
