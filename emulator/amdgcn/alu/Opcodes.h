// The tables of the vector instructions that compute in each lane by itself.
#pragma once

#include "emulator/amdgcn/alu/Loop.h"

#include "llvm/ADT/StringMap.h"

namespace tilecheck::emulator::amdgcn {

struct Opcode {
  /// The results, a colon and the sources, with a letter for each:
  ///
  ///   w      32 bits                    f, d   f32, f64
  ///   q, l   64 bits, `l` with a sign   h, b   f16, bf16, which the loop sees as f32
  ///   u, s   16 bits, `s` with a sign   x, y   a pair of f16 or of bf16, as two sources
  ///   m      a lane mask                v      VCC, where the text does not name it
  ///   =      what the result's register holds
  ///   c      `constant`, or the modifier `bitop3`
  ///
  /// A result of 16 bits clears the rest of its register, and `U` and `H` keep it. A `v_pk`
  /// instruction has the types of one half.
  llvm::StringRef types;
  Loop loop = nullptr;
  /// For an integer result with `clamp`.
  Loop saturating = nullptr;
  uint32_t constant = 0;
};

using Opcodes = llvm::StringMap<Opcode>;

Opcodes integerOpcodes();
Opcodes floatOpcodes();
Opcodes comparisonOpcodes();

// The short names of a rule's types.
using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;

} // namespace tilecheck::emulator::amdgcn
