// Lets a signal handler stop the interpreter.
#pragma once

#include <atomic>

namespace tilecheck {

/// While this is set, every run in the process ends soon, as inconclusive.
inline std::atomic<bool> isInterrupted = false;

} // namespace tilecheck
