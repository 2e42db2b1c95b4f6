// `tilecheck compile`.
#include "compiler/Gpu.h"
#include "compiler/Worker.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

namespace tilecheck {
namespace {

/// The flag's, then the case's, then its recording's, then the GPU's.
Result<Target> compileTarget(const Options &options, const Case &source) {
  if (!options.gpu.target.empty())
    return parseTarget(options.gpu.target);
  for (const std::string &target : {source.target, source.recorded.value_or(Recording{}).target})
    if (!target.empty())
      return parseTarget(target, joinPath(source.folder, caseFileName));
  if (Result<Device> device = findDevice())
    return device->target;
  return badInput("--target", "say what to compile for, such as cuda:90 or hip:gfx942");
}

} // namespace

Result<Verdict> compileCommand(const Options &options, Notes &notes) {
  Result<Case> source = openCase(options.request, notes);
  TILECHECK_TRY(source);
  Result<Target> target = compileTarget(options, *source);
  TILECHECK_TRY(target);
  Result<Worker> worker = Worker::start(findPython(options.gpu.python));
  TILECHECK_TRY(worker);
  Result<CompiledKernel> kernel =
      worker->compile({source->kernelPath, source->kernelText, source->entry, *target,
                       source->options, Seconds(options.gpu.compileSeconds)});
  TILECHECK_TRY(kernel);
  if (!options.output.empty())
    TILECHECK_TRY(saveCompiledKernel(*kernel, options.output));
  return Verdict{.message = concat("Triton ", kernel->triton, " compiled @", kernel->name, " for ",
                                   target->name(), ": ", plural(kernel->threads, "thread"), ", ",
                                   plural(kernel->sharedBytes, "byte"), " of shared memory"),
                 .fields = json::Object{{"triton", jsonString(kernel->triton)},
                                        {"target", jsonString(target->name())}}};
}

} // namespace tilecheck
