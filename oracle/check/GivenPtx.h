// PTX that the user brings, with what a launch needs to know of it.
#pragma once

#include "oracle/check/Compiler.h"

namespace tilecheck {

/// An Error unless the file is PTX for the subject's kernel. `compiler` is started only if the PTX
/// takes tensor maps, whose layouts it does not state.
Result<CompiledKernel> readGivenPtx(const std::string &path, const Subject &subject,
                                    Compiler &compiler);

} // namespace tilecheck
