// Indexing by lane, which compilers do one lane at a time.
#pragma once

#include "emulator/rows/Row.h"

namespace tilecheck::emulator {

/// The entry of a small table for each lane. The size of the table is a multiple of 16.
Row lookUp(std::span<const uint32_t> table, const Row &indices);

} // namespace tilecheck::emulator
