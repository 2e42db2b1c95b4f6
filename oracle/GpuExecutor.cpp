#include "compiler/Gpu.h"
#include "compiler/Worker.h"
#include "oracle/Executor.h"
#include "support/File.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

class GpuExecutor : public Executor {
public:
  explicit GpuExecutor(GpuSettings settings) : settings(std::move(settings)) {}

  std::string_view name() const override { return "gpu"; }

  Result<Compilation> prepare(const Subject &subject) override {
    if (settings.records)
      TILECHECK_TRY(checkRecordable(subject.source));
    if (!settings.compiledFolder.empty()) {
      Result<CompiledKernel> loaded =
          loadCompiledKernel(settings.compiledFolder, subject.source.kernelText);
      TILECHECK_TRY(loaded);
      precompiled = std::move(*loaded);
      return Compilation{precompiled->options, precompiled->target.name()};
    }
    TILECHECK_TRY(chooseTarget(subject.source));
    if (!worker) {
      Result<Worker> started = Worker::start(findPython(settings.python));
      TILECHECK_TRY(started);
      worker.emplace(std::move(*started));
    }
    return Compilation{subject.source.options, target.name()};
  }

  Result<Execution> execute(const Subject &subject) override {
    const Case &source = subject.source;
    Result<CompiledKernel> kernel = compile(source);
    launched = bool(kernel);
    TILECHECK_TRY(kernel);
    Result<GpuRun> run = launchOnGpu(*kernel, subject.plan.signature, subject.launch,
                                     Seconds(settings.launchSeconds));
    TILECHECK_TRY(run);
    Execution execution{std::move(run->buffers),
                        {kernel->target.name(), kernel->triton, run->device.name}};
    if (settings.records) {
      Case recorded = source;
      // A later comparison with the recording must know what the compiler was allowed.
      for (const char *option : {"num_warps", "enable_fp_fusion", "allow_flush_denorm"})
        if (precompiled && precompiled->options.contains(option))
          recorded.options.insert_or_assign(option, precompiled->options.at(option));
      TILECHECK_TRY(storeRecording(recorded, execution.origin, execution.buffers));
    }
    return execution;
  }

  bool hasLaunched() const override { return launched; }

private:
  Result<CompiledKernel> compile(const Case &source) {
    if (precompiled)
      return *precompiled;
    return worker.value().compile({source.kernelPath, source.kernelText, source.entry, target,
                                   source.options, Seconds(settings.compileSeconds)});
  }

  /// The target that was asked for. Otherwise the case's if this GPU runs it, else the GPU's own.
  Status chooseTarget(const Case &source) {
    std::optional<Target> wanted;
    if (!settings.target.empty() || !source.target.empty()) {
      Result<Target> parsed =
          settings.target.empty()
              ? parseTarget(source.target, joinPath(source.folder, caseFileName))
              : parseTarget(settings.target);
      TILECHECK_TRY(parsed);
      wanted = *parsed;
    }
    bool isForced = !settings.target.empty();
    Result<Device> device =
        findDevice(wanted && isForced ? std::optional(wanted->backend) : std::nullopt);
    TILECHECK_TRY(device);
    bool runsHere = wanted && wanted->runsOn(device->target);
    if (isForced && !runsHere)
      return badInput("--target", concat("the GPU here (", device->name, ") does not run code for ",
                                         settings.target, "; use ", device->target.name()));
    target = runsHere ? *wanted : device->target;
    return {};
  }

  GpuSettings settings;
  Target target;
  std::optional<Worker> worker;
  std::optional<CompiledKernel> precompiled;
  bool launched = false;
};

} // namespace

std::unique_ptr<Executor> makeGpuExecutor(GpuSettings settings) {
  return std::make_unique<GpuExecutor>(std::move(settings));
}

} // namespace tilecheck
