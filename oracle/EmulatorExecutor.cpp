// The executors that run PTX on the CPU: by itself, or after the passes where it can be run.
#include "oracle/Emulation.h"
#include "oracle/GivenPtx.h"
#include "oracle/Stages.h"
#include "oracle/Wording.h"
#include "support/File.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

class EmulatorExecutor : public Executor {
public:
  EmulatorExecutor(CompilerSettings compiler, EmulatorSettings settings, Notes &notes)
      : compiler(std::move(compiler), notes), settings(std::move(settings)) {}

  std::string_view name() const override { return "emulator"; }

  Result<Compilation> prepare(const Subject &subject) override {
    if (isGiven()) {
      if (!emulation)
        TILECHECK_TRY(openGiven(subject));
      const CompiledKernel &kernel = *emulation.value().kernel;
      return Compilation{kernel.options, kernel.target.name()};
    }
    TILECHECK_TRY(chooseTarget(subject.source));
    TILECHECK_TRY(compiler.start());
    return Compilation{subject.source.options, target.name()};
  }

  Result<Verdict> execute(Reference &reference) override {
    if (isGiven())
      return emulation.value().judge(reference, settings);
    Verdict verdict = emulate(reference);
    if (verdict.isBug() && verdict.emulated)
      addBlame(verdict, checkPasses(reference, compiler, target), "the emulator");
    return verdict;
  }

  std::optional<Verdict> findCrash(const Case &source) override {
    if (isGiven() || !chooseTarget(source))
      return std::nullopt;
    return compiler.findCrash(source, target);
  }

protected:
  Status chooseTarget(const Case &source) {
    Result<Target> chosen = compiler.chooseTarget(source);
    TILECHECK_TRY(chosen);
    // A GPU that is not emulated does not decide.
    bool isNamed = !targetOf({.target = compiler.settings.target}, source).empty();
    target = isNamed || checkEmulated(*chosen) ? *chosen : Target{Target::Backend::Cuda, "90"};
    return {};
  }

  /// Compiles for a target that is not emulated too, since the compiler may crash on it.
  Verdict emulate(Reference &reference) {
    Result<std::shared_ptr<const CompiledKernel>> kernel =
        compiler.compileOnce(reference.subject.source, target);
    if (!kernel)
      return Verdict::of(kernel.failure());
    if (!emulation || emulation->kernel != *kernel)
      emulation.emplace(*kernel);
    return emulation->judge(reference, settings);
  }

  Compiler compiler;
  Target target;

private:
  bool isGiven() const { return !settings.ptxFile.empty() || !settings.compiledFolder.empty(); }

  Status openGiven(const Subject &subject) {
    const std::string &folder = settings.compiledFolder;
    Result<CompiledKernel> kernel = folder.empty()
                                        ? readGivenPtx(settings.ptxFile, subject, compiler)
                                        : loadCompiledKernel(folder, subject.source.kernelText);
    TILECHECK_TRY(kernel);
    TILECHECK_TRY(checkEmulated(kernel->target));
    std::string path = folder.empty() ? settings.ptxFile : joinPath(folder, ptxFileName);
    if (kernel->ptx.empty())
      return badInput(path, exists(path) ? "this is not the PTX that was compiled; give edited PTX "
                                           "with --ptx"
                                         : "the folder has no PTX; compile the kernel again");
    emulation.emplace(std::make_shared<const CompiledKernel>(std::move(*kernel)), path);
    return {};
  }

  EmulatorSettings settings;
  std::optional<Emulation> emulation;
};

/// The passes come first, because they see what one run cannot: IR that has become undefined, or
/// whose result is no longer determined.
class CpuExecutor : public EmulatorExecutor {
public:
  CpuExecutor(CompilerSettings compiler, EmulatorSettings settings, Notes &notes)
      : EmulatorExecutor(std::move(compiler), std::move(settings), notes), notes(notes) {}

  std::string_view name() const override { return hasEmulated ? "emulator" : "passes"; }

  Result<Compilation> prepare(const Subject &subject) override {
    hasEmulated = false;
    return EmulatorExecutor::prepare(subject);
  }

  Result<Verdict> execute(Reference &reference) override {
    Verdict passes = checkPasses(reference, compiler, target);
    if (passes.isBug() || passes.kind == Verdict::Kind::Error)
      return passes;
    Status served = checkEmulated(target);
    Verdict verdict = served ? emulate(reference) : Verdict::of(served.failure());
    if (verdict.kind == Verdict::Kind::Error && !verdict.emulated)
      return verdict;
    if (isUnserved(verdict))
      addOnce(notes, concat("only the passes were checked: ", causeOf(verdict)));
    if (passesSayMore(passes, verdict))
      return passes;

    hasEmulated = true;
    llvm::append_range(verdict.warnings, passes.warnings);
    if (const json::Value *counts = passes.fields.get("passes"))
      verdict.fields["passes"] = *counts;
    if (verdict.isBug() && verdict.emulated)
      addBlame(verdict, std::move(passes), "the emulator");
    else if (passes.kind == Verdict::Kind::Agree)
      verdict.detail += "every pass keeps the results legal\n";
    return verdict;
  }

  std::optional<Verdict> findCrash(const Case &source) override {
    Result<Trace> trace = chooseTarget(source) ? compiler.trace(source, target) : Failure();
    return trace ? crashIn(*trace) : std::nullopt;
  }

private:
  Notes &notes;
  bool hasEmulated = false;
};

} // namespace

std::unique_ptr<Executor> makeEmulatorExecutor(CompilerSettings compiler, EmulatorSettings settings,
                                               Notes &notes) {
  return std::make_unique<EmulatorExecutor>(std::move(compiler), std::move(settings), notes);
}

std::unique_ptr<Executor> makeCpuExecutor(CompilerSettings compiler, EmulatorSettings settings,
                                          Notes &notes) {
  return std::make_unique<CpuExecutor>(std::move(compiler), std::move(settings), notes);
}

} // namespace tilecheck
