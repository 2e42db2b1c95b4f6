// `tilecheck compile`.
#include "oracle/Compiler.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Verdict> compileCommand(const Options &options, Notes &notes) {
  Result<Case> source = openCase(options.request, notes);
  TILECHECK_TRY(source);
  Compiler compiler(options.compiler, notes);
  Result<std::optional<Target>> found = compiler.findTarget(*source);
  TILECHECK_TRY(found);
  const std::optional<Target> &target = *found;
  if (!target)
    return badInput("--target", "say what to compile for, such as cuda:90 or hip:gfx942");
  Result<CompiledKernel> kernel = compiler.compile(*source, *target);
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
