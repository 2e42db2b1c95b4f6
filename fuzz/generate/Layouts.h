// Random layouts, for programs in TTGIR.
#pragma once

#include "fuzz/generate/Draft.h"

namespace tilecheck::generate {

Type withBlockedLayout(Draft &draft, Type type);
/// Blocked, that of the target's matrix instructions, or a slice of either.
Type withAnyLayout(Draft &draft, Type type);

} // namespace tilecheck::generate
