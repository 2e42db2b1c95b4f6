// How registers are numbered, and the operands that name them.
#pragma once

#include <cstdint>

namespace tilecheck::emulator::amdgcn {

/// Scalar registers have the numbers that the encodings give them.
inline constexpr unsigned vccRegister = 106;
inline constexpr unsigned m0Register = 124;
inline constexpr unsigned execRegister = 126;
inline constexpr unsigned scalarRegisters = 128;
/// The accumulators come after the other vector registers, in one file.
inline constexpr unsigned maxVectorRegisters = 512;

/// Neighbouring registers, where the vector ones are numbered after the scalar ones.
struct RegisterSpan {
  uint16_t first = 0;
  uint16_t count = 0;
};

struct Operand {
  enum class Kind : uint8_t {
    /// `off`, which stands for zero.
    Off,
    Scalar,
    Vector,
    /// The constants that an encoding has numbers for.
    Integer,
    Real,
    /// A word that follows the instruction.
    Literal,
  };

  bool isScalar() const { return kind == Kind::Scalar; }
  bool isVector() const { return kind == Kind::Vector; }
  bool isRegister() const { return isScalar() || isVector(); }
  bool isModified() const { return negates || isAbsolute || extendsSign; }
  RegisterSpan span() const {
    return {static_cast<uint16_t>(index + (isVector() ? scalarRegisters : 0)), count};
  }

  Kind kind = Kind::Off;
  bool negates = false;
  bool isAbsolute = false;
  bool extendsSign = false;
  uint16_t index = 0;
  /// Of registers.
  uint16_t count = 0;
  /// Those of a Real are an f64's, until `Syntax` knows its type.
  uint64_t bits = 0;
};

} // namespace tilecheck::emulator::amdgcn
