#include "tools/cli/Commands.h"

#include "compiler/Target.h"
#include "oracle/Reported.h"
#include "support/Text.h"

#include "llvm/Support/Process.h"

namespace tilecheck {
namespace {

/// For a command on one launch: it gets all the cores, and shows on a terminal how far it is.
Options forOneLaunch(Options options, const LinePrinter &progress) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  RunSettings &settings = options.judging.run;
  settings.cores = options.jobs;
  struct Shown {
    Clock::time_point next = Clock::now() + 500ms;
    uint64_t finished = 0;
    unsigned round = 1;
  };
  if (llvm::sys::Process::StandardErrIsDisplayed())
    settings.progress = [shown = std::make_shared<Shown>(), &progress](uint64_t finished,
                                                                       uint64_t total) {
      shown->round += finished < std::exchange(shown->finished, finished);
      if (Clock::now() >= shown->next) {
        shown->next = Clock::now() + 100ms;
        progress(concat("interpreting", shown->round > 1 ? concat(", round ", shown->round) : "",
                        ": ", finished, " of ", plural(total, "program")));
      }
      return true;
    };
  return options;
}

Result<Verdict> dispatch(const Options &options, const LinePrinter &print,
                         const LinePrinter &progress, Notes &notes) {
  if (!options.request.target.empty())
    TILECHECK_TRY(parseTarget(options.request.target));
  switch (options.command) {
  case Options::Command::Run: return runCommand(forOneLaunch(options, progress), print, notes);
  case Options::Command::Debug: return debugCommand(options, print, notes);
  case Options::Command::Diff: return diffCommand(forOneLaunch(options, progress), notes);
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

bool compiles(const Options &options) {
  using enum Options::Command;
  return llvm::is_contained({Diff, Compile, Reduce}, options.command) && options.test.empty();
}

} // namespace

Verdict perform(const Options &options, const LinePrinter &print, const LinePrinter &progress) {
  Notes notes;
  Result<Verdict> result = dispatch(options, print, progress, notes);
  Verdict verdict = result ? std::move(*result) : Verdict::of(result.failure());
  if (result && compiles(options))
    compareWithReport(verdict, notes);
  verdict.notes = std::move(notes);
  return verdict;
}

} // namespace tilecheck
