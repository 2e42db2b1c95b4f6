// `tilecheck replay`.
#include "fuzz/replay/Table.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Verdict> replayCommand(const Options &options, const LinePrinter &print,
                              const LinePrinter &progress, Notes &) {
  Result<replay::Outcome> outcome = replay::replayTree({.request = options.request,
                                                        .pythons = options.pythons,
                                                        .against = options.against,
                                                        .compiler = options.compiler,
                                                        .gpu = options.gpu,
                                                        .judging = options.judging,
                                                        .jobs = options.jobs,
                                                        .progress = progress});
  TILECHECK_TRY(outcome);
  if (!options.isJson)
    llvm::for_each(options.isCsv ? replay::csvOf(*outcome) : replay::tableOf(*outcome), print);
  Verdict summary = replay::summarize(*outcome);
  replay::addJson(summary.fields, *outcome);
  return summary;
}

} // namespace tilecheck
