#include "oracle/check/Emulation.h"

#include "oracle/check/EmulatedAtomics.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck {
namespace {

namespace fs = llvm::sys::fs;
using Clock = std::chrono::steady_clock;

/// A step is an op on 64 lanes, and seldom takes more than 16 instructions. But every warp may hold
/// those lanes, and spend a library call on them.
uint64_t instructionLimit(const EmulatorSettings &settings, uint64_t steps) {
  if (settings.maxInstructions)
    return settings.maxInstructions;
  return settings.limit == EmulatorSettings::Limit::Tight
             ? llvm::SaturatingMultiplyAdd<uint64_t>(steps, 1 << 7, 1 << 20)
             : llvm::SaturatingMultiplyAdd<uint64_t>(steps, 1 << 10, 1 << 25);
}

std::vector<Buffer> changedAmong(std::vector<Buffer> after, const Launch &launch) {
  std::vector<Buffer> changed;
  for (auto [now, before] : llvm::zip_equal(after, launch.buffers))
    if (now.bytes.data() != before.bytes.data() && now.bytes != before.bytes)
      changed.push_back(std::move(now));
  return changed;
}

void markEmulated(Verdict &verdict, const CompiledKernel &kernel) {
  verdict.checked.code = CheckedStages::Code::Emulated;
  verdict.source.origin = {kernel.target.name(), kernel.triton, "emulator"};
}

} // namespace

Emulation::Emulation(SharedKernel compiled, const std::string &path)
    : kernel(std::move(compiled)), name(codeNamesOf(kernel->target.backend).listingFile),
      isGiven(!path.empty()) {
  // A code object has no lines to cite.
  if (isGiven && kernel->target.isCuda()) {
    name = displayName(path);
    if (path != "-" && fs::is_regular_file(path))
      file = Emulated::File::Given;
  }
  Clock::time_point start = Clock::now();
  Status served = checkEmulated(*kernel);
  decoded = served ? decode(*kernel, name) : DecodedKernel{served.failure(), kernel->ptx};
  decodingSeconds = Seconds(Clock::now() - start).count();
}

Verdict Emulation::verdictOn(Failure failure, Reference &reference, Emulated &emulated) const {
  emulated.citedLine = failure.place.file == name ? failure.place.line : 0;
  if (failure.place == name && file == Emulated::File::None)
    failure.place = {};
  if (failure.signature)
    failure.signature = signatureIn(kernel->target.backend, failure.signature.kind());
  Verdict verdict = Verdict::of(failure);
  // An assembler has taken or made this code, so it is no bad input.
  if (!decoded.program && !kernel->binary.empty())
    verdict.kind = Verdict::Kind::Inconclusive;
  if (failure.kind != Failure::Kind::Crash)
    return verdict;
  if (failure.signature.kind() != emulator::Fault::Deadlock)
    verdict.kind = Verdict::Kind::Mismatch;
  if (failure.signature)
    emulated.fault = failure.signature;
  reference.withholdBlame(verdict);
  return verdict;
}

Verdict Emulation::judge(Reference &reference, const EmulatorSettings &settings) const {
  const RunSettings &run = reference.settings.run;
  emulator::Configuration configuration{
      .maxInstructions = instructionLimit(settings, reference.legal.steps), .cores = run.cores};
  bool goesOn = true;
  if (run.progress)
    configuration.progress = [&](uint64_t finished, uint64_t total) {
      return goesOn = run.progress(finished, total);
    };
  emulator::Summary summary;
  Verdict verdict = judgeRun(reference, configuration, summary);
  if (verdict.isBug() || summary.instructions == 0)
    return verdict;
  std::optional<Failure> weakened =
      findWeakenedAtomic(reference, summary.strongAccesses, **decoded.program);
  // While blocks run one after another none has to wait, so a lock or a flag that does not make it
  // wait would pass.
  if (summary.mayHaveWaited && reference.subject.launch.grid != Grid{1, 1, 1}) {
    configuration.interleavesBlocks = true;
    configuration.rivals = std::move(summary.rivals);
    Verdict interleaved = judgeRun(reference, configuration, summary);
    if (interleaved.isBug() || !goesOn)
      return interleaved;
    if (interleaved.isSuspicious)
      verdict = std::move(interleaved);
  }
  if (!weakened)
    return verdict;
  Emulated emulated = *verdict.emulated;
  Verdict lost = verdictOn(std::move(*weakened), reference, emulated);
  lost.emulated = std::make_shared<const Emulated>(std::move(emulated));
  markEmulated(lost, *kernel);
  return lost;
}

Verdict Emulation::judgeRun(Reference &reference, const emulator::Configuration &configuration,
                            emulator::Summary &summary) const {
  const Subject &subject = reference.subject;
  Clock::time_point start = Clock::now();
  const Result<emulator::SharedProgram> &program = decoded.program;
  Result<EmulatorRun> run =
      program ? launchInEmulator(*kernel, **program, reference, configuration) : program.failure();
  if (run)
    summary = run->summary;
  Emulated emulated{.backend = kernel->target.backend,
                    .listing = decoded.listing,
                    .codeObject = isGiven || kernel->target.isCuda() ? "" : kernel->binary,
                    .path = name,
                    .file = file,
                    .sourceFiles = subject.source.sourceFiles,
                    .seconds = decodingSeconds + Seconds(Clock::now() - start).count(),
                    .compileSeconds = kernel->compileSeconds,
                    .instructionLimit = configuration.maxInstructions,
                    .isConfirmed = !kernel->target.info().has(TargetInfo::Unconfirmed)};
  Verdict verdict = run ? Verdict::of(reference.examine(run->buffers))
                        : verdictOn(run.failure(), reference, emulated);
  if (run)
    emulated.completion = {run->summary.instructions, run->summary.approximate,
                           run->summary.dependsOnSchedule,
                           changedAmong(std::move(run->buffers), subject.launch)};
  if (!decoded.listing.empty())
    verdict.emulated = std::make_shared<const Emulated>(std::move(emulated));
  if (verdict.judgesResults())
    markEmulated(verdict, *kernel);
  return verdict;
}

} // namespace tilecheck
