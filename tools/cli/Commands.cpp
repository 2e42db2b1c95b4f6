#include "tools/cli/Commands.h"

#include "case/TensorFile.h"
#include "compiler/Gpu.h"
#include "compiler/Worker.h"
#include "oracle/Wording.h"
#include "support/List.h"

#include "llvm/Support/FileSystem.h"

#include <cstring>

namespace tilecheck {
namespace {

std::string bufferText(const Buffer &buffer) {
  std::string text = concat(buffer.name, " = [");
  size_t size = byteWidth(buffer.type);
  for (size_t index = 0; index < buffer.elementCount(); ++index) {
    uint64_t bits = 0;
    std::memcpy(&bits, buffer.bytes.data() + index * size, size);
    text += concat(index ? ", " : "", valueText(bits, buffer.type, buffer.isUnsigned));
  }
  return text + "]";
}

Status checkIsNotInput(const std::string &output, const Case &source) {
  std::vector<std::string> inputs{source.kernelPath};
  for (const char *name : {caseFileName, inputsFileName, outputsFileName})
    if (!source.folder.empty())
      inputs.push_back(joinPath(source.folder, name));
  for (const std::string &input : inputs)
    if (llvm::sys::fs::equivalent(output, input))
      return badInput(output, "this file is part of the input; give -o another name");
  return {};
}

Result<Verdict> run(const Options &options, const std::function<void(std::string_view)> &print) {
  Result<Subject> subject = prepare(options.request, CaseBuffers::Move);
  TILECHECK_TRY(subject);
  std::optional<OutputFile> file;
  if (!options.output.empty()) {
    TILECHECK_TRY(checkIsNotInput(options.output, subject->source));
    Result<OutputFile> created = OutputFile::create(options.output);
    TILECHECK_TRY(created);
    file.emplace(std::move(*created));
  }

  RunSettings settings = options.judging.run;
  settings.threadsPerProgram = threadsPerProgram(subject->source.options);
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
    if (options.printsBuffers)
      print(bufferText(buffer));
  }
  if (file) {
    TILECHECK_TRY(writeSafetensors(*file, stored));
    TILECHECK_TRY(file->commit());
  }
  auto [x, y, z] = subject->launch.grid;
  return Verdict{.message = concat(plural(uint64_t{x} * y * z, "program"), " finished, and stored ",
                                   names.empty() ? "nothing" : concat("to ", listOf(names))),
                 .warnings = std::move(report->warnings),
                 .fields = json::Object{{"stored", std::move(jsonNames)}}};
}

Result<std::unique_ptr<Executor>> chooseExecutor(const Options &options, const Case &source) {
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
  return judge(*subject, **executor, options.judging);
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
