#include "fuzz/reduce/Probe.h"

#include "interp/lower/Lower.h"
#include "oracle/GpuExecutor.h"
#include "oracle/Stages.h"

namespace tilecheck::reduce {
namespace {

const std::optional<Showing> otherwise;

/// None if the candidate cannot be run.
std::optional<Subject> subjectOf(const Case &source) {
  Result<Plan> plan = planKernel(source.kernelText, source.kernelPath, source.entry, source.target);
  if (!plan)
    return std::nullopt;
  Result<Launch> launch = bind(source, plan->signature);
  if (!launch)
    return std::nullopt;
  return Subject{source, std::move(*plan), std::move(*launch)};
}

class FindingProbe : public Probe {
public:
  FindingProbe(const Finding &finding, const Settings &settings)
      : finding(finding), settings(settings) {}

protected:
  /// None unless the kernel is defined, and gets away with no more than the original did.
  std::optional<Reference> referenceFor(const Subject &subject) {
    auto find = [&](const Subject &each) {
      return Reference::find(each, {each.source.options, each.source.target}, settings.run);
    };
    if (!original) {
      originalSubject = subjectOf(finding.source);
      if (Result<Reference> found = originalSubject ? find(*originalSubject) : Failure())
        original.emplace(std::move(*found));
    }
    Result<Reference> reference = find(subject);
    if (!reference || !original ||
        reference->legal.warnings.size() > original->legal.warnings.size())
      return std::nullopt;
    return std::move(*reference);
  }

  const Finding &finding;
  const Settings &settings;
  Notes unheard;
  std::optional<Subject> originalSubject;
  std::optional<Reference> original;
};

/// For a crash, and for a wrong result that shows in the passes.
class CompilerProbe : public FindingProbe {
public:
  using FindingProbe::FindingProbe;

  Outcome test(const Trial &trial) override {
    TILECHECK_TRY(compiler.start());
    const Case &source = trial.source;
    CompileRequest request{source.kernelPath,
                           source.kernelText,
                           source.entry,
                           *parseTarget(source.target),
                           source.options,
                           trial.limit,
                           source.firstStage,
                           trial.passes,
                           finding.hasFrames() && !finding.steps.empty()};
    return finding.kind == Finding::Kind::Crash ? testCrash(request) : testResult(source, request);
  }

private:
  Outcome testCrash(const CompileRequest &request) {
    if (finding.steps.empty()) {
      Result<CompiledKernel> kernel = compiler.direct().compile(request);
      Verdict verdict = kernel ? Verdict() : Verdict::of(kernel.failure());
      return finding.isShownBy(verdict) ? Showing{std::move(verdict)} : otherwise;
    }
    Result<Trace> trace = compiler.direct().trace(request);
    TILECHECK_TRY(trace);
    Verdict verdict = trace->ending ? Verdict() : describeEnding(*trace);
    return finding.isShownBy(verdict) ? Showing{std::move(verdict), std::move(trace->steps)}
                                      : otherwise;
  }

  Outcome testResult(const Case &source, CompileRequest request) {
    std::optional<Subject> subject = subjectOf(source);
    std::optional<Reference> reference = subject ? referenceFor(*subject) : std::nullopt;
    if (!reference)
      return otherwise;
    request.passes.ir = PassChoice::IR::Plain;
    Result<Trace> trace = compiler.direct().trace(request);
    TILECHECK_TRY(trace);
    Result<Verdict> verdict = followPasses(*reference, *trace);
    if (!verdict || !finding.isShownBy(*verdict))
      return otherwise;
    // The reproducer has to get as far as a launch.
    if (finding.compiles && request.passes.only.empty()) {
      request.passes = {PassChoice::IR::None};
      Result<Trace> whole = compiler.direct().trace(request);
      TILECHECK_TRY(whole);
      if (!whole->ending)
        return otherwise;
    }
    std::vector<Trace::Step> steps = stepsToBlame(*trace, *verdict);
    return std::optional(Showing{std::move(*verdict), std::move(steps)});
  }

  Compiler compiler{settings.compiler, unheard};
};

/// For what only a launch shows: on the GPU, or in the emulator.
class LaunchProbe : public FindingProbe {
public:
  using FindingProbe::FindingProbe;

  Outcome test(const Trial &trial) override {
    std::optional<Subject> subject = subjectOf(trial.source);
    std::optional<Reference> reference = subject ? referenceFor(*subject) : std::nullopt;
    if (!reference)
      return otherwise;
    TILECHECK_TRY(executor->prepare(reference->subject));
    // A race on a GPU would otherwise be reduced until it hardly ever shows.
    constexpr int launchesOnGpu = 3;
    Verdict verdict;
    for (int left = finding.kind == Finding::Kind::WrongOnGpu ? launchesOnGpu : 1; left; --left) {
      verdict = Verdict::of(executor->execute(*reference));
      if (!finding.isShownBy(verdict))
        return otherwise;
    }
    return std::optional(
        last ? Showing{std::move(verdict), {}, std::move(last->buffers), last->origin}
             : Showing{std::move(verdict)});
  }

private:
  std::optional<GpuOutputs> last;
  std::unique_ptr<Executor> executor =
      finding.kind == Finding::Kind::WrongOnGpu
          ? makeKeepingGpuExecutor(settings.compiler, settings.gpu, unheard, last)
          : makeEmulatorExecutor(settings.compiler, {.isHurried = true}, unheard);
};

/// A recording cannot be made again, so it speaks only for a part of the kernel that stores what
/// the whole did.
class RecordingProbe : public FindingProbe {
public:
  using FindingProbe::FindingProbe;

  Outcome test(const Trial &trial) override {
    if (!recorded) {
      Result<std::vector<Buffer>> outputs = readOutputs(finding.source);
      TILECHECK_TRY(outputs);
      recorded = std::move(*outputs);
    }
    std::optional<Subject> subject = subjectOf(trial.source);
    std::optional<Reference> reference = subject ? referenceFor(*subject) : std::nullopt;
    if (!reference)
      return otherwise;
    std::vector<Buffer> outputs = trial.source.buffers;
    for (auto [buffer, legal] : llvm::zip_equal(outputs, reference->legal.buffers))
      if (!takeFromRecording(buffer, legal))
        return otherwise;
    Result<Verdict> verdict = reference->examine(outputs);
    if (!verdict || !finding.isShownBy(*verdict))
      return otherwise;
    return std::optional(Showing{std::move(*verdict), {}, std::move(outputs)});
  }

private:
  /// Fills in `buffer`, but for what only the whole kernel stores. False if the part stores another
  /// value than the whole.
  bool takeFromRecording(Buffer &buffer, const LegalBuffer &legal) const {
    size_t index = finding.source.findBuffer(buffer.name).value();
    Bytes bytes = recorded.value()[index].bytes;
    auto part = legal.stored.begin();
    for (const StoredValue &whole : original.value().legal.buffers[index].stored) {
      if (part == legal.stored.end() || part->offset != whole.offset) {
        std::memcpy(&bytes[whole.offset], &buffer.bytes[whole.offset], byteWidth(whole.type));
      } else if (part->legal != whole.legal || part->doubts != whole.doubts) {
        return false;
      } else {
        ++part;
      }
    }
    buffer.bytes = std::move(bytes);
    return part == legal.stored.end() && legal.doubts == original->legal.buffers[index].doubts;
  }

  std::optional<std::vector<Buffer>> recorded;
};

} // namespace

std::unique_ptr<Probe> makeProbe(const Finding &finding, const Settings &settings) {
  if (finding.kind == Finding::Kind::WrongOnGpu || finding.kind == Finding::Kind::WrongInEmulator)
    return std::make_unique<LaunchProbe>(finding, settings);
  if (finding.kind == Finding::Kind::WrongRecording)
    return std::make_unique<RecordingProbe>(finding, settings);
  return std::make_unique<CompilerProbe>(finding, settings);
}

} // namespace tilecheck::reduce
