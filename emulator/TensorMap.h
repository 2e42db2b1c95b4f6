// What a CUtensorMap holds. NVIDIA keeps its layout secret, so the emulator has its own.
#pragma once

#include <array>
#include <cstdint>

namespace tilecheck::emulator {

/// As in cuTensorMapEncodeTiled, the innermost dimension comes first. Its 128 bytes are the value
/// of a parameter.
struct TensorMap {
  static constexpr unsigned maxRank = 5;

  /// In the order of CUtensorMapDataType.
  enum class Element : uint8_t {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F64,
    BF16,
    F32Flushed,
    Tf32,
    Tf32Flushed
  };

  uint64_t base = 0;
  /// In bytes, of the dimensions from the second on.
  std::array<uint64_t, maxRank - 1> strides{};
  std::array<uint32_t, maxRank> sizes{};
  std::array<uint32_t, maxRank> box{};
  std::array<uint32_t, maxRank> elementStrides{1, 1, 1, 1, 1};
  /// Triton starts from zeros and may skip the fields that stay zero, so this is not the rank.
  uint8_t lastAxis = 0;
  Element element = Element::U8;
  /// As CUtensorMapInterleave and CUtensorMapSwizzle number them.
  uint8_t interleave = 0;
  uint8_t swizzle = 0;
  /// Not a bool, since a kernel can pass any bytes as a map.
  uint8_t padsWithNaN = 0;
  std::array<uint8_t, 23> unused{};

  unsigned rank() const { return lastAxis + 1; }
};

static_assert(sizeof(TensorMap) == 128);

} // namespace tilecheck::emulator
