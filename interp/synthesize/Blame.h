// Tells a kernel's own fault from one that the synthesized inputs may have caused.
#pragma once

#include "interp/synthesize/Search.h"

namespace tilecheck::inputs {

/// Why the attempt says nothing about the kernel, and what the user could give. None if it works,
/// or if it fails in a way that nothing synthesized has a part in.
std::optional<Failure> findExcuse(const Problem &problem, const TriedGuess &attempt);

} // namespace tilecheck::inputs
