// Indexing by lane, which compilers do one lane at a time.
#pragma once

#include "emulator/core/Row.h"

#include <span>

namespace tilecheck::emulator::ptx {

/// `tables` has as many small tables as there are `entries`, one after the other. Gives each lane
/// its entry of each. The size of a table is a multiple of 32.
void lookUp(std::span<const uint32_t> tables, const Row &indices, std::span<Row> entries);

} // namespace tilecheck::emulator::ptx
