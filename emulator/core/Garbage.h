// What stands where nothing was written: bits that no kernel would expect, the same in every run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace tilecheck::emulator {

/// No byte is zero, and no float of any width is small.
constexpr uint64_t garbageAt(uint64_t index) {
  uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 32) | 0x4141414141414141;
}

inline void fillWithGarbage(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t bits = garbageAt(at);
    std::memcpy(&bytes[at], &bits, std::min(sizeof bits, bytes.size() - at));
  }
}

} // namespace tilecheck::emulator
