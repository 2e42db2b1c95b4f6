// Holds instructions to a rule for one lane, on varied contents of the registers.
#pragma once

#include "support/Scalar.h"
#include "tests/unit/amdgcn/RegisterRuns.h"

#include "llvm/ADT/APFloat.h"

namespace tilecheck::emulator::amdgcn {

/// What one lane has in v0 to v7. Results go to v0 and v1, and sources start at v2, v4 and v6.
struct Lane : std::array<uint32_t, 8> {
  uint64_t pair(size_t first) const { return uint64_t{at(first + 1)} << 32 | at(first); }
  void setPair(size_t first, uint64_t value) {
    at(first) = value;
    at(first + 1) = value >> 32;
  }
};

/// v0 to v7 with numbers of this type, side by side if they are narrow: edges, neighbours of ties,
/// numbers near 1 and any bits.
Registers variedRegisters(Scalar type, size_t waves = 32);

/// `rule` changes a lane as `code` should. If `result` is a float type, its NaNs are all alike.
void expectInLanes(const std::string &code, const Registers &registers, Scalar result,
                   const std::function<void(Lane &)> &rule, const Shape &shape = {});

/// For words that are no floats.
void expectInLanes(const std::string &code, const std::function<void(Lane &)> &rule,
                   const Shape &shape = {});

// Floats are judged by LLVM's software arithmetic, which the emulator's formats do not use.

/// Bits above those of the type are dropped.
llvm::APFloat floatOf(uint64_t bits, Scalar type);
inline uint64_t bitsOf(const llvm::APFloat &value) { return value.bitcastToAPInt().getZExtValue(); }
llvm::APFloat converted(llvm::APFloat value, Scalar type,
                        llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);

/// Sets so many bits of the MODE register.
std::string setMode(unsigned first, unsigned count, unsigned value);

} // namespace tilecheck::emulator::amdgcn
