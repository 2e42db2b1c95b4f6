#include "fuzz/reduce/Probe.h"

#include "oracle/check/Checker.h"
#include "oracle/check/Passes.h"

namespace tilecheck::reduce {
namespace {

const std::optional<Reproduction> otherwise;

class FindingProbe : public Probe {
public:
  FindingProbe(const Finding &finding, const Settings &settings)
      : finding(finding), checker(settings.forTarget(settings.request.target), ignoredNotes) {}

  Outcome test(const Trial &trial) override {
    Outcome outcome = reproduce(trial);
    if (outcome && *outcome && finding.against != Against::Recorded)
      (*outcome)->options = optionsOf(trial.source, trial.source.target);
    return outcome;
  }

private:
  CompileOptions optionsOf(const Case &source, const std::string &target) {
    return finding.against == Against::Recorded
               ? source.options
               : checker.compiler.optionsInEffect(source, targetNamed(target).value_or(Target()));
  }

  /// A compiler that hangs, where the failure is another, may only be slow.
  bool shows(const Verdict &verdict) {
    lateTests += verdict.signature.isHang() && !finding.isHang();
    return finding.isShownBy(verdict);
  }

  Outcome reproduce(const Trial &trial) {
    if (finding.isCrash())
      return testCrash(trial);
    Result<Subject> subject = subjectOf(trial.source);
    if (!subject)
      return otherwise;
    // A launch on a GPU may be for the GPU's own target.
    Compilation compilation = TILECHECK_GET(
        finding.against == Against::Gpu
            ? checker.prepare(*subject, Against::Gpu)
            : Compilation{optionsOf(trial.source, trial.source.target), trial.source.target});
    if (!original)
      originalSubject = subjectOf(finding.source);
    if (!original && originalSubject)
      if (Result<Reference> found = Reference::find(
              *originalSubject, {optionsOf(finding.source, compilation.target), compilation.target},
              checker.settings.run))
        original.emplace(std::move(*found));
    // A candidate must be defined, and get away with no more than the original did.
    Result<Reference> reference = Reference::find(*subject, compilation, checker.settings.run);
    if (!reference || !original ||
        reference->legal.warnings.size() > original->legal.warnings.size())
      return otherwise;
    return finding.against == Against::Passes     ? testPasses(trial, *reference)
           : finding.against == Against::Recorded ? testRecording(*reference)
                                                  : testLaunch(trial, *reference);
  }

  /// A candidate is compiled as it is written, and only with the passes that the trial names.
  Result<CompileRequest> requestFor(const Trial &trial) {
    TILECHECK_TRY(checker.compiler.start());
    CompileRequest request =
        checker.compiler.plainRequest(trial.source, targetNamed(trial.source.target).value());
    request.timeLimit = trial.limit;
    request.passes = trial.passes;
    request.expectsFault = finding.hasFrames() && !finding.steps.empty();
    return request;
  }

  Outcome testCrash(const Trial &trial) {
    CompileRequest request = TILECHECK_GET(requestFor(trial));
    if (finding.steps.empty()) {
      Result<CompiledKernel> kernel = checker.compiler.worker().compile(request);
      Verdict verdict = kernel ? Verdict() : Verdict::of(kernel.failure());
      return shows(verdict) ? Reproduction{std::move(verdict)} : otherwise;
    }
    Trace trace = TILECHECK_GET(checker.compiler.worker().trace(request));
    Verdict verdict = verdictOnEnding(trace);
    return shows(verdict) ? Reproduction{std::move(verdict), std::move(trace.steps)} : otherwise;
  }

  Outcome testPasses(const Trial &trial, Reference &reference) {
    CompileRequest request = TILECHECK_GET(requestFor(trial));
    request.passes.ir = PassChoice::IR::Plain;
    Trace trace = TILECHECK_GET(checker.compiler.worker().trace(request));
    Verdict verdict = followPasses(reference, trace);
    if (!shows(verdict))
      return otherwise;
    // The reproducer has to get as far as a launch.
    if (finding.compiles && request.passes.only.empty()) {
      request.passes = {PassChoice::IR::None};
      Trace whole = TILECHECK_GET(checker.compiler.worker().trace(request));
      if (!whole.ending)
        return otherwise;
    }
    std::vector<Trace::Step> steps = stepsToBlame(trace, verdict);
    return std::optional(Reproduction{std::move(verdict), std::move(steps)});
  }

  Outcome testLaunch(const Trial &trial, Reference &reference) {
    Against against = finding.against.value();
    // A race on a GPU would otherwise be reduced until it hardly ever shows.
    constexpr int launchesOnGpu = 3;
    Verdict verdict;
    for (int left = against == Against::Gpu ? launchesOnGpu : 1; left; --left) {
      checker.settings.triesOtherBuilds = trial.provesBlame && left == 1;
      verdict = checker.examine(reference, against);
      if (!shows(verdict))
        return otherwise;
    }
    return std::optional(Reproduction{std::move(verdict)});
  }

  /// A recording cannot be made again, so it speaks only for a part of the kernel that stores what
  /// the whole did.
  Outcome testRecording(Reference &reference) {
    if (!recorded) {
      recorded = TILECHECK_GET(readOutputs(finding.source));
    }
    std::vector<Buffer> outputs = reference.subject.source.buffers;
    for (auto [buffer, legal] : llvm::zip_equal(outputs, reference.legal.buffers))
      if (!takeFromRecording(buffer, legal))
        return otherwise;
    Verdict verdict = Verdict::of(reference.examine(outputs));
    verdict.outputs = std::make_shared<const std::vector<Buffer>>(std::move(outputs));
    return finding.isShownBy(verdict) ? Reproduction{std::move(verdict)} : otherwise;
  }

  /// Fills in `buffer`, but for what only the whole kernel stores. False if the part stores another
  /// value than the whole.
  bool takeFromRecording(Buffer &buffer, const LegalBuffer &legal) const {
    size_t index = finding.source.findBuffer(buffer.name).value();
    Bytes bytes = recorded.value()[index].bytes;
    auto part = legal.stored.begin();
    for (const StoredValue &whole : original.value().legal.buffers[index].stored) {
      if (part == legal.stored.end() || (*part).offset != whole.offset) {
        std::memcpy(&bytes[whole.offset], &buffer.bytes[whole.offset], byteWidth(whole.type));
      } else if ((*part).legal != whole.legal || (*part).taints != whole.taints) {
        return false;
      } else {
        ++part;
      }
    }
    buffer.bytes = std::move(bytes);
    return part == legal.stored.end() && legal.taints == original->legal.buffers[index].taints;
  }

  const Finding &finding;
  Notes ignoredNotes;
  Checker checker;
  Result<Subject> originalSubject = Failure();
  std::optional<Reference> original;
  std::optional<std::vector<Buffer>> recorded;
};

} // namespace

std::unique_ptr<Probe> makeProbe(const Finding &finding, const Settings &settings) {
  return std::make_unique<FindingProbe>(finding, settings);
}

} // namespace tilecheck::reduce
