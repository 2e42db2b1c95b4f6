// The executors that run generated code on the CPU: by itself, or after the passes where it can be
// run.
#include "oracle/check/Executor.h"
#include "oracle/check/GivenCode.h"
#include "oracle/verdict/Render.h"
#include "support/File.h"

namespace tilecheck {
namespace {

class EmulatorExecutor : public Executor {
public:
  using Executor::Executor;

  Result<Compilation> prepare(const Subject &subject) override {
    if (!settings.isCodeGiven())
      return Executor::prepare(subject);
    if (!given)
      TILECHECK_TRY(openGiven(subject));
    return Compilation{given->kernel->options, given->kernel->target.name()};
  }

  /// Compiles for a target that is not emulated too, since the compiler may crash on it.
  Result<Verdict> execute(Reference &reference) override {
    if (given)
      return given->judge(reference, settings.emulator);
    Build &build = checker.buildOf(reference);
    TILECHECK_TRY(build.binary());
    return build.emulation().judge(reference, settings.emulator);
  }

private:
  Status openGiven(const Subject &subject) {
    const std::string &folder = settings.compiledFolder;
    const std::optional<CodeFile> &file = settings.emulator.code;
    CompiledKernel kernel =
        TILECHECK_GET(file ? readGivenCode(*file, subject, checker.compiler)
                           : loadCompiledKernel(folder, subject.source.kernelText));
    TILECHECK_TRY(checkEmulated(kernel.target));
    std::string path =
        file ? file->path : joinPath(folder, codeNamesOf(kernel.target.backend).givenFile);
    if (kernel.target.isCuda() && kernel.ptx.empty())
      return badInput(path, exists(path) ? "this is not the PTX that was compiled; give edited PTX "
                                           "with --ptx"
                                         : "the folder has no PTX; compile the kernel again");
    given.emplace(std::make_shared<const CompiledKernel>(std::move(kernel)), path);
    return {};
  }

  std::optional<Emulation> given;
};

/// The passes come first, because they see what one run cannot: IR that has become undefined, or
/// whose result is no longer determined.
class PassesAndEmulatorExecutor : public Executor {
public:
  using Executor::Executor;

  Result<Verdict> execute(Reference &reference) override {
    Verdict passes = checker.execute(reference, Against::Passes);
    if (passes.isBug() || passes.kind == Verdict::Kind::Error)
      return passes;
    Status served = checkEmulated(checker.buildOf(reference).target);
    Verdict emulated =
        served ? checker.execute(reference, Against::Emulator) : Verdict::of(served.failure());
    if (emulated.kind == Verdict::Kind::Error && !emulated.emulated)
      return emulated.failure.value();
    if (!emulated.judgesResults())
      checker.notes.addOnce(concat("only the passes were checked: ", reasonOf(emulated)));
    if (!emulated.judgesResults() ||
        (passes.isSuspicious && !emulated.isBug() && !emulated.isSuspicious)) {
      passes.grounds.emulator = std::move(emulated).share();
      return passes;
    }
    llvm::append_range(emulated.warnings, passes.warnings);
    emulated.checked.passes = passes.checked.passes;
    emulated.grounds.passes = std::move(passes).share();
    return emulated;
  }
};

} // namespace

TILECHECK_EXECUTOR(Emulator)
TILECHECK_EXECUTOR(PassesAndEmulator)

} // namespace tilecheck
