// What a CUtensorMap holds. NVIDIA keeps its layout secret, so the emulator has its own.
#pragma once

#include "emulator/ptx/lanes/Form.h"

namespace tilecheck::emulator::ptx {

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
    Tf32Flushed,
    Fp4,
    /// In shared memory, each 16 numbers are followed by 8 bytes of padding.
    PaddedFp4,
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
  /// Such a map's box has channels and pixels. The corners are those of the window's first pixel,
  /// in the dimensions between the first and the last, from the start and from the end of each.
  uint8_t isIm2col = 0;
  std::array<int16_t, maxRank - 2> lowerCorner{};
  std::array<int16_t, maxRank - 2> upperCorner{};
  std::array<uint8_t, 10> unused{};

  unsigned rank() const { return lastAxis + 1; }
  /// As `atom` spells it. The element must be a known one.
  std::string_view typeName() const {
    constexpr std::array<std::string_view, 15> names{"u8",  "u16", "u32", "s32",  "u64",
                                                     "s64", "f16", "f32", "f64",  "bf16",
                                                     "f32", "f32", "f32", "e2m1", "e2m1"};
    return names[static_cast<size_t>(element)];
  }
  unsigned elementBits() const { return findType(typeName()).value().width(); }
  /// The longest row in shared memory that its swizzle takes.
  uint32_t swizzleBytes() const { return 16 << swizzle; }
  /// What the hardware requires of a map and this one lacks, such as "whose tensor has a size of
  /// 0".
  std::string_view findFlaw() const;
};

static_assert(sizeof(TensorMap) == 128);

} // namespace tilecheck::emulator::ptx
