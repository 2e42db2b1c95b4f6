// The types that a lane or an element of a buffer can have.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tilecheck {

/// Integers are signless, as in the IR. F4E2M1 exists only packed, two to a byte.
enum class Scalar : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  F4E2M1,
  F8E4M3FN,
  F8E5M2,
  F8E4M3FNUZ,
  F8E5M2FNUZ,
  F16,
  BF16,
  F32,
  F64,
};

constexpr bool isFloat(Scalar type) { return type > Scalar::I64; }
constexpr bool isFloat8(Scalar type) { return type >= Scalar::F8E4M3FN && type < Scalar::F16; }

constexpr unsigned bitWidth(Scalar type) {
  constexpr std::array<uint8_t, 14> widths{1, 8, 16, 32, 64, 4, 8, 8, 8, 8, 16, 16, 32, 64};
  return widths[static_cast<size_t>(type)];
}

/// The bytes that one value takes in memory. An i1 takes one.
constexpr unsigned byteWidth(Scalar type) { return (bitWidth(type) + 7) / 8; }

/// The type as the IR spells it.
constexpr std::string_view nameOf(Scalar type) {
  constexpr std::array<std::string_view, 14> names{
      "i1",     "i8",         "i16",        "i32", "i64",  "f4E2M1FN", "f8E4M3FN",
      "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ", "f16", "bf16", "f32",      "f64"};
  return names[static_cast<size_t>(type)];
}

/// The low `width` bits of `bits`, read as a signed number.
constexpr int64_t signExtend(uint64_t bits, unsigned width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

/// The low `width` bits of `bits`.
constexpr uint64_t zeroExtend(uint64_t bits, unsigned width) {
  return bits << (64 - width) >> (64 - width);
}

} // namespace tilecheck
