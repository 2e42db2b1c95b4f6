#include "fuzz/reduce/Finding.h"

#include "oracle/check/Checker.h"
#include "oracle/check/Launches.h"
#include "oracle/check/Passes.h"
#include "oracle/check/Readiness.h"
#include "oracle/reference/FurtherLaunches.h"
#include "oracle/verdict/Render.h"

namespace tilecheck::reduce {
namespace {

using Found = Result<std::optional<Finding>>;
using Clock = std::chrono::steady_clock;

const std::optional<Finding> nothing;

class Triage {
public:
  Triage(const Case &source, const Settings &settings, Compiler &compiler, Notes &notes)
      : source(source), settings(settings), compiler(compiler), notes(notes) {}

  Result<Finding> run() {
    // The compiler's own failures take the least to show.
    std::vector<Against> ways =
        rankAgainst({.asked = settings.against,
                     .target = targetNamed(settings.request.target),
                     .hasRecording = hasRecording(source),
                     .wantsCompiler = namesCompiler(settings.request, settings.check),
                     .withoutGpu = Against::Emulator});
    if (!settings.against)
      ways.insert(ways.begin(), Against::Passes);
    std::optional<Failure> obstacle;
    for (Against way : ways) {
      Found found = way == Against::Passes     ? inCompiler()
                    : way == Against::Emulator ? inEmulator()
                                               : inLaunch(way, settings.request.target);
      if (found && *found)
        return std::move(**found);
      if (!found && !obstacle)
        obstacle = found.failure();
    }
    if (obstacle)
      return *obstacle;
    return Failure{Failure::Kind::Error,
                   "this input does not fail, so there is nothing to reduce; check --target, "
                   "--option and --python, or give --test",
                   source.kernelPath, tried};
  }

private:
  void noteTried(const std::string &what, const Verdict &verdict) {
    if (triedWays.insert(what).second)
      tried += concat(what, ": ", nameOf(verdict.kind), ": ", reasonOf(verdict), "\n");
  }

  Found inCompiler() {
    TILECHECK_TRY(compiler.start());
    if (std::optional<Target> named = TargetChooser(settings.request.target, notes).find(source))
      return forTarget(*named);
    // Triton may lack a tool or an option for one target, and fail on the input for a later one.
    Found unserved = nothing;
    for (const Target &target : commonTargets()) {
      Found found = forTarget(target);
      if (found ? found->has_value() : found.failure().cause != Cause::Setup)
        return found;
      unserved = unserved ? found : unserved;
    }
    return unserved;
  }

  /// The whole pipeline is what users run, so it is preferred if it fails alike.
  Found forTarget(const Target &target) {
    CompileRequest request = TILECHECK_GET(compiler.requestFor(source, target));
    bool startsLate = request.firstStage == "ttgir";
    request.passes.ir = PassChoice::IR::Plain;
    if (request.firstStage == "ttir")
      request.firstStage.clear();
    Found first = fromStage(request);
    if (!first || (*first && !startsLate))
      return first;
    Readiness readiness = readinessOf(request.text, target);
    if (!settings.request.firstStage.empty() ||
        (readiness.hasLayouts ? !request.firstStage.empty() || readiness.isAdvanced
                              : !startsLate && needsFirstStage(request.text)))
      return first;
    request.firstStage = startsLate ? "" : "ttgir";
    Found second = fromStage(request);
    if (!second || !*second)
      return first;
    bool isAlike = !*first || (*first)->verdict.signature == (*second)->verdict.signature;
    return isAlike ? second : first;
  }

  /// Whether the TTIR stage has taken something out of `text` that no later pass is meant to see. A
  /// failure without that stage would be no bug.
  bool needsFirstStage(llvm::StringRef text) const {
    return llvm::any_of(std::array{"tt.call", "tt.ptr<tensor", "tensordesc"},
                        [&](const char *word) {
                          return text.contains(word) && !optimised.empty() &&
                                 !llvm::StringRef(optimised.front()).contains(word);
                        });
  }

  Found fromStage(const CompileRequest &request) {
    Clock::time_point start = Clock::now();
    Trace trace = TILECHECK_GET(compiler.worker().trace(request));
    if (trace.steps.empty())
      return trace.ending.failure();
    optimised.clear();
    for (const Trace::Step &step : llvm::reverse(trace.steps))
      if (step.key.starts_with("ttir/") && !step.text.empty())
        optimised.push_back(step.text);
    Finding finding{
        .against = Against::Passes, .source = source.share(), .compiles = bool(trace.ending)};
    finding.source.kernelText = request.text;
    finding.source.target = request.target.name();
    finding.source.firstStage = request.firstStage;
    auto finish = [&](Verdict verdict) {
      finding.steps = stepsToBlame(trace, verdict);
      finding.optimised = optimised;
      finding.verdict = std::move(verdict);
      finding.duration = Clock::now() - start;
      return std::optional(std::move(finding));
    };

    Verdict outcome = verdictOnEnding(trace);
    if (outcome.isBug() && !settings.against)
      return finish(std::move(outcome));
    Verdict results = onLaunches(finding.source, [&](const Subject &subject) {
      Result<Reference> reference = Reference::find(
          subject, {compiler.optionsInEffect(source, request.target), request.target.name()},
          settings.check.run);
      if (!reference)
        return Verdict::of(reference.failure());
      return examineSharply(*reference, [&](Reference &each) { return followPasses(each, trace); });
    });
    if (results.kind == Verdict::Kind::Mismatch)
      return finish(std::move(results));
    if (trace.ending)
      if (Result<CompiledKernel> kernel = compiler.worker().compile(request); !kernel)
        outcome = Verdict::of(kernel.failure());
    if (outcome.isBug())
      return finish(std::move(outcome));
    if (results.kind == Verdict::Kind::Error && !source.folder.empty())
      return errorOf(results);
    if (outcome.cause == Cause::Setup || outcome.cause == Cause::Environment)
      return outcome.failure.value();
    noteTried(request.target.name(), outcome.kind == Verdict::Kind::Agree ? results : outcome);
    return nothing;
  }

  /// Checks the case's launch, or a few that are made up. If one shows a bug, it is put into
  /// `kernel`.
  Verdict onLaunches(Case &kernel, llvm::function_ref<Verdict(const Subject &)> check) {
    auto checkAndKeep = [&](const Subject &subject) {
      Verdict verdict = check(subject);
      if (verdict.isBug())
        kernel = verdict.source.further ? verdict.source.further->source->share()
                                        : subject.source.share();
      return verdict;
    };
    Notes chosen;
    Verdict verdict = Verdict::of(checkLaunches(kernel.share(), settings.request,
                                                {.seeksOnlyBugs = true}, checkAndKeep, chosen));
    verdict.grounds.launches.clear();
    verdict.source.further.reset();
    if (verdict.isBug())
      llvm::append_range(notes, chosen);
    return verdict;
  }

  Found inLaunch(Against against, const std::string &target) {
    Clock::time_point start = Clock::now();
    Checker checker(settings.forTarget(target), notes);
    Finding finding{against, source.share()};
    finding.verdict = onLaunches(
        finding.source, [&](const Subject &subject) { return checker.check(subject, against); });
    finding.duration = Clock::now() - start;
    const Verdict &verdict = finding.verdict;
    if (verdict.kind == Verdict::Kind::Error)
      return errorOf(verdict);
    bool isEmulated = against == Against::Emulator;
    if (isEmulated && settings.against && verdict.kind == Verdict::Kind::Inconclusive &&
        !verdict.judgesResults())
      return inconclusive("", reasonOf(verdict));
    if (!verdict.isBug()) {
      noteTried(concat(nameOf(against), isEmulated ? " for " + target : ""), verdict);
      return nothing;
    }
    if (verdict.source.origin && !verdict.source.origin->target.empty())
      finding.source.target = verdict.source.origin->target;
    return std::optional(std::move(finding));
  }

  Found inEmulator() {
    std::optional<Target> named = targetNamed(targetOf(settings.request, source));
    for (const Target &target : named ? std::vector{*named} : commonTargets()) {
      if (!target.isEmulated() && !(named && settings.against))
        continue;
      Found found = inLaunch(Against::Emulator, target.name());
      if (!found)
        return settings.against ? found : nothing;
      if (!*found)
        continue;
      // A crash of the compiler, or a guilty pass, needs no emulator.
      if (const Verdict &verdict = (*found)->verdict; !verdict.emulated || verdict.blame.step)
        if (Found earlier = forTarget(target); !earlier || *earlier || !verdict.emulated)
          return earlier;
      return found;
    }
    return nothing;
  }

  const Case &source;
  const Settings &settings;
  Compiler &compiler;
  Notes &notes;
  /// A line for each thing that did not fail.
  std::string tried;
  std::set<std::string> triedWays;
  /// As for a finding, of the last trace.
  std::vector<std::string> optimised;
};

} // namespace

bool Finding::isShownBy(const Verdict &other) const {
  // The emulator has split the blame for a failure on a GPU, and must split it alike.
  bool isSplit = verdict.blame.culprit > Blame::Culprit::BelowTtgir;
  // A candidate is not tried with other assemblers.
  BugSignature found = other.signature.withoutAssembler(),
               wanted = verdict.signature.withoutAssembler();
  return other.kind == verdict.kind &&
         (trustsFrames ? found == wanted : found.equalsIgnoringFrames(wanted)) &&
         (!isSplit || other.blame.culprit == verdict.blame.culprit);
}

Result<Finding> findFailure(const Case &source, const Settings &settings, Compiler &compiler,
                            Notes &notes) {
  return Triage(source, settings, compiler, notes).run();
}

std::vector<Trace::Step> stepsToBlame(const Trace &trace, const Verdict &verdict) {
  if (const std::optional<size_t> &step = verdict.blame.step)
    return llvm::ArrayRef(trace.steps).take_front(*step + 1);
  return verdict.blame.passes.empty() || trace.ending ? std::vector<Trace::Step>() : trace.steps;
}

} // namespace tilecheck::reduce
