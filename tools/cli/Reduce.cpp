// `tilecheck reduce`.
#include "fuzz/reduce/Reduce.h"
#include "tools/cli/Commands.h"

#include <csignal>

namespace tilecheck {
namespace {

std::atomic<bool> isInterrupted;

/// The first Ctrl-C ends the search and still gets a report. The second ends the program.
void catchInterrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { isInterrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
}

} // namespace

Result<Verdict> reduceCommand(const Options &options, const LinePrinter &progress, Notes &notes) {
  reduce::Settings settings{.request = options.request,
                            .compiler = options.compiler,
                            .gpu = options.gpu,
                            .run = options.judging.run,
                            .against = options.against,
                            .test = options.test,
                            .folder = options.output,
                            .jobs = options.jobs,
                            .progress = progress,
                            .onSearchStart = catchInterrupt,
                            .isInterrupted = &isInterrupted};
  if (!options.release.empty()) {
    Result<Release> release = parseRelease(options.release, "--for");
    TILECHECK_TRY(release);
    settings.release = *release;
  }
  return reduce::reduceCase(settings, notes);
}

} // namespace tilecheck
