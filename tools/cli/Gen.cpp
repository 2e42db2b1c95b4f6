// `tilecheck gen`.
#include "case/Override.h"
#include "fuzz/mutate/Mutate.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck {

Result<Programs> openPrograms(const ProgramOptions &options, Notes &notes) {
  CompileOptions fixed = TILECHECK_GET(parseCompileOptions(options.options));
  Programs programs{generate::generateProgram, {options.target, fixed, options.features}};
  TILECHECK_TRY(generate::check(programs.settings));
  if (options.mutated.empty())
    return programs;
  std::unique_ptr<mutate::Mutator> opened =
      TILECHECK_GET(mutate::Mutator::open(options.mutated, notes));
  std::shared_ptr<mutate::Mutator> mutator = std::move(opened);
  programs.fingerprint = mutator->fingerprint();
  programs.source = std::bind_front(&mutate::Mutator::mutate, mutator);
  return programs;
}

Result<Answer> perform(const GenOptions &options, Output &output) {
  Programs programs = TILECHECK_GET(openPrograms(options.programs, output.notes));
  auto write = [&](uint64_t seed, const std::string &folder) -> Result<generate::Program> {
    generate::Program program = TILECHECK_GET(programs.source(seed, programs.settings));
    TILECHECK_TRY(saveNewCase(program.launches.front(), folder));
    return program;
  };

  uint64_t first = options.seed;
  if (!options.count) {
    generate::Program program = TILECHECK_GET(write(first, options.output));
    const std::string &target = program.launches.front().target;
    return Answer{.message = concat("wrote ", options.output, ": a kernel for ", target, " with ",
                                    llvm::join(program.features, ", ")),
                  .json = json::Object{{"target", jsonString(target)},
                                       {"features", json::Array(program.features)}}};
  }
  if (std::error_code error = llvm::sys::fs::create_directory(options.output))
    return badInput(options.output,
                    concat("cannot make this folder: ", systemError(error.value())));
  for (uint64_t done = 0; done < *options.count; ++done) {
    output.progress(concat(done, " of ", *options.count, " written"));
    TILECHECK_TRY(write(first + done, joinPath(options.output, concat("seed-", first + done))));
  }
  return Answer{.message =
                    concat("wrote ", plural(*options.count, "case"), " in ", options.output)};
}

} // namespace tilecheck
