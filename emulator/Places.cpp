#include "emulator/Places.h"

#include <cstring>

namespace tilecheck::emulator {
namespace {

/// Calls `use` with `size` as a constant. Says whether it is one that a lane's access can have.
template <typename Use>
bool withSize(uint32_t size, Use use) {
  auto tryEach = [&]<uint32_t... sizes>(std::integer_sequence<uint32_t, sizes...>) {
    return ((size == sizes && (use(std::integral_constant<uint32_t, sizes>()), true)) || ...);
  };
  return tryEach(std::integer_sequence<uint32_t, 16, 4, 8, 2, 1, 32, LaneBytes::maxPerLane>());
}

/// Calls `copy(lane, bytes)` for parts that make up all places.
template <typename Copy>
void copyParts(const Places &places, uint32_t stride, Copy copy) {
  // A copy of a known size is one instruction, and any other is a call.
  constexpr int fewStretches = 4;
  auto copyLanes = [&](auto size) {
    for (unsigned lane : Lanes(places.lanes))
      copy(lane, size);
  };
  if (stride == places.size && places.followers != 0 &&
      std::popcount(places.lanes & ~places.followers) <= fewStretches)
    for (unsigned lane : places.stretches())
      copy(lane, places.bytesFrom(lane));
  else if (!withSize(places.size, copyLanes))
    copyLanes(places.size);
}

/// What a lane's access of `size` bytes is made of.
template <uint32_t size>
using Unit =
    std::conditional_t<size == 1, uint8_t, std::conditional_t<size == 2, uint16_t, uint32_t>>;

} // namespace

uint32_t Places::lastAtEachPlace(unsigned flipped) const {
  if (std::has_single_bit(lanes & ~followers))
    return lanes;
  return inVectors([this, flipped] {
    Row highest{};
    for (unsigned other : Lanes(lanes))
      forEachLane([&, offset = offsets[other], rank = other ^ flipped](unsigned lane) {
        highest[lane] = std::max(highest[lane], offsets[lane] == offset ? rank : 0);
      });
    return lanes & lanesWhere([&](unsigned lane) { return highest[lane] == (lane ^ flipped); });
  });
}

void Places::load(std::byte *bytes, uint32_t stride) const {
  copyParts(*this, stride, [=, this, memory = origin.bytes](unsigned lane, auto count) {
    std::memcpy(bytes + lane * stride, memory + offsets[lane], count);
  });
}

void Places::store(const std::byte *bytes) const {
  copyParts(*this, size,
            [=, this, memory = origin.bytes, stride = size](unsigned lane, auto count) {
              std::memcpy(memory + offsets[lane], bytes + lane * stride, count);
            });
}

void splitIntoWords(const std::byte *bytes, uint32_t size, Row *words) {
  withSize(size, [=](auto known) {
    inVectors([=] {
      using T = Unit<known>;
      forEachLane([&](size_t lane) {
        for (size_t word = 0; word < known / sizeof(T); ++word) {
          T unit;
          std::memcpy(&unit, bytes + lane * known + word * sizeof unit, sizeof unit);
          words[word][lane] = unit;
        }
      });
    });
  });
}

void joinWords(const Row *words, uint32_t size, std::byte *bytes) {
  withSize(size, [=](auto known) {
    inVectors([=] {
      using T = Unit<known>;
      forEachLane([&](size_t lane) {
        for (size_t word = 0; word < known / sizeof(T); ++word) {
          T unit = words[word][lane];
          std::memcpy(bytes + lane * known + word * sizeof unit, &unit, sizeof unit);
        }
      });
    });
  });
}

} // namespace tilecheck::emulator
