// `tilecheck run`.
#include "case/LargePages.h"
#include "case/TensorFile.h"
#include "case/WrittenFile.h"
#include "interp/accuracy/Words.h"
#include "interp/debug/Breakpoints.h"
#include "interp/debug/Trace.h"
#include "interp/plan/Analysis.h"
#include "support/File.h"
#include "support/Progress.h"
#include "support/Text.h"
#include "tools/cli/Checks.h"
#include "tools/cli/Commands.h"
#include "tools/cli/Origins.h"

#include "llvm/Support/FileSystem.h"

namespace tilecheck {
namespace {

std::string bufferText(const Buffer &buffer) {
  std::string text = concat(buffer.name, " = [");
  size_t size = byteWidth(buffer.type);
  for (size_t index = 0; index < buffer.elementCount(); ++index) {
    uint64_t bits = buffer.bitsAt(index * size, size);
    text += concat(index ? ", " : "", valueText(bits, buffer.type, buffer.isUnsigned));
  }
  return text + "]";
}

/// Fails now, and not after a long run. The file is made only once there is something to write.
Status checkOutput(const std::string &output, const Case &source) {
  for (const std::string &input : source.sourceFiles)
    if (llvm::sys::fs::equivalent(output, input))
      return badInput(output, "this file is part of the input; give -o another name");
  if (!exists(output) || isFolder(output) || llvm::sys::fs::is_regular_file(output))
    TILECHECK_TRY(OutputFile::create(output));
  return {};
}

/// A kernel may store to very little of a huge buffer, which is worth copying only to be written
/// out.
void prepareWrittenBuffers(Subject &subject, const RunOptions &options) {
  constexpr size_t hugeBytes = 64 << 20;
  std::vector<InstructionFacts> facts = analyze(subject.plan);
  std::set<size_t> written;
  for (auto [instruction, fact] : llvm::zip_equal(subject.plan.code, facts))
    for (unsigned parameter : fact.roots.set_bits())
      if (std::optional<size_t> buffer = subject.launch.arguments[parameter].buffer;
          buffer && writesMemory(instruction.opcode))
        written.insert(*buffer);
  for (size_t buffer : written)
    if (Bytes &bytes = subject.launch.buffers[buffer].bytes;
        !options.output.empty() || bytes.size() <= hugeBytes)
      moveToLargePages(bytes, options.run.cores);
}

Result<RunReport> trace(const RunOptions &options, Subject &subject, RunSettings settings) {
  uint32_t program = TILECHECK_GET(
      options.program.empty() ? 0 : debug::readProgram(options.program, subject.launch.grid));
  debug::Sources sources;
  debug::Listing listing = TILECHECK_GET(listingOf(options, subject, sources));
  debug::Trace observer(listing, program, settings.print);
  settings.observer = &observer;
  return interpret(subject.plan, subject.launch, settings);
}

} // namespace

Result<Answer> perform(RunOptions options, Output &output) {
  Notes &notes = output.notes;
  options.run.progress = TaskProgress::countPrograms;
  Case source = TILECHECK_GET(openCase(options.request, notes));
  Subject subject =
      TILECHECK_GET(prepare(std::move(source), options.request, CaseBuffers::Move, notes));
  if (!options.output.empty())
    TILECHECK_TRY(checkOutput(options.output, subject.source));

  prepareWrittenBuffers(subject, options);
  std::vector<Buffer> writtenBits =
      TILECHECK_GET(attachWrittenBits(subject.source, subject.launch));
  noteUnfitViews(subject, notes);
  RunSettings settings = checksFor(options, subject);
  settings.print = output.print;
  ProgressStep step("interpreting");
  Origins origins = TILECHECK_GET(Origins::find(options, subject, settings));
  // It needs the inputs, which the run may overwrite.
  std::optional<Result<accuracy::Report>> losses;
  if (options.findsAccuracy)
    losses = accuracy::evaluate(
        subject.plan, subject.launch,
        {targetNamed(targetOf(options.request, subject.source)).value_or(Target()), settings});
  Result<RunReport> report = options.traces ? trace(options, subject, settings)
                                            : interpret(subject.plan, subject.launch, settings);
  Answer answer = answerFor(report, subject.launch, options);
  if (answer.kind != Verdict::Kind::Agree)
    return answer;
  origins.addTo(answer, subject.launch);
  if (losses) {
    answer.detail += textOf(*losses);
    answer.json["accuracy"] = toJson(*losses);
  }

  std::vector<const Buffer *> stored;
  std::vector<Bytes> inputs;
  for (auto [buffer, wasStored] : llvm::zip_equal(subject.launch.buffers, report->wasStored))
    if (wasStored)
      stored.push_back(&buffer);
    else if (options.run.cores > 1)
      inputs.push_back(std::move(buffer.bytes));
  [[maybe_unused]] std::future<void> released = releaseAside(std::move(inputs));
  if (!options.output.empty())
    TILECHECK_TRY(writeSafetensors(options.output, stored));
  for (const Buffer *buffer : stored)
    if (options.printsBuffers)
      output.print(bufferText(*buffer));
  return answer;
}

} // namespace tilecheck
