// Shrinks a failing case, and writes what a bug report needs. docs/reducing.md describes it.
#pragma once

#include "fuzz/reduce/Output.h"

namespace tilecheck::reduce {

/// Tells a folder that may be written over from one that only looks alike.
inline constexpr const char *markerFileName = ".reduced";

/// Succeeds once the folder is written.
Result<Summary> reduceCase(const Settings &settings, Notes &notes);

} // namespace tilecheck::reduce
