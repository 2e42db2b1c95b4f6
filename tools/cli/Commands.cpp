#include "tools/cli/Commands.h"

#include "case/TensorFile.h"
#include "compiler/Gpu.h"
#include "compiler/Worker.h"
#include "oracle/Wording.h"
#include "support/List.h"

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

Result<Verdict> run(const Options &options, const std::function<void(std::string_view)> &print) {
  Result<Subject> subject = prepare(options.request, CaseBuffers::Move);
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

Result<std::unique_ptr<Executor>> chooseExecutor(const Options &options, const Case &source) {
  if (!options.gpu.compiledFolder.empty() &&
      !(options.gpu.target.empty() && options.request.options.empty()))
    return badInput("--compiled", "the folder fixes the target and the options; give --target and "
                                  "--option to `tilecheck compile`");
  bool needsGpu = options.gpu.records || !options.gpu.compiledFolder.empty();
  if (options.against == "gpu" || (options.against.empty() && needsGpu))
    return makeGpuExecutor(options.gpu);
  if (options.against == "recorded" && needsGpu)
    return badInput("--against", "--record and --compiled need `--against gpu`");
  if (options.against == "recorded")
    return makeRecordedExecutor();
  if (!options.against.empty())
    return badInput("--against", concat("this version cannot compare against `", options.against,
                                        "`; use gpu or recorded"));
  Result<Device> device = findDevice();
  if (device)
    return makeGpuExecutor(options.gpu);
  if (hasOutputs(source))
    return makeRecordedExecutor();
  return badInput(displayName(options.request.input),
                  concat("nothing to compare against: there are no recorded outputs, and ",
                         device.failure().message));
}

Result<Verdict> diff(const Options &options) {
  Result<Subject> subject = prepare(options.request, CaseBuffers::Keep);
  TILECHECK_TRY(subject);
  Result<std::unique_ptr<Executor>> executor = chooseExecutor(options, subject->source);
  TILECHECK_TRY(executor);
  Verdict verdict = judge(*subject, **executor, options.judging);
  if ((*executor)->name() == "recorded" && !options.request.options.empty())
    verdict.warnings.push_back(
        {"--option", "the recording is judged as if it had been compiled with these options, which "
                     "may differ from the case's"});
  return verdict;
}

/// The flag's, then the case's, then its recording's, then the GPU's.
Result<Target> compileTarget(const Options &options, const Case &source) {
  if (!options.gpu.target.empty())
    return parseTarget(options.gpu.target);
  for (const std::string &target : {source.target, source.recorded.value_or(Recording{}).target})
    if (!target.empty())
      return parseTarget(target, joinPath(source.folder, caseFileName));
  if (Result<Device> device = findDevice())
    return device->target;
  return badInput("--target", "say what to compile for, such as cuda:90 or hip:gfx942");
}

Result<Verdict> compile(const Options &options) {
  Result<Case> source = openCase(options.request);
  TILECHECK_TRY(source);
  Result<Target> target = compileTarget(options, *source);
  TILECHECK_TRY(target);
  Result<Worker> worker = Worker::start(findPython(options.gpu.python));
  TILECHECK_TRY(worker);
  Result<CompiledKernel> kernel =
      worker->compile({source->kernelPath, source->kernelText, source->entry, *target,
                       source->options, Seconds(options.gpu.compileSeconds)});
  TILECHECK_TRY(kernel);
  if (!options.output.empty())
    TILECHECK_TRY(saveCompiledKernel(*kernel, options.output));
  return Verdict{.message = concat("Triton ", kernel->triton, " compiled @", kernel->name, " for ",
                                   target->name(), ": ", plural(kernel->threads, "thread"), ", ",
                                   plural(kernel->sharedBytes, "byte"), " of shared memory"),
                 .fields = json::Object{{"triton", jsonString(kernel->triton)},
                                        {"target", jsonString(target->name())}}};
}

Verdict doctor(const Options &options) {
  std::string python = findPython(options.gpu.python);
  Result<Worker> worker = Worker::start(python);
  Result<Device> device = findDevice();
  Verdict verdict{.message = concat("run and diff --against recorded", worker ? ", compile" : "",
                                    !device  ? ""
                                    : worker ? ", diff --against gpu"
                                             : ", diff --compiled",
                                    " can be used here")};
  verdict.detail = concat(
      "tilecheck: " TILECHECK_VERSION "\n", "Triton: ",
      worker ? concat(worker->tritonVersion(), ", in ", python) : worker.failure().summary(),
      "\nGPU: ",
      device ? concat(device->name, " (", device->target.name(), ")") : device.failure().summary(),
      "\n");
  verdict.fields = json::Object{{"version", TILECHECK_VERSION},
                                {"triton", worker ? jsonString(worker->tritonVersion()) : nullptr},
                                {"device", device ? jsonString(device->name) : nullptr},
                                {"target", device ? jsonString(device->target.name()) : nullptr}};
  return verdict;
}

Result<Verdict> dispatch(const Options &options,
                         const std::function<void(std::string_view)> &print) {
  if (!options.gpu.target.empty())
    TILECHECK_TRY(parseTarget(options.gpu.target));
  switch (options.command) {
  case Options::Command::Run: return run(options, print);
  case Options::Command::Diff: return diff(options);
  case Options::Command::Compile: return compile(options);
  default: return doctor(options);
  }
}

} // namespace

Verdict perform(const Options &options, const std::function<void(std::string_view)> &print) {
  Result<Verdict> verdict = dispatch(options, print);
  return verdict ? std::move(*verdict) : Verdict::of(verdict.failure());
}

} // namespace tilecheck
