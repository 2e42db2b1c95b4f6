// Follows a kernel through the passes, and finds the first after which it computes something else.
#pragma once

#include "oracle/check/Build.h"

namespace tilecheck {

/// A crash in `trace` is the verdict, unless an earlier pass is already guilty. `logName` is the
/// file that the steps' lines refer to, if they come from one.
Verdict followPasses(Reference &reference, const Trace &trace, const std::string &logName = {});

/// The same, on what Triton makes of the reference's kernel.
Verdict checkPasses(Reference &reference, Build &build, PassCoverage coverage);

/// The verdict on how `trace` ended: `agree` if it ran to its end.
Verdict verdictOnEnding(const Trace &trace);

} // namespace tilecheck
