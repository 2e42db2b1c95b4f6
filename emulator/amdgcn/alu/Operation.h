// A vector instruction's way from its registers through a loop and back. The loops see only values
// of 32 and 64 bits: narrower ones are taken out of their words and widened before, and put back
// after.
#pragma once

#include "emulator/amdgcn/Program.h"
#include "emulator/amdgcn/alu/Dpp.h"
#include "emulator/amdgcn/alu/Loop.h"

namespace tilecheck::emulator::amdgcn {

/// Some bits of a word.
struct Field {
  uint8_t shift = 0;
  uint8_t width = 32;

  /// Number `index` of those that have `width` bits.
  static Field at(unsigned index, unsigned width) {
    return {static_cast<uint8_t>(index * width), static_cast<uint8_t>(width)};
  }
  uint32_t mask() const { return zeroExtend(~uint32_t{0}, width); }
};

struct Source {
  /// I1 is for a lane mask. The operand's modifiers apply to `field`.
  Source(const Operand &operand, Scalar type, Field field = {}, bool isSigned = false);

  Operand operand;
  Scalar type;
  /// Whether a loop takes its words as they are.
  bool isPlain;
  /// Of its last word: the field is shifted down, extended from `sign`, and masked and flipped.
  uint8_t shift;
  uint32_t mask, sign, kept, flipped;
};

struct Destination {
  /// What becomes of the bits outside the field.
  enum class Rest : uint8_t { Zero, Sign, Kept };

  /// Off, if the result is only a lane mask.
  Operand operand;
  Scalar type = Scalar::I32;
  Field field;
  Rest rest = Rest::Zero;
  /// In place of the MODE register's.
  std::optional<Rounding> rounding;
};

struct Operation {
  /// A packed instruction has two.
  struct Part {
    std::vector<Source> sources;
    Destination destination;
  };

  Loop loop = nullptr;
  std::vector<Part> parts;
  /// For a comparison or a carry.
  Operand mask;
  bool setsExec = false;
  /// A float result, to the range from 0 to 1.
  bool clamps = false;
  /// For the first source.
  std::shared_ptr<const Dpp> dpp;
};

Action actionOf(Operation operation);

} // namespace tilecheck::emulator::amdgcn
