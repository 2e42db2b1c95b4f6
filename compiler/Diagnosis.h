// Reads what a failed compile left behind: whose fault it is, the pass, and the cause in one line.
#pragma once

#include "compiler/Worker.h"

namespace tilecheck {

/// `answer` is the worker's, for a request that gave no kernel.
Failure diagnose(const json::Object &answer, const CompileRequest &request,
                 const std::string &tritonVersion);

} // namespace tilecheck
