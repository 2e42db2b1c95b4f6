// How a block begins, grows by one rule, and ends.
#pragma once

#include "fuzz/generate/TextDraft.h"

namespace tilecheck::generate {

void startKernel(TextDraft &draft);
/// Applies `count` rules, each drawn from those of the program's features.
void grow(TextDraft &draft, int64_t count = 1);
/// Stores or accumulates the data of the current block that nothing has used.
void settle(TextDraft &draft);
/// Takes the newest unused data out of the current block, to be its results.
Values takeUnused(TextDraft &draft, size_t most);

} // namespace tilecheck::generate
