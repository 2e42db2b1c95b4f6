// Random layouts, for programs in TTGIR.
#pragma once

#include "fuzz/generate/TextDraft.h"

namespace tilecheck::generate {

Type withBlockedLayout(TextDraft &draft, Type type);
/// Blocked, that of the target's matrix instructions, or a slice of either.
Type withAnyLayout(TextDraft &draft, Type type);

} // namespace tilecheck::generate
