// `tilecheck compile`.
#include "oracle/check/Checker.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Answer> perform(const CompileCommandOptions &options, Output &output) {
  Case source = TILECHECK_GET(openCase(options.request, output.notes));
  std::optional<Target> target = TargetChooser(options.request.target, output.notes).find(source);
  if (!target)
    return badInput("--target", "say what to compile for, such as cuda:90 or hip:gfx942");
  Compiler compiler(options.compiler, output.notes);
  Result<SharedKernel> binary = compiler.buildOf(source, *target).binary();
  TILECHECK_TRY(binary);
  const CompiledKernel &kernel = **binary;
  if (!options.output.empty())
    TILECHECK_TRY(saveCompiledKernel(kernel, options.output));
  output.notes.compareWithReport("");
  return Answer{.message = concat("Triton ", kernel.triton, " compiled @", kernel.name, " for ",
                                  target->name(), ": ", plural(kernel.threads, "thread"), ", ",
                                  plural(kernel.sharedBytes, "byte"), " of shared memory"),
                .json = json::Object{{"triton", jsonString(kernel.triton)},
                                     {"target", jsonString(target->name())}}};
}

} // namespace tilecheck
