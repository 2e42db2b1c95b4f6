#include "oracle/Emulation.h"

#include "case/TensorFile.h"
#include "compiler/ChildProcess.h"
#include "emulator/Fault.h"
#include "oracle/Wording.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck {
namespace {

namespace fs = llvm::sys::fs;
using Clock = std::chrono::steady_clock;
using llvm::StringRef;

/// A step is an op on 64 lanes, and seldom takes more than 16 instructions. But every warp may hold
/// those lanes, and spend a library call on them.
uint64_t instructionLimit(const EmulatorSettings &settings, uint64_t steps) {
  if (settings.maxInstructions)
    return settings.maxInstructions;
  return settings.isHurried ? llvm::SaturatingMultiplyAdd<uint64_t>(steps, 1 << 7, 1 << 20)
                            : llvm::SaturatingMultiplyAdd<uint64_t>(steps, 1 << 10, 1 << 25);
}

std::vector<Buffer> changedAmong(std::vector<Buffer> after, const Launch &launch) {
  std::vector<Buffer> changed;
  for (auto [now, before] : llvm::zip_equal(after, launch.buffers))
    if (now.bytes != before.bytes)
      changed.push_back(std::move(now));
  return changed;
}

} // namespace

Emulation::Emulation(std::shared_ptr<const CompiledKernel> compiled, const std::string &path)
    : kernel(std::move(compiled)), name(path.empty() ? ptxFileName : displayName(path)),
      isSaved(path != "-" && fs::is_regular_file(path)) {
  Clock::time_point start = Clock::now();
  Status served = checkEmulated(*kernel);
  bool mayFuse = allowsFusion(kernel->options);
  program =
      served ? emulator::Kernel::load(kernel->ptx, name, kernel->name, mayFuse) : served.failure();
  decodingSeconds = Seconds(Clock::now() - start).count();
}

Verdict Emulation::describeFailure(Failure failure, const Reference &reference) const {
  if (failure.place == name && !isSaved)
    failure.place.clear();
  Verdict verdict = Verdict::of(failure);
  unsigned line = 0;
  if (StringRef place = failure.place;
      place.consume_front(name + ":") && !place.consumeInteger(10, line)) {
    verdict.fields["ptx_file"] = jsonString(name);
    verdict.fields["ptx_line"] = line;
    // The detail quotes that line, and under it says where it is from.
    StringRef quote = StringRef(failure.detail).split(printable(failure.place) + ": ").second;
    if (StringRef origin = quote.split('\n').second; origin.consume_front("  from "))
      verdict.fields["source_line"] = jsonString(origin.split('\n').first);
  }
  // ptxas has taken this text, so it is no bad input.
  if (!program && !kernel->binary.empty())
    verdict.kind = Verdict::Kind::Inconclusive;
  if (failure.kind != Failure::Kind::Crash)
    return verdict;
  if (failure.signature != emulator::fault::deadlock)
    verdict.kind = Verdict::Kind::Mismatch;
  verdict.fields["fault"] = jsonString(failure.signature);
  reference.withholdBlame(verdict);
  return verdict;
}

Verdict Emulation::judge(Reference &reference, const EmulatorSettings &settings) const {
  const Subject &subject = reference.subject;
  Clock::time_point start = Clock::now();
  uint64_t limit = instructionLimit(settings, reference.legal.steps);
  Result<EmulatorRun> run =
      program ? launchInEmulator(*kernel, *program, subject.plan.signature, subject.launch, limit)
              : program.failure();
  json::Object figures{{"seconds", decodingSeconds + Seconds(Clock::now() - start).count()},
                       {"compile_seconds", kernel->compileSeconds},
                       {"instruction_limit", limit}};
  Verdict verdict = run ? Verdict::of(reference.examine(run->buffers))
                        : describeFailure(run.failure(), reference);
  Emulated emulated{kernel->ptx, name, isSaved, subject.source.sourceFiles};
  if (run) {
    const emulator::Summary &summary = run->summary;
    figures["instructions"] = summary.instructions;
    figures["approximate"] = json::Array(summary.approximate);
    figures["depends_on_schedule"] = summary.dependsOnSchedule;
    emulated.outputs = changedAmong(std::move(run->buffers), subject.launch);
  }
  if (!kernel->ptx.empty()) {
    verdict.fields["emulator"] = std::move(figures);
    verdict.emulated = std::make_shared<const Emulated>(std::move(emulated));
  }
  if (!isUnserved(verdict))
    noteOrigin(verdict, {kernel->target.name(), kernel->triton, "emulator"});
  return verdict;
}

bool isUnserved(const Verdict &verdict) {
  return !verdict.isBug() && !isSuspicious(verdict) && !verdict.fields.get("elements");
}

bool passesSayMore(const Verdict &passes, const Verdict &emulator) {
  return isUnserved(emulator) ||
         (isSuspicious(passes) && !emulator.isBug() && !isSuspicious(emulator));
}

std::string causeOf(const Verdict &verdict) {
  StringRef message = verdict.message;
  if (verdict.fields.get("ptx_line"))
    message.consume_front(verdict.field("place") + ": ");
  return message.str();
}

Status makeFolderIfNone(std::string &folder) {
  if (!folder.empty())
    return {};
  llvm::SmallString<128> made;
  if (std::error_code error = fs::createUniqueDirectory("tilecheck", made))
    return badInput("$TMPDIR", concat(error.message(), "; name a folder with -o"));
  folder = made.str();
  return {};
}

Status savePtx(Verdict &verdict, const std::string &folder) {
  Emulated emulated = *verdict.emulated;
  std::string path = joinPath(folder, ptxFileName);
  if (emulated.isSaved && fs::equivalent(path, emulated.path))
    return {};
  if (exists(joinPath(folder, compiledFileName)))
    return badInput(folder, "this is the folder of a compiled kernel; give -o another");
  OutputFolder output(folder);
  TILECHECK_TRY(output.add(ptxFileName, emulated.ptx));
  TILECHECK_TRY(output.commit());
  if (emulated.isSaved)
    return {};

  auto moved = [&](const std::string &text) {
    return replaced(text, emulated.path + ":", path + ":");
  };
  verdict.message = moved(verdict.message);
  verdict.detail = concat(moved(verdict.detail), "PTX: ", path, "\n");
  if (verdict.fields.get("ptx_line"))
    verdict.fields["place"] = jsonString(moved(verdict.field("place")));
  verdict.fields["ptx_file"] = jsonString(path);
  emulated.path = path;
  emulated.isSaved = true;
  verdict.emulated = std::make_shared<const Emulated>(std::move(emulated));
  return {};
}

Status savePtxIfCited(Verdict &verdict, std::string folder) {
  if (!verdict.emulated || verdict.emulated->isSaved || !verdict.fields.get("ptx_line"))
    return {};
  TILECHECK_TRY(makeFolderIfNone(folder));
  return savePtx(verdict, folder);
}

Status saveOutputs(const Emulated &emulated, const std::string &path) {
  return writeSafetensors(path,
                          llvm::to_vector(llvm::make_pointer_range(emulated.outputs.value())));
}

} // namespace tilecheck
