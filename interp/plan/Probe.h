// How the Python package marks the statements of a kernel that is debugged.
#pragma once

#include <string_view>

namespace tilecheck {

/// A probe is a call of an empty function with this name and then a number. Its operands are the
/// variables before a statement. It is lowered to a constant with that number, which nothing uses,
/// so the kernel runs and is checked just as it is without probes.
inline constexpr std::string_view probePrefix = "tilecheck.probe.";

} // namespace tilecheck
