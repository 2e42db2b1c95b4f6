// Per-lane PTX in decoded form. An operation sets one bit field of one register from up to four
// others, so a packed instruction, a vector move or a `setp` with two results becomes several.
#pragma once

#include "support/FloatFormat.h"

#include <array>
#include <optional>
#include <span>

namespace tilecheck::emulator::ptx {

/// A predicate is an I1, and `.b32` is an unsigned I32.
struct Type {
  Scalar scalar = Scalar::I32;
  bool isSigned = false;

  unsigned width() const { return bitWidth(scalar); }
  bool isFloat() const { return tilecheck::isFloat(scalar); }
  /// The low bits of `bits` that the type holds, extended to 64 by its signedness.
  uint64_t extend(uint64_t bits) const {
    return isSigned ? signExtend(bits, width()) : zeroExtend(bits, width());
  }
};

/// A bit field of a register, or a constant.
struct Operand {
  static constexpr uint32_t noRegister = ~uint32_t{0};

  Type type;
  uint32_t index = noRegister;
  uint8_t offset = 0;
  /// What the field is xor-ed with as it is read: 1 for `!p`, and the value of a constant.
  uint64_t constant = 0;

  bool isRegister() const { return index != noRegister; }
};

enum class Opcode : uint8_t {
  // On bits.
  Move,
  Select,
  And,
  Or,
  Xor,
  Not,
  Lookup3,
  ShiftLeft,
  ShiftRight,
  FunnelShift,
  Permute,
  Reverse,
  ExtractField,
  InsertField,
  IsZero,
  CountOnes,
  CountLeadingZeros,
  FindTopBit,
  // On integers.
  Multiply24,
  Remainder,
  AbsoluteDifference,
  Dot4,
  // On integers and floats. Multiply takes an optional addend.
  Add,
  Subtract,
  Multiply,
  Divide,
  Absolute,
  Negate,
  Minimum,
  Maximum,
  Compare,
  Convert,
  // On floats.
  CopySign,
  Classify,
  Reciprocal,
  SquareRoot,
  ReciprocalRoot,
  Sine,
  Cosine,
  Log2,
  Exp2,
  Tanh,
  /// To and from ue8m0, a bare exponent.
  ToScale,
  FromScale,
};

/// The modifiers of an instruction, as bits.
enum Flag : uint32_t {
  Rounded = 1 << 0,   ///< `.rn` and the like. Without one, `ptxas` may fuse the operation.
  ToInteger = 1 << 1, ///< `.rni` and the like.
  Approximate = 1 << 2,
  FullRange = 1 << 3,
  FlushToZero = 1 << 4,
  Saturate = 1 << 5,
  SaturateFinite = 1 << 6,
  Relu = 1 << 7,
  KeepNaN = 1 << 8,
  XorSign = 1 << 9,
  Magnitude = 1 << 10,
  ToTf32 = 1 << 11,
  Low = 1 << 12,
  High = 1 << 13,
  Wide = 1 << 14,
  Left = 1 << 15,
  Right = 1 << 16,
  Clamp = 1 << 17,
  Wrap = 1 << 18,
  ShiftAmount = 1 << 19,
};

/// What Compare can find, as bits.
enum Relation : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
/// What Classify can find, as bits.
enum FloatClass : uint8_t { Zero = 1, Subnormal = 2, Normal = 4, Infinite = 8, NaN = 16 };

inline constexpr size_t maxSources = 4;

struct Operation {
  Opcode opcode = Opcode::Move;
  uint32_t flags = 0;
  Rounding rounding = Rounding::NearestEven;
  /// The relations or classes for which Compare or Classify gives true.
  uint8_t accepted = 0;
  /// The type of the result. An integer is extended from it, if the destination is wider.
  Type type;
  Operand destination;
  std::array<Operand, maxSources> sourceStorage;
  uint8_t sourceCount = 0;
  std::optional<Operand> guard;
  /// The line of the statement that it came from.
  unsigned line = 0;

  bool has(uint32_t anyOf) const { return (flags & anyOf) != 0; }
  std::span<const Operand> sources() const { return {sourceStorage.data(), sourceCount}; }
  Type sourceType(size_t position = 0) const { return sourceStorage[position].type; }
  void addSource(const Operand &source) { sourceStorage[sourceCount++] = source; }
};

} // namespace tilecheck::emulator::ptx

namespace tilecheck {
namespace ptx = emulator::ptx;
}
