#include "tools/cli/Checks.h"

#include "interp/lower/Lower.h"
#include "oracle/reference/Reference.h"
#include "support/List.h"

namespace tilecheck {
namespace {

/// Up to these, looking for races takes no time that a person would notice.
constexpr uint64_t smallSteps = 50'000;
constexpr uint64_t smallBytes = uint64_t{1} << 20;

bool isSmall(const Subject &subject, RunSettings settings) {
  uint64_t bytes = 0;
  for (const Buffer &buffer : subject.launch.buffers)
    bytes += buffer.bytes.size();
  auto [x, y, z] = subject.launch.grid;
  settings.maxSteps = smallSteps / std::max<uint64_t>(uint64_t{x} * y * z, 1);
  settings.findsNonFinite = false;
  if (bytes > smallBytes || settings.maxSteps == 0)
    return false;
  Launch scratch = subject.launch;
  Result<RunReport> report = interpret(subject.plan, scratch, settings);
  return report || report.failure().kind == Failure::Kind::Undefined;
}

} // namespace

RunSettings checksFor(const InterpreterOptions &options, const Subject &subject, Notes &notes) {
  RunSettings settings = options.run;
  settings.threadsPerProgram =
      threadsPerProgram({subject.source.options, targetOf(options.request, subject.source)});
  if (settings.checksRaces || options.skipsRaces)
    return settings;
  settings.checksRaces = options.isStrict || isSmall(subject, settings);
  if (!settings.checksRaces)
    notes.emplace_back("races are looked for in a launch this large only with --check-races");
  return settings;
}

Result<debug::Listing> listingOf(const InterpreterOptions &options, const Subject &subject,
                                 debug::Sources &sources) {
  // This gives the same plan again. Other commands do not pay for an outline.
  const Case &source = subject.source;
  Outline outline;
  TILECHECK_TRY(planKernel({.text = source.kernelText,
                            .path = source.kernelPath,
                            .entry = source.entry,
                            .target = targetOf(options.request, source)},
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
