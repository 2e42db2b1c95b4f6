// A vector register: a word for each of a wave's 64 lanes.
#pragma once

#include "emulator/core/Row.h"

namespace tilecheck::emulator::amdgcn {

inline constexpr unsigned waveSize = 64;
inline constexpr unsigned rowsPerWave = waveSize / rowLanes;
inline constexpr uint64_t wholeWave = ~uint64_t{0};

template <typename T>
struct alignas(64) VectorOf : std::array<T, waveSize> {};
using Vector = VectorOf<uint32_t>;

constexpr uint32_t lanesOfRow(uint64_t lanes, unsigned row) { return lanes >> (row * rowLanes); }
constexpr bool isIn(uint64_t lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

// These are for use within `inVectors`.

/// No lane may depend on what another writes.
template <typename Body>
void forWave(Body body) {
  TILECHECK_INDEPENDENT
  for (unsigned lane = 0; lane < waveSize; ++lane)
    body(lane);
}

template <typename Test>
uint64_t maskWhere(Test test) {
  return uint64_t{lanesWhere([&](unsigned lane) { return test(lane + rowLanes); })} << rowLanes |
         lanesWhere(test);
}

/// Sets `lanes` of `vector` to `valueIn(lane)`.
template <typename Value>
void setLanes(Vector &vector, uint64_t lanes, Value valueIn) {
  if (lanes == wholeWave)
    return forWave([&](unsigned lane) { vector[lane] = valueIn(lane); });
  for (size_t row = 0; row < rowsPerWave; ++row)
    forEachLane([&, first = row * rowLanes, mask = lanesOfRow(lanes, row)](unsigned lane) {
      uint32_t taken = -uint32_t{hasLane(mask, lane)};
      uint32_t &word = vector[first + lane];
      word = (static_cast<uint32_t>(valueIn(first + lane)) & taken) | (word & ~taken);
    });
}

} // namespace tilecheck::emulator::amdgcn
