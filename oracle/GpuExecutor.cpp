#include "oracle/GpuExecutor.h"

#include "compiler/Gpu.h"
#include "oracle/Compiler.h"
#include "oracle/Emulation.h"
#include "oracle/Stages.h"
#include "oracle/Wording.h"
#include "support/File.h"
#include "support/Text.h"

#include <mutex>

namespace tilecheck {
namespace {

enum class Profiling : uint8_t { Off, On };

/// Any other launch would disturb a timing.
std::unique_lock<std::mutex> takeTurn(Profiling profiling) {
  static std::mutex gpu;
  return profiling == Profiling::On ? std::unique_lock(gpu) : std::unique_lock<std::mutex>();
}

class GpuExecutor : public Executor {
public:
  GpuExecutor(CompilerSettings compiler, GpuSettings settings, Profiling profiling, Notes &notes,
              std::optional<GpuOutputs> *last = nullptr)
      : compiler(std::move(compiler), notes), settings(std::move(settings)), profiling(profiling),
        last(last) {}

  std::string_view name() const override { return "gpu"; }

  Result<Compilation> prepare(const Subject &subject) override {
    if (settings.records)
      TILECHECK_TRY(checkRecordable(subject.source));
    if (!settings.compiledFolder.empty()) {
      Result<CompiledKernel> loaded =
          loadCompiledKernel(settings.compiledFolder, subject.source.kernelText);
      TILECHECK_TRY(loaded);
      precompiled = std::make_shared<const CompiledKernel>(std::move(*loaded));
      return Compilation{precompiled->options, precompiled->target.name()};
    }
    TILECHECK_TRY(chooseTarget(subject.source));
    TILECHECK_TRY(compiler.start());
    return Compilation{subject.source.options, target.name()};
  }

  Result<Verdict> execute(Reference &reference) override {
    if (last)
      last->reset();
    const Subject &subject = reference.subject;
    Result<std::shared_ptr<const CompiledKernel>> compiled =
        precompiled ? precompiled : compiler.compileOnce(subject.source, target);
    TILECHECK_TRY(compiled);
    const CompiledKernel *kernel = compiled->get();
    Result<GpuRun> run = launch(*kernel, subject);
    if (!run) {
      Verdict verdict = Verdict::of(run.failure());
      if (verdict.kind == Verdict::Kind::Crash) {
        verdict.fields["signature"] = "failure on the GPU";
        reference.withholdBlame(verdict);
      }
      explain(verdict, reference, *compiled);
      return verdict;
    }
    Recording origin{kernel->target.name(), kernel->triton, run->device.name};
    if (settings.records)
      TILECHECK_TRY(record(subject.source, origin, run->buffers));
    Result<Verdict> verdict = reference.examine(run->buffers);
    TILECHECK_TRY(verdict);
    explain(*verdict, reference, *compiled);
    noteOrigin(*verdict, origin);
    if (profiling == Profiling::On && verdict->kind == Verdict::Kind::Agree)
      addProfile(*verdict, *kernel, subject);
    if (last)
      *last = {std::move(origin), std::move(run->buffers)};
    return verdict;
  }

  std::optional<Verdict> findCrash(const Case &source) override {
    if (!settings.compiledFolder.empty() || !chooseTarget(source))
      return std::nullopt;
    return compiler.findCrash(source, target);
  }

private:
  Result<GpuRun> launch(const CompiledKernel &kernel, const Subject &subject) const {
    std::unique_lock turn = takeTurn(profiling);
    return launchOnGpu(kernel, subject.plan.signature, subject.launch,
                       Seconds(settings.launchSeconds));
  }

  void addProfile(Verdict &verdict, const CompiledKernel &kernel, const Subject &subject) const {
    std::unique_lock turn = takeTurn(profiling);
    Result<GpuProfile> profile = profileOnGpu(kernel, subject.plan.signature, subject.launch,
                                              Seconds(settings.launchSeconds));
    if (!profile) {
      verdict.warnings.push_back({"timing", profile.failure().summary()});
      return;
    }
    verdict.fields["profile"] = json::Object{{"time_us", profile->microseconds},
                                             {"launches", profile->launches},
                                             {"registers", profile->usage.registers},
                                             {"spill_bytes", profile->usage.localBytes},
                                             {"shared_bytes", profile->usage.sharedBytes}};
  }

  /// Asking starts the driver, which takes longer than most launches.
  Result<Device> deviceOf(std::optional<Target::Backend> backend) {
    if (auto known = devices.find(backend); known != devices.end())
      return known->second;
    Result<Device> device = findDevice(backend);
    if (!device) {
      Failure failure = device.failure();
      failure.message += "; --against emulator and --against passes need no GPU";
      return failure;
    }
    return devices[backend] = *device;
  }

  Status record(Case source, const Recording &origin, std::span<const Buffer> after) const {
    // A later comparison with the recording must know what the compiler was allowed.
    for (const char *option : {"num_warps", "enable_fp_fusion", "allow_flush_denorm"})
      if (precompiled && precompiled->options.contains(option))
        source.options.insert_or_assign(option, precompiled->options.at(option));
    return storeRecording(source, origin, after);
  }

  /// Looks among the passes, and then in the PTX, for the cause of what went wrong on the GPU.
  void explain(Verdict &verdict, Reference &reference,
               const std::shared_ptr<const CompiledKernel> &kernel) {
    if (precompiled || !verdict.isBug())
      return;
    addBlame(verdict, checkPasses(reference, compiler, target), "the GPU");
    if (!verdict.fields.get("below_ttgir"))
      return;
    Verdict emulated = Emulation(kernel).judge(reference, {.isHurried = true});
    if (emulated.isBug()) {
      verdict.fields["ptx"] = "wrong";
      verdict.detail += concat("the PTX is wrong in the emulator too: ", causeOf(emulated), "\n");
    } else if (emulated.kind == Verdict::Kind::Agree) {
      verdict.fields["ptx"] = "right";
      verdict.detail += "the PTX is right in the emulator, so suspect ptxas; try "
                        "DISABLE_PTXAS_OPT=1\n";
    }
  }

  /// The target that was asked for. Otherwise the case's if this GPU runs it, else the GPU's own.
  Status chooseTarget(const Case &source) {
    std::optional<Target> wanted;
    if (!compiler.settings.target.empty() || !source.target.empty()) {
      Result<Target> parsed =
          compiler.settings.target.empty()
              ? parseTarget(source.target, joinPath(source.folder, caseFileName))
              : parseTarget(compiler.settings.target);
      TILECHECK_TRY(parsed);
      wanted = *parsed;
    }
    bool isForced = !compiler.settings.target.empty();
    Result<Device> device =
        deviceOf(wanted && isForced ? std::optional(wanted->backend) : std::nullopt);
    TILECHECK_TRY(device);
    bool runsHere = wanted && wanted->runsOn(device->target);
    if (isForced && !runsHere)
      return badInput("--target",
                      concat("the GPU here (", device->name, ") does not run code for ",
                             compiler.settings.target, "; use ", device->target.name()));
    target = runsHere ? *wanted : device->target;
    return {};
  }

  Compiler compiler;
  GpuSettings settings;
  Profiling profiling;
  std::optional<GpuOutputs> *last;
  std::map<std::optional<Target::Backend>, Device> devices;
  Target target;
  std::shared_ptr<const CompiledKernel> precompiled;
};

} // namespace

std::unique_ptr<Executor> makeGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                          Notes &notes) {
  return std::make_unique<GpuExecutor>(std::move(compiler), std::move(settings), Profiling::Off,
                                       notes);
}

std::unique_ptr<Executor> makeProfilingGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                                   Notes &notes) {
  return std::make_unique<GpuExecutor>(std::move(compiler), std::move(settings), Profiling::On,
                                       notes);
}

std::unique_ptr<Executor> makeKeepingGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                                 Notes &notes, std::optional<GpuOutputs> &last) {
  return std::make_unique<GpuExecutor>(std::move(compiler), std::move(settings), Profiling::Off,
                                       notes, &last);
}

} // namespace tilecheck
