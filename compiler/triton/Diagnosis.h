// Reads what a failed compile left behind: whose fault it is, the pass, and the cause in one line.
#pragma once

#include "compiler/triton/Worker.h"

namespace tilecheck {

/// `answer` is the worker's, for a request that gave no kernel.
Failure diagnose(const json::Object &answer, const CompileRequest &request,
                 const std::string &tritonVersion);

/// Whether only its stack can tell this crash from others: it printed nothing, as on a segmentation
/// fault, or failed an assertion deep in a library.
bool needsStack(const json::Object &answer);

/// Which of a reproducer's `passes` the crash `report` says has failed. May be empty.
std::string failedPassIn(llvm::StringRef report, const std::vector<std::string> &passes);

/// The crash of `pass` that the dump log at `path` ends in, after which it printed `output`.
Failure diagnoseLog(const std::string &pass, const std::string &output, const std::string &path);

} // namespace tilecheck
