// `tilecheck replay`.
#include "fuzz/replay/Table.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Answer> perform(ReplayOptions options, Output &output) {
  options.progress = output.progress;
  replay::Outcome outcome = TILECHECK_GET(replay::replayTree(options));
  if (!output.isJson)
    llvm::for_each(options.isCsv ? replay::csvOf(outcome) : replay::tableOf(outcome), output.print);
  return replay::summarize(outcome);
}

} // namespace tilecheck
