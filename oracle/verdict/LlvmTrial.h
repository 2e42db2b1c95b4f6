// What became of AMD code that is wrong in the emulator, when LLVM optimised it less.
#pragma once

#include "support/Json.h"

#include <string>

namespace tilecheck {

/// This is evidence and no proof: LLVM IR that is undefined, or lacks a wait, may come out right
/// until it is optimised.
struct LlvmTrial {
  enum class Suspect : uint8_t {
    Unknown,
    /// The code is wrong with no optimisation too.
    Lowering,
    /// It is right with none.
    Llvm,
    /// So it is, and it is wrong with the passes on LLVM IR alone.
    Optimizer,
    /// It is right with those alone too.
    CodeGenerator,
  };

  Suspect suspect = Suspect::Unknown;
  /// What the code with no optimisation did, or why that is not known. Empty if it is right.
  std::string finding;
};

std::string linesOf(const LlvmTrial &trial);
json::Object toJson(const LlvmTrial &trial);

} // namespace tilecheck
