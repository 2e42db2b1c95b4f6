// A linear map over bits, as Triton's linear layouts are, written out as a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tilecheck {

/// For each number, the XOR of the entries of its bits.
inline std::vector<uint32_t> spanOf(const std::vector<uint32_t> &bits) {
  std::vector<uint32_t> span{0};
  for (uint32_t flips : bits)
    for (size_t index = 0, count = span.size(); index < count; ++index)
      span.push_back(span[index] ^ flips);
  return span;
}

} // namespace tilecheck
