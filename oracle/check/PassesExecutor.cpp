// The executors that interpret other IR: that of real Triton's passes, of a dump log, or of a file.
#include "compiler/triton/Diagnosis.h"
#include "interp/lower/Lower.h"
#include "ir/paste/Origin.h"
#include "oracle/check/Executor.h"
#include "oracle/check/Passes.h"
#include "oracle/reference/Variant.h"

namespace tilecheck {
namespace {

std::optional<Verdict> crashIn(const Trace &trace) {
  Verdict ending = verdictOnEnding(trace);
  return ending.isBug() ? std::optional(std::move(ending)) : std::nullopt;
}

class PassesExecutor : public Executor {
public:
  using Executor::Executor;

  Result<Verdict> execute(Reference &reference) override {
    return checkPasses(reference, checker.buildOf(reference),
                       reference.subject.isFurther ? PassCoverage::Last : settings.passes);
  }

  std::optional<Verdict> findCrash(const Case &source) override {
    const Result<Trace> &trace =
        checker.compiler.buildOf(source, *checker.targets.choose(source, against)).trace();
    return trace ? crashIn(*trace) : std::nullopt;
  }
};

class LogExecutor : public Executor {
public:
  using Executor::Executor;

  Result<Compilation> prepare(const Subject &subject) override {
    return Compilation{subject.source.options,
                       targetOf({.target = settings.compiler.target}, subject.source)};
  }

  Result<Verdict> execute(Reference &reference) override {
    const Case &source = reference.subject.source;
    return followPasses(reference, traceOf(source), source.kernelPath);
  }

  std::optional<Verdict> findCrash(const Case &source) override { return crashIn(traceOf(source)); }

private:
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

  const PastedKernel &log = settings.log.value();
};

class FileExecutor : public Executor {
public:
  using Executor::Executor;

  Result<Compilation> prepare(const Subject &subject) override {
    std::string asked = targetOf({.target = settings.compiler.target}, other);
    std::string target = targetOf({.target = asked}, subject.source);
    // A kernel that is alone in its file may have another name.
    KernelSource kernel{.text = other.kernelText, .path = other.kernelPath, .target = target};
    Result<Plan> lowered = planKernel(kernel);
    kernel.entry = subject.source.entry;
    if (!lowered && !kernel.entry.empty())
      lowered = planKernel(kernel);
    TILECHECK_TRY(lowered);
    plan = std::move(*lowered);
    return Compilation{subject.source.options, target};
  }

  Result<Verdict> execute(Reference &reference) override {
    Result<Verdict> verdict = examineVariant(reference, plan);
    if (verdict)
      verdict->source.kernel = other.kernelPath;
    return verdict;
  }

  std::optional<Verdict> findCrash(const Case &) override { return std::nullopt; }

private:
  const Case &other = settings.otherKernel.value();
  Plan plan;
};

} // namespace

TILECHECK_EXECUTOR(Passes)
TILECHECK_EXECUTOR(Log)
TILECHECK_EXECUTOR(File)

} // namespace tilecheck
