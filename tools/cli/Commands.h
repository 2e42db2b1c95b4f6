// What each command does.
#pragma once

#include "oracle/verdict/Render.h"
#include "tools/cli/Options.h"

namespace tilecheck {

using LinePrinter = std::function<void(std::string_view)>;

/// What a command says beside its answer.
struct Output {
  /// Takes the lines that the kernel prints, and those of `--print`.
  LinePrinter print;
  /// Each line outdates the one before.
  LinePrinter progress;
  Notes notes;
  bool isJson = false;
};

Result<Answer> perform(RunOptions options, Output &output);
Result<Answer> perform(const DebugOptions &options, Output &output);
Result<Answer> perform(DiffOptions options, Output &output);
Result<Answer> perform(const CompileCommandOptions &options, Output &output);
Result<Answer> perform(ReduceOptions options, Output &output);
Result<Answer> perform(const PrintOptions &options, Output &output);
Result<Answer> perform(const GenOptions &options, Output &output);
Result<Answer> perform(const FuzzOptions &options, Output &output);
Result<Answer> perform(const ReportOptions &options, Output &output);
Result<Answer> perform(ReplayOptions options, Output &output);
Result<Answer> perform(const DoctorOptions &options, Output &output);

/// The generator, or the mutator that `--mutate` asks for.
struct Programs {
  campaign::ProgramSource source;
  generate::Settings settings;
  /// Of the kernels that are mutated, if any are.
  std::string fingerprint;
};
Result<Programs> openPrograms(const ProgramOptions &options, Notes &notes);

} // namespace tilecheck
