#include "interp/tile/Packing.h"

#include "support/Vectors.h"

#include <cstring>

namespace tilecheck {
namespace {

template <typename Narrow>
void widenIntegers(const std::byte *packed, int32_t *__restrict lanes, size_t count) {
  for (size_t lane = 0; lane < count; ++lane) {
    Narrow value = 0;
    std::memcpy(&value, packed + lane * sizeof(Narrow), sizeof(Narrow));
    lanes[lane] = int32_t{value};
  }
}

template <typename Narrow>
void narrowIntegers(const int32_t *lanes, std::byte *__restrict packed, size_t count, int mask) {
  for (size_t lane = 0; lane < count; ++lane) {
    auto value = static_cast<Narrow>(lanes[lane] & mask);
    std::memcpy(packed + lane * sizeof(Narrow), &value, sizeof(Narrow));
  }
}

} // namespace

void unpackLanes(const std::byte *packed, Tile &tile, size_t first, size_t count) {
  size_t size = byteWidth(tile.type);
  if (size >= 4)
    std::memcpy(tile.lanes<std::byte>() + first * size, packed, count * size);
  else if (isFloat(tile.type))
    widenFloats(packed, tile.lanes<float>() + first, count, tile.type);
  else if (tile.type == Scalar::I1)
    for (size_t lane = 0; lane < count; ++lane)
      tile.lanes<int32_t>()[first + lane] = -int32_t{packed[lane] != std::byte{0}};
  else if (size == 1)
    widenIntegers<int8_t>(packed, tile.lanes<int32_t>() + first, count);
  else
    widenIntegers<int16_t>(packed, tile.lanes<int32_t>() + first, count);
}

void packLanes(const Tile &tile, size_t first, size_t count, std::byte *packed) {
  size_t size = byteWidth(tile.type);
  if (size >= 4)
    std::memcpy(packed, tile.lanes<std::byte>() + first * size, count * size);
  else if (isFloat(tile.type))
    narrowFloats(tile.lanes<float>() + first, packed, count, tile.type);
  else if (size == 1)
    narrowIntegers<int8_t>(tile.lanes<int32_t>() + first, packed, count,
                           tile.type == Scalar::I1 ? 1 : -1);
  else
    narrowIntegers<int16_t>(tile.lanes<int32_t>() + first, packed, count, -1);
}

void fillPacked(const Tile &splat, size_t count, std::byte *packed) {
  packLanes(splat, 0, 1, packed);
  withSize(byteWidth(splat.type), [&](auto size) {
    forLanes<Vectors::Avx512>(count, [=, bits = bitsAt(packed, 0, size)](size_t lane) {
      std::memcpy(packed + lane * size, &bits, size);
    });
  });
}

} // namespace tilecheck
