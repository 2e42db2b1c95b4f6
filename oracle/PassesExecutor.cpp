// The executors that interpret other IR: that of real Triton's passes, of a dump log, or of a file.
#include "compiler/Diagnosis.h"
#include "interp/lower/Lower.h"
#include "oracle/Compiler.h"
#include "oracle/Stages.h"
#include "oracle/Variant.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

class PassesExecutor : public Executor {
public:
  PassesExecutor(CompilerSettings settings, Notes &notes) : compiler(std::move(settings), notes) {}

  std::string_view name() const override { return "passes"; }

  Result<Compilation> prepare(const Subject &subject) override {
    Result<Target> chosen = compiler.chooseTarget(subject.source);
    TILECHECK_TRY(chosen);
    target = *chosen;
    TILECHECK_TRY(compiler.start());
    return Compilation{subject.source.options, target.name()};
  }

  Result<Verdict> execute(Reference &reference) override {
    return checkPasses(reference, compiler, target);
  }

  std::optional<Verdict> findCrash(const Case &source) override {
    Result<Target> chosen = compiler.chooseTarget(source);
    Result<Trace> trace = chosen ? compiler.trace(source, *chosen) : chosen.failure();
    return trace ? crashIn(*trace) : std::nullopt;
  }

private:
  Compiler compiler;
  Target target;
};

class LogExecutor : public Executor {
public:
  explicit LogExecutor(PastedKernel log) : log(std::move(log)) {}

  std::string_view name() const override { return "log"; }

  Result<Compilation> prepare(const Subject &subject) override {
    return Compilation{subject.source.options, targetOf({}, subject.source)};
  }

  Result<Verdict> execute(Reference &reference) override {
    const Case &source = reference.subject.source;
    return followPasses(reference, traceOf(source), source.kernelPath);
  }

  std::optional<Verdict> findCrash(const Case &source) override { return crashIn(traceOf(source)); }

private:
  /// The log does not say where the llir stage starts, but each backend starts it with these.
  static bool startsLowering(llvm::StringRef pass) {
    return pass.contains("allocate-") || pass.contains("scf-to-cf") ||
           pass.contains("async-wait-count") || pass.contains("lds-usage");
  }

  Trace traceOf(const Case &source) const {
    Trace trace{{{.text = llvm::StringRef(log.text).ltrim('\n').str()}}};
    for (const Dump &dump : log.dumps)
      trace.steps.push_back({dump.pass, dump.text,
                             trace.steps.back().isLowering || startsLowering(dump.pass),
                             dump.line});
    if (!log.failedPass.empty())
      trace.ending = diagnoseLog(log.failedPass, log.failureOutput, source.kernelPath);
    return trace;
  }

  PastedKernel log;
};

class FileExecutor : public Executor {
public:
  explicit FileExecutor(Case other) : other(std::move(other)) {}

  std::string_view name() const override { return "file"; }

  Result<Compilation> prepare(const Subject &subject) override {
    std::string target = other.target.empty() ? targetOf({}, subject.source) : other.target;
    // A kernel that is alone in its file may have another name.
    Result<Plan> lowered = planKernel(other.kernelText, other.kernelPath, "", target);
    if (!lowered && !subject.source.entry.empty())
      lowered = planKernel(other.kernelText, other.kernelPath, subject.source.entry, target);
    TILECHECK_TRY(lowered);
    plan = std::move(*lowered);
    return Compilation{subject.source.options, target};
  }

  Result<Verdict> execute(Reference &reference) override {
    Result<Verdict> verdict = examineVariant(reference, plan);
    if (verdict)
      verdict->message = concat("with ", other.kernelPath, ": ", verdict->message);
    return verdict;
  }

private:
  Case other;
  Plan plan;
};

} // namespace

std::unique_ptr<Executor> makePassesExecutor(CompilerSettings settings, Notes &notes) {
  return std::make_unique<PassesExecutor>(std::move(settings), notes);
}

std::unique_ptr<Executor> makeLogExecutor(PastedKernel log) {
  return std::make_unique<LogExecutor>(std::move(log));
}

std::unique_ptr<Executor> makeFileExecutor(Case other) {
  return std::make_unique<FileExecutor>(std::move(other));
}

} // namespace tilecheck
