// What can be asked of an opcode without naming it. Opcodes.def has the answers.
#pragma once

#include <cstdint>

namespace tilecheck {

enum class Opcode : uint8_t;

using Traits = uint16_t;

namespace trait {
enum : Traits {
  /// It has no operands.
  Source = 1 << 0,
  /// Each lane of the results is computed from the same lane of the operands.
  Elementwise = 1 << 1,
  /// It makes an integer of integers of that type.
  IntegerArithmetic = 1 << 2,
  /// Its second operand can make poison, by reaching the width or by being zero.
  Shifts = 1 << 3,
  Divides = 1 << 4,
  /// It moves lanes to places that their values do not decide.
  Rearranges = 1 << 5,
  /// The values of an operand choose lanes.
  Indexes = 1 << 6,
  /// Of global memory. An atomic counts as a write.
  Loads = 1 << 7,
  Writes = 1 << 8,
  /// It is a matrix product.
  Multiplies = 1 << 9,
  HasBody = 1 << 10,
  /// It checks or prints values.
  Checks = 1 << 11,
  /// It uses shared or tensor memory, a tensor map, asynchronous work or partitions.
  OnChip = 1 << 12,
  Control = 1 << 13,
  /// With any of these, it does nothing but compute its results from its operands and its body.
  Pure = Source | Elementwise | Rearranges | Indexes | Multiplies | HasBody,
};
} // namespace trait

extern const Traits opcodeTraits[];

inline bool hasAny(Opcode opcode, Traits traits) {
  return opcodeTraits[static_cast<uint8_t>(opcode)] & traits;
}

inline bool isPure(Opcode opcode) { return hasAny(opcode, trait::Pure); }
inline bool isElementwise(Opcode opcode) { return hasAny(opcode, trait::Elementwise); }
inline bool writesMemory(Opcode opcode) { return hasAny(opcode, trait::Writes); }
inline bool accessesMemory(Opcode opcode) { return hasAny(opcode, trait::Loads | trait::Writes); }

} // namespace tilecheck
