// From assembly text to a code object, with LLVM's assembler and no linker.
#pragma once

#include "support/Result.h"

namespace tilecheck::emulator::amdgcn {

/// The code, the kernel's descriptor and any data must all be in `.text`, which is loaded at
/// address 0. A failure has the assembler's messages.
Result<std::string> assemble(const std::string &text, const std::string &arch);

} // namespace tilecheck::emulator::amdgcn
