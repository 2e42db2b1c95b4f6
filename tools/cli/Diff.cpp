// `tilecheck diff`.
#include "compiler/Gpu.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

namespace tilecheck {
namespace {

Result<std::unique_ptr<Executor>> chooseExecutor(const Options &options, const Case &source) {
  if (!options.gpu.compiledFolder.empty() &&
      !(options.gpu.target.empty() && options.request.options.empty()))
    return badInput("--compiled", "the folder fixes the target and the options; give --target and "
                                  "--option to `tilecheck compile`");
  bool needsGpu = options.gpu.records || !options.gpu.compiledFolder.empty();
  if (options.against == "gpu" || (options.against.empty() && needsGpu))
    return makeGpuExecutor(options.gpu);
  if (options.against == "recorded" && needsGpu)
    return badInput("--against", "--record and --compiled need `--against gpu`");
  if (options.against == "recorded")
    return makeRecordedExecutor();
  if (!options.against.empty())
    return badInput("--against", concat("this version cannot compare against `", options.against,
                                        "`; use gpu or recorded"));
  Result<Device> device = findDevice();
  if (device)
    return makeGpuExecutor(options.gpu);
  if (hasOutputs(source))
    return makeRecordedExecutor();
  return badInput(displayName(options.request.input),
                  concat("nothing to compare against: there are no recorded outputs, and ",
                         device.failure().message));
}

} // namespace

Result<Verdict> diffCommand(const Options &options, Notes &notes) {
  Result<Case> source = openCase(options.request, notes);
  TILECHECK_TRY(source);
  Result<Subject> subject = prepare(std::move(*source), options.request, CaseBuffers::Keep, notes);
  TILECHECK_TRY(subject);
  Result<std::unique_ptr<Executor>> executor = chooseExecutor(options, subject->source);
  TILECHECK_TRY(executor);
  Verdict verdict = judge(*subject, **executor, options.judging);
  if ((*executor)->name() == "recorded" && !options.request.options.empty())
    verdict.warnings.push_back(
        {"--option", "the recording is judged as if it had been compiled with these options, which "
                     "may differ from the case's"});
  return verdict;
}

} // namespace tilecheck
