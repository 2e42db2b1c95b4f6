// `tilecheck run`.
#include "case/TensorFile.h"
#include "oracle/Wording.h"
#include "support/File.h"
#include "support/List.h"
#include "tools/cli/Commands.h"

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

} // namespace

Result<Verdict> runCommand(const Options &options, const LinePrinter &print, Notes &notes) {
  Result<Case> source = openCase(options.request, notes);
  TILECHECK_TRY(source);
  Result<Subject> subject = prepare(std::move(*source), options.request, CaseBuffers::Move, notes);
  TILECHECK_TRY(subject);
  if (!options.output.empty())
    TILECHECK_TRY(checkOutput(options.output, subject->source));

  RunSettings settings = options.judging.run;
  settings.threadsPerProgram = threadsPerProgram(subject->source.options);
  settings.checksRaces |= options.judging.isStrict;
  settings.print = print;
  Result<RunReport> report = interpret(subject->plan, subject->launch, settings);
  TILECHECK_TRY(report);
  if (options.judging.isStrict && !report->warnings.empty())
    return strictVerdict(report->warnings.front());

  std::vector<const Buffer *> stored;
  std::vector<std::string> names;
  json::Array jsonNames;
  for (auto [buffer, wasStored] : llvm::zip_equal(subject->launch.buffers, report->wasStored)) {
    if (!wasStored)
      continue;
    stored.push_back(&buffer);
    names.push_back(buffer.name);
    jsonNames.push_back(jsonString(buffer.name));
  }
  if (!options.output.empty())
    TILECHECK_TRY(writeSafetensors(options.output, stored));
  for (const Buffer *buffer : stored)
    if (options.printsBuffers)
      print(bufferText(*buffer));
  auto [x, y, z] = subject->launch.grid;
  return Verdict{.message = concat(plural(uint64_t{x} * y * z, "program"), " finished, and stored ",
                                   names.empty() ? "nothing" : concat("to ", listOf(names))),
                 .warnings = std::move(report->warnings),
                 .fields = json::Object{{"stored", std::move(jsonNames)}}};
}

} // namespace tilecheck
