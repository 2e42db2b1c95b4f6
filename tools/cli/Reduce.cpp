// `tilecheck reduce`.
#include "fuzz/reduce/Reduce.h"
#include "support/Cleanup.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Answer> perform(ReduceOptions options, Output &output) {
  options.progress = output.progress;
  options.onSearchStart = deferFirstSignal;
  options.isInterrupted = &interruption();
  reduce::Summary summary = TILECHECK_GET(reduce::reduceCase(options, output.notes));
  const Verdict &failure = summary.reproduction.verdict;
  if (summary.against && summary.against != Against::Recorded)
    output.notes.compareWithReport(failure.blame.pass());
  Answer answer{.message = concat(interruption() ? "interrupted; " : "", "reduced ",
                                  plural(summary.opsBefore, "op"), " to ", summary.opsAfter, " in ",
                                  std::lround(std::ceil(summary.duration.count())), " s and ",
                                  plural(summary.tests, "test"), "; see ",
                                  joinPath(options.folder, reduce::reportFileName)),
                .detail = summary.reproduction.message() + "\n",
                .json = reduce::findingFields(summary.against, summary.source, failure)};
  if (failure.emulated) {
    const CodeNames &names = failure.emulated->names();
    answer.detail +=
        concat(names.language, ": ", joinPath(options.folder, names.listingFile), "\n");
  }
  answer.json["failure"] = summary.against ? jsonString(nameOf(failure.kind)) : nullptr;
  answer.json["ops"] = json::Object{{"before", summary.opsBefore}, {"after", summary.opsAfter}};
  answer.json["tests"] = summary.tests;
  return answer;
}

} // namespace tilecheck
