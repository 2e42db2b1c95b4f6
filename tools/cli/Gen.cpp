// `tilecheck gen`.
#include "case/Override.h"
#include "fuzz/mutate/Mutate.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck {

Result<Programs> openPrograms(const Options &options, Notes &notes) {
  const Options::Fuzzing &flags = options.fuzzing;
  Result<CompileOptions> fixed = parseCompileOptions(options.request.options);
  TILECHECK_TRY(fixed);
  Programs programs{generate::generateProgram, {options.request.target, *fixed, flags.features}};
  TILECHECK_TRY(generate::check(programs.settings));
  if (flags.mutated.empty())
    return programs;
  Result<std::unique_ptr<mutate::Mutator>> opened = mutate::Mutator::open(flags.mutated, notes);
  TILECHECK_TRY(opened);
  std::shared_ptr<mutate::Mutator> mutator = std::move(*opened);
  programs.fingerprint = mutator->fingerprint();
  programs.source = std::bind_front(&mutate::Mutator::mutate, mutator);
  return programs;
}

Result<Verdict> genCommand(const Options &options, const LinePrinter &progress, Notes &notes) {
  const Options::Fuzzing &flags = options.fuzzing;
  Result<Programs> programs = openPrograms(options, notes);
  TILECHECK_TRY(programs);
  auto write = [&](uint64_t seed, const std::string &folder) -> Result<generate::Program> {
    Result<generate::Program> program = programs->source(seed, programs->settings);
    TILECHECK_TRY(program);
    TILECHECK_TRY(saveNewCase(program->launches.front(), folder));
    return program;
  };

  uint64_t first = options.request.seed;
  if (flags.count == 0) {
    Result<generate::Program> program = write(first, options.output);
    TILECHECK_TRY(program);
    const std::string &target = program->launches.front().target;
    return Verdict{.message = concat("wrote ", options.output, ": a kernel for ", target, " with ",
                                     llvm::join(program->features, ", ")),
                   .fields = json::Object{{"target", jsonString(target)},
                                          {"features", json::Array(program->features)}}};
  }
  if (std::error_code error = llvm::sys::fs::create_directory(options.output))
    return badInput(options.output,
                    concat("cannot make this folder: ", systemError(error.value())));
  for (uint64_t done = 0; done < flags.count; ++done) {
    progress(concat(done, " of ", flags.count, " written"));
    TILECHECK_TRY(write(first + done, joinPath(options.output, concat("seed-", first + done))));
  }
  return Verdict{.message = concat("wrote ", plural(flags.count, "case"), " in ", options.output)};
}

} // namespace tilecheck
