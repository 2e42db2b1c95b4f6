#include "tools/cli/Checks.h"

#include "interp/arguments/ViewBytes.h"
#include "interp/lower/Lower.h"
#include "oracle/reference/Reference.h"
#include "support/List.h"

namespace tilecheck {

RunSettings checksFor(const InterpreterOptions &options, const Subject &subject) {
  RunSettings settings = options.run;
  settings.threadsPerProgram =
      threadsPerProgram({subject.source.options, targetOf(options.request, subject.source)});
  settings.checksRaces = !options.skipsRaces;
  settings.checksViews = true;
  return settings;
}

void noteUnfitViews(const Subject &subject, Notes &notes) {
  const Launch &launch = subject.launch;
  for (auto [argument, parameter] :
       llvm::zip_equal(launch.arguments, subject.plan.signature.parameters))
    if (argument.view && !llvm::is_contained(argument.view->sizes, 0) &&
        !ViewBytes::of(*argument.view, argument.offset, byteWidth(parameter.type),
                       static_cast<int64_t>(launch.buffers[*argument.buffer].bytes.size())))
      notes.push_back(concat("the sizes and strides of ", printable(parameter.name),
                             " reach outside its buffer, so its view is not checked"));
}

Result<debug::Listing> listingOf(const InterpreterOptions &options, const Subject &subject,
                                 debug::Sources &sources) {
  // This gives the same plan again. Other commands do not pay for an outline.
  const Case &source = subject.source;
  Outline outline;
  TILECHECK_TRY(planKernel({.text = source.kernelText,
                            .path = source.kernelPath,
                            .entry = source.entry,
                            .target = targetOf(options.request, source),
                            .isGluon = source.isGluon()},
                           &outline));
  std::string text = TILECHECK_GET(decodeText(source.kernelText, source.kernelPath));
  sources.add(source.kernelPath, text);
  return debug::Listing(subject.plan, std::move(outline), sources);
}

Answer answerFor(const Result<RunReport> &report, const Launch &launch,
                 const InterpreterOptions &options) {
  if (!report || (options.isStrict && !report->warnings.empty())) {
    Failure failure = report ? report->warnings[0].asFailure() : report.failure();
    Answer answer = render(Verdict::of(failure));
    std::vector places{failure.place};
    llvm::append_range(places, llvm::concat<SourceLoc>(failure.related, failure.callers));
    answer.detail.insert(0, debug::Sources().quote(places));
    return answer;
  }
  std::vector<std::string> names;
  json::Array jsonNames;
  for (auto [buffer, wasStored] : llvm::zip_equal(launch.buffers, report->wasStored)) {
    if (!wasStored)
      continue;
    names.push_back(buffer.name);
    jsonNames.push_back(jsonString(buffer.name));
  }
  auto [x, y, z] = launch.grid;
  return {.message = concat(plural(uint64_t{x} * y * z, "program"), " finished, and stored ",
                            names.empty() ? "nothing" : concat("to ", listOf(names))),
          .warnings = report->warnings,
          .json = json::Object{{"stored", std::move(jsonNames)}}};
}

} // namespace tilecheck
