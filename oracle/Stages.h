// Follows a kernel through the passes, and finds the first after which it computes something else.
#pragma once

#include "oracle/Compiler.h"
#include "oracle/Reference.h"

namespace tilecheck {

/// The plans of one trace's steps, by index, kept for the next launch of the same kernel.
using StagePlans = std::map<size_t, Result<Plan>>;

/// A crash in `trace` is the verdict, unless an earlier pass is already guilty. The verdict's
/// fields `ir_before` and `ir_after` hold the IR around the guilty pass. `logName` is the file that
/// the steps' lines refer to, if they come from one.
Result<Verdict> followPasses(Reference &reference, const Trace &trace,
                             const std::string &logName = {}, StagePlans *plans = nullptr);

/// `followPasses` on what `compiler` makes of the reference's kernel.
Verdict checkPasses(Reference &reference, Compiler &compiler, const Target &target);

/// Adds what the passes say of a bug that `machine`, such as "the GPU", has shown.
void addBlame(Verdict &verdict, Verdict passes, std::string_view machine);

struct StageFile {
  /// `before` or `after`.
  std::string side;
  std::string name;
  std::string text;
};

/// The IR around the pass that `verdict` blames, as far as it has any.
std::vector<StageFile> stageFilesOf(const Verdict &verdict);

/// The verdict for how `trace` ended, which must be a failure.
Verdict describeEnding(const Trace &trace);
/// The same, if it ended in a crash.
std::optional<Verdict> crashIn(const Trace &trace);

} // namespace tilecheck
