// The lanes behind a value, grouped into one entry for each source line.
#pragma once

#include "interp/provenance/Flow.h"

namespace tilecheck::provenance {

/// The entries for `roots` and all behind them, the last lines first. Adds to `wanted` the programs
/// whose stores the chain could follow if they were on the tape.
std::vector<Entry> chainFrom(const Flow &flow, const Sources &roots, std::vector<uint32_t> &wanted);

} // namespace tilecheck::provenance
