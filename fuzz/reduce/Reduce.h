// Shrinks a failing case, and writes what a bug report needs. docs/reducing.md describes it.
#pragma once

#include "fuzz/reduce/Settings.h"

namespace tilecheck::reduce {

/// Tells a folder that may be written over from one that only looks alike.
inline constexpr const char *markerFileName = ".reduced";

/// The verdict is `agree` once the folder is written.
Result<Verdict> reduceCase(const Settings &settings, Notes &notes);

} // namespace tilecheck::reduce
