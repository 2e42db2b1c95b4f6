// A word for each of 32 lanes, which the host takes in a few vectors. A warp of 64 lanes is two
// rows.
#pragma once

#include "support/Vectors.h"

#include <array>
#include <bit>
#include <cstdint>

namespace tilecheck::emulator {

inline constexpr size_t rowLanes = 32;
inline constexpr uint32_t allLanes = ~uint32_t{0};

/// The numbers of the lanes that have their bit in a mask, from the lowest.
class Lanes {
public:
  explicit Lanes(uint32_t mask) : mask(mask) {}

  Lanes begin() const { return *this; }
  static Lanes end() { return Lanes(0); }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const Lanes &) const = default;

private:
  uint32_t mask;
};

template <typename T>
struct alignas(64) RowOf : std::array<T, rowLanes> {};
using Row = RowOf<uint32_t>;

inline constexpr Row laneBits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < rowLanes; ++lane)
    bits[lane] = uint32_t{1} << lane;
  return bits;
}();

/// Calls `work`, whose loops over lanes use the host's widest vectors.
template <typename Work>
auto inVectors(Work work) {
  // What does not fit the host's registers would be copied on the stack, which stalls.
  if constexpr (sizeof work > 2 * sizeof(void *))
    return vectorised<Vectors::Avx512>([&work] { return Work(work)(); });
  else
    return vectorised<Vectors::Avx512>(work);
}

// These are for use within `inVectors`.

/// No lane may depend on what another writes.
template <typename Body>
void forEachLane(Body body) {
  TILECHECK_INDEPENDENT
  for (unsigned lane = 0; lane < rowLanes; ++lane)
    body(lane);
}

template <typename Test>
uint32_t lanesWhere(Test test) {
  uint32_t lanes = 0;
  forEachLane([&](unsigned lane) { lanes |= laneBits[lane] & -uint32_t{test(lane)}; });
  return lanes;
}

inline bool hasLane(uint32_t lanes, unsigned lane) { return (lanes & laneBits[lane]) != 0; }

/// Sets `lanes` of `row` to `valueIn(lane)`.
template <typename Value>
void setLanes(Row &row, uint32_t lanes, Value valueIn) {
  if (lanes == allLanes)
    return forEachLane([&](unsigned lane) { row[lane] = valueIn(lane); });
  forEachLane([&](unsigned lane) {
    uint32_t taken = -uint32_t{hasLane(lanes, lane)};
    row[lane] = (static_cast<uint32_t>(valueIn(lane)) & taken) | (row[lane] & ~taken);
  });
}

} // namespace tilecheck::emulator
