// Reads what a failed compile left behind: whose fault it is, the pass, and the cause in one line.
#pragma once

#include "compiler/Worker.h"

namespace tilecheck {

/// `answer` is the worker's, for a request that gave no kernel.
Failure diagnose(const json::Object &answer, const CompileRequest &request,
                 const std::string &tritonVersion);

/// The crash of `pass` that the dump log at `path` ends in, after which it printed `output`.
Failure diagnoseLog(const std::string &pass, const std::string &output, const std::string &path);

} // namespace tilecheck
