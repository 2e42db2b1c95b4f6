// Lanes to and from the bytes that memory holds them as.
#pragma once

#include "interp/tile/Tile.h"

#include <bit>
#include <cstring>
#include <tuple>

namespace tilecheck {

/// Calls `body` with `size` as a constant, so that copying one element is one instruction.
template <typename Body>
void withSize(size_t size, Body body) {
  switch (size) {
  case 1: return body(std::integral_constant<size_t, 1>());
  case 2: return body(std::integral_constant<size_t, 2>());
  case 4: return body(std::integral_constant<size_t, 4>());
  default: return body(std::integral_constant<size_t, 8>());
  }
}

/// An element of an array, for a `size` from `withSize`.
template <typename Size>
auto bitsAt(const std::byte *packed, size_t index, Size size) {
  std::tuple_element_t<std::countr_zero(Size::value),
                       std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>
      bits = 0;
  std::memcpy(&bits, packed + index * size, size);
  return bits;
}

/// Sets `count` lanes of `tile`, from `first` on. An i1 is true if its byte is not zero.
void unpackLanes(const std::byte *packed, Tile &tile, size_t first, size_t count);
void packLanes(const Tile &tile, size_t first, size_t count, std::byte *packed);
/// Packs the one lane of `splat` so many times.
void fillPacked(const Tile &splat, size_t count, std::byte *packed);

} // namespace tilecheck
