#include "fuzz/reduce/Finding.h"

#include "compiler/Gpu.h"
#include "oracle/Emulation.h"
#include "oracle/Readiness.h"
#include "oracle/Stages.h"
#include "support/List.h"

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
    const std::string &against = settings.against;
    std::vector<Found (Triage::*)()> ways;
    if (against.empty() || against == "passes")
      ways.push_back(&Triage::inCompiler);
    bool hasGpu = against.empty() && findDevice();
    if (against == "gpu" || hasGpu)
      ways.push_back(&Triage::onGpu);
    if (against == "emulator" || (against.empty() && !hasGpu))
      ways.push_back(&Triage::inEmulator);
    // As for `diff`, a recording comes before the emulator unless a target is asked for.
    if (against == "recorded" || (against.empty() && hasOutputs(source) && !source.launchIsChanged))
      ways.insert(ways.end() - (against.empty() && !hasGpu && settings.request.target.empty()),
                  &Triage::inRecording);
    if (ways.empty())
      return badInput("--against",
                      concat("a failure can be reduced against passes, emulator, gpu or recorded, "
                             "but not against `",
                             against, "`; --test takes any other check"));
    std::optional<Failure> obstacle;
    for (auto way : ways) {
      Found found = (this->*way)();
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
    tried += concat(what, ": ", verdict.name(), ": ", verdict.message, "\n");
  }

  Found inCompiler() {
    TILECHECK_TRY(compiler.start());
    Result<std::optional<Target>> named = compiler.findTarget(source);
    TILECHECK_TRY(named);
    if (*named)
      return forTarget(**named);
    Found found = nothing;
    for (const char *name : {"cuda:90", "cuda:80", "cuda:100", "hip:gfx942", "hip:gfx950"}) {
      found = forTarget(*parseTarget(name));
      if (!found || *found)
        break;
    }
    return found;
  }

  /// The whole pipeline is what users run, so it is preferred if it fails alike.
  Found forTarget(const Target &target) {
    Result<CompileRequest> request = compiler.requestFor(source, target);
    TILECHECK_TRY(request);
    bool startsLate = request->firstStage == "ttgir";
    request->passes.ir = PassChoice::IR::Plain;
    if (request->firstStage == "ttir")
      request->firstStage.clear();
    Found first = fromStage(*request);
    if (!first || (*first && !startsLate))
      return first;
    Readiness readiness = readinessOf(request->text, target);
    if (!settings.request.firstStage.empty() ||
        (readiness.hasLayouts ? !request->firstStage.empty() || readiness.isAdvanced
                              : !startsLate && needsFirstStage(request->text)))
      return first;
    request->firstStage = startsLate ? "" : "ttgir";
    Found second = fromStage(*request);
    if (!second || !*second)
      return first;
    bool isAlike =
        !*first || (*first)->verdict.field("signature") == (*second)->verdict.field("signature");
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
    Result<Trace> trace = compiler.direct().trace(request);
    TILECHECK_TRY(trace);
    if (trace->steps.empty())
      return trace->ending.failure();
    optimised.clear();
    for (const Trace::Step &step : llvm::reverse(trace->steps))
      if (step.key.starts_with("ttir/") && !step.text.empty())
        optimised.push_back(step.text);
    Finding finding{.source = source, .compiles = bool(trace->ending)};
    finding.source.kernelText = request.text;
    finding.source.target = request.target.name();
    finding.source.firstStage = request.firstStage;
    auto finish = [&](Verdict verdict) {
      finding.steps = stepsToBlame(*trace, verdict);
      finding.optimised = optimised;
      finding.verdict = std::move(verdict);
      finding.duration = Clock::now() - start;
      return std::optional(std::move(finding));
    };

    Verdict outcome = trace->ending ? Verdict() : describeEnding(*trace);
    if (outcome.isBug() && settings.against.empty())
      return finish(std::move(outcome));
    Verdict results = onLaunches(finding.source, [&](const Subject &subject) -> Result<Verdict> {
      Result<Reference> reference =
          Reference::find(subject, {source.options, request.target.name()}, settings.run);
      TILECHECK_TRY(reference);
      return followPasses(*reference, *trace);
    });
    if (results.kind == Verdict::Kind::Mismatch) {
      finding.kind = Finding::Kind::WrongPass;
      return finish(std::move(results));
    }
    if (trace->ending)
      if (Result<CompiledKernel> kernel = compiler.direct().compile(request); !kernel)
        outcome = Verdict::of(kernel.failure());
    if (outcome.isBug())
      return finish(std::move(outcome));
    if (results.kind == Verdict::Kind::Error && !source.folder.empty())
      return Failure{Failure::Kind::Error, results.message, "", results.detail};
    if (!llvm::StringRef(tried).contains(request.target.name() + ":"))
      noteTried(request.target.name(), outcome.kind == Verdict::Kind::Agree ? results : outcome);
    return nothing;
  }

  /// Checks the case's launch, or a few that are made up. If one shows a bug, it is put into
  /// `kernel`.
  Verdict onLaunches(Case &kernel, llvm::function_ref<Result<Verdict>(const Subject &)> check) {
    CaseRequest request = settings.request;
    std::optional<Verdict> first;
    for (unsigned launch = 0; launch < madeUpLaunches; ++launch, ++request.seed) {
      Notes chosen;
      Result<Subject> subject = prepare(kernel, request, CaseBuffers::Keep, chosen);
      Verdict verdict = Verdict::of(subject ? check(*subject) : subject.failure());
      if (verdict.isBug()) {
        llvm::append_range(notes, chosen);
        kernel = std::move(subject->source);
        return verdict;
      }
      if (!first)
        first = std::move(verdict);
      if (!subject || !subject->isMadeUp)
        break;
    }
    return std::move(first).value();
  }

  Found against(Executor &executor, Finding::Kind kind, const std::string &target = "") {
    Clock::time_point start = Clock::now();
    Finding finding{kind, source};
    finding.verdict = onLaunches(finding.source, [&](const Subject &subject) {
      return judge(subject, executor, {settings.run});
    });
    finding.duration = Clock::now() - start;
    if (finding.verdict.kind == Verdict::Kind::Error)
      return Failure{Failure::Kind::Error, finding.verdict.message, "", finding.verdict.detail};
    if (settings.against == "emulator" && finding.verdict.kind == Verdict::Kind::Inconclusive &&
        isUnserved(finding.verdict))
      return inconclusive("", causeOf(finding.verdict));
    if (!finding.verdict.isBug()) {
      finding.verdict.message = causeOf(finding.verdict);
      noteTried(concat(executor.name(), target.empty() ? "" : " for ", target), finding.verdict);
      return nothing;
    }
    const json::Object *origin = finding.verdict.fields.getObject("origin");
    if (std::optional<llvm::StringRef> used = origin ? origin->getString("target") : std::nullopt)
      finding.source.target = *used;
    return std::optional(std::move(finding));
  }

  Found onGpu() {
    return against(*makeGpuExecutor(settings.compiler, settings.gpu, notes),
                   Finding::Kind::WrongOnGpu);
  }

  Found inEmulator() {
    std::string named = targetOf(settings.request, source);
    CompilerSettings each = settings.compiler;
    for (const std::string &name :
         named.empty() ? std::vector<std::string>{"cuda:90", "cuda:80"} : std::vector{named}) {
      Result<Target> target = parseTarget(name);
      TILECHECK_TRY(target);
      if (settings.against.empty() && !checkEmulated(*target))
        break;
      each.target = name;
      Found found = against(*makeEmulatorExecutor(each, {.isHurried = true}, notes),
                            Finding::Kind::WrongInEmulator, name);
      if (!found)
        return settings.against.empty() ? nothing : found;
      if (!*found)
        continue;
      // A crash of the compiler, or a guilty pass, needs no emulator.
      if (const Verdict &verdict = (*found)->verdict;
          !verdict.emulated || verdict.fields.get("ir_after"))
        if (Found earlier = forTarget(*target); !earlier || *earlier || !verdict.emulated)
          return earlier;
      return found;
    }
    return nothing;
  }

  Found inRecording() { return against(*makeRecordedExecutor(), Finding::Kind::WrongRecording); }

  const Case &source;
  const Settings &settings;
  Compiler &compiler;
  Notes &notes;
  /// A line for each thing that did not fail.
  std::string tried;
  /// As for a finding, of the last trace.
  std::vector<std::string> optimised;
};

} // namespace

bool Finding::isShownBy(const Verdict &other) const {
  auto signatureOf = [&](const Verdict &each) {
    std::string whole = each.field("signature");
    return trustsFrames
               ? whole
               : whole.substr(0, std::min(whole.find("a fault in "), whole.find(", called from ")));
  };
  return other.kind == verdict.kind && signatureOf(other) == signatureOf(verdict) &&
         (verdict.field("ptx").empty() || other.field("ptx") == verdict.field("ptx"));
}

Result<Finding> findFailure(const Case &source, const Settings &settings, Compiler &compiler,
                            Notes &notes) {
  return Triage(source, settings, compiler, notes).run();
}

std::vector<Trace::Step> stepsToBlame(const Trace &trace, const Verdict &verdict) {
  std::string after = verdict.field("ir_after");
  if (after.empty())
    return verdict.field("pass").empty() || trace.ending ? std::vector<Trace::Step>() : trace.steps;
  return {trace.steps.begin(), std::ranges::find(trace.steps, after, &Trace::Step::text) + 1};
}

} // namespace tilecheck::reduce
