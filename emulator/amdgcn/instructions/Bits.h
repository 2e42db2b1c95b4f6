// Searches for a bit, which scalar and vector instructions share. Each gives -1 if there is none.
#pragma once

#include <bit>
#include <cstdint>

namespace tilecheck::emulator::amdgcn {

template <typename T>
uint32_t lowestOne(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

template <typename T>
uint32_t leadingZeros(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}

/// The sign bit counts too.
template <typename T>
uint32_t leadingSigns(T value) {
  return leadingZeros<T>(value >> (8 * sizeof value - 1) == 0 ? value : ~value);
}

} // namespace tilecheck::emulator::amdgcn
