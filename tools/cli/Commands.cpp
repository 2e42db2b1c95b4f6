#include "tools/cli/Commands.h"

#include "compiler/Target.h"

namespace tilecheck {
namespace {

Result<Verdict> dispatch(const Options &options, const LinePrinter &print,
                         const LinePrinter &progress, Notes &notes) {
  if (!options.request.target.empty())
    TILECHECK_TRY(parseTarget(options.request.target));
  switch (options.command) {
  case Options::Command::Run: return runCommand(options, print, notes);
  case Options::Command::Debug: return debugCommand(options, print, notes);
  case Options::Command::Diff: return diffCommand(options, notes);
  case Options::Command::Compile: return compileCommand(options, notes);
  case Options::Command::Print: return printCommand(options, print, notes);
  case Options::Command::Reduce: return reduceCommand(options, progress, notes);
  case Options::Command::Gen: return genCommand(options, progress, notes);
  case Options::Command::Fuzz: return fuzzCommand(options, print, progress, notes);
  case Options::Command::Report: return reportCommand(options, notes);
  case Options::Command::Replay: return replayCommand(options, print, progress, notes);
  default: return doctorCommand(options);
  }
}

} // namespace

Verdict perform(const Options &options, const LinePrinter &print, const LinePrinter &progress) {
  Notes notes;
  Result<Verdict> result = dispatch(options, print, progress, notes);
  Verdict verdict = result ? std::move(*result) : Verdict::of(result.failure());
  verdict.notes = std::move(notes);
  return verdict;
}

} // namespace tilecheck
