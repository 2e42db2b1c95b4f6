// PTX or a code object that the user brings, with what a launch needs to know of it.
#pragma once

#include "oracle/check/Compiler.h"

namespace tilecheck {

/// An Error unless the file is code for the subject's kernel. `compiler` is started only if PTX
/// takes tensor maps, whose layouts it does not state.
Result<CompiledKernel> readGivenCode(const CodeFile &file, const Subject &subject,
                                     Compiler &compiler);

} // namespace tilecheck
