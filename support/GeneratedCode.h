// What each vendor's generated code is called in messages, files, flags and signatures.
#pragma once

#include "support/Target.h"

#include <array>

namespace tilecheck {

struct CodeNames {
  /// Of the text that the emulator's faults cite, in sentences.
  const char *language;
  /// The same as a stage of Triton, and in JSON's keys.
  const char *stage;
  const char *listingFile;
  const char *binaryFile;
  /// It gives the emulator a file of the user's, which sentences call `given`, such as
  /// `givenFile` of a compiled folder.
  const char *flag;
  const char *given;
  const char *givenFile;
};

/// In the order of `Target::Backend`.
inline constexpr auto codeNames = std::to_array<CodeNames>({
    {"PTX", "ptx", "kernel.ptx", "kernel.cubin", "--ptx", "PTX", "kernel.ptx"},
    {"AMDGCN", "amdgcn", "kernel.amdgcn", "kernel.hsaco", "--hsaco", "code object", "kernel.hsaco"},
});

constexpr const CodeNames &codeNamesOf(Target::Backend backend) {
  return codeNames[static_cast<size_t>(backend)];
}

/// The signature of a fault that the emulator has found in code for `backend`.
BugSignature signatureIn(Target::Backend backend, BugSignature::Kind fault);

} // namespace tilecheck
