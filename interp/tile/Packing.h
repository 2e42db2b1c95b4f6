// Lanes to and from the bytes that memory holds them as.
#pragma once

#include "interp/tile/Tile.h"

namespace tilecheck {

/// Sets `count` lanes of `tile`, from `first` on. An i1 is true if its byte is not zero.
void unpackLanes(const std::byte *packed, Tile &tile, size_t first, size_t count);
void packLanes(const Tile &tile, size_t first, size_t count, std::byte *packed);

} // namespace tilecheck
