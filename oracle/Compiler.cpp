#include "oracle/Compiler.h"

#include "compiler/Gpu.h"
#include "ir/Print.h"
#include "ir/paste/Origin.h"
#include "oracle/Readiness.h"
#include "oracle/Wording.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

/// The earlier passes of its stage may hide the crash of a reproducer's lone pass, or fail on IR
/// that they have seen already. So that pass is tried by itself first.
std::optional<Trace> crashOfLonePass(Compiler &compiler, const Case &source, const Target &target,
                                     PassChoice::IR ir) {
  std::optional<LonePass> pass = lonePassOf(source.kernelText);
  if (!pass)
    return std::nullopt;
  Result<CompileRequest> request = compiler.requestFor(source, target);
  if (!request || request->firstStage.empty())
    return std::nullopt;
  std::string key = concat(request->firstStage, "/", pass->name, "/1");
  request->passes = {ir, key, {key}};
  Result<Trace> trace = compiler.direct().trace(*request);
  if (!trace || trace->ending || trace->ending.failure().kind != Failure::Kind::Crash ||
      trace->ending.failure().pass != pass->name || trace->steps.empty() ||
      !pass->isSpelled(trace->steps.back().spelling))
    return std::nullopt;
  return std::move(*trace);
}

} // namespace

Status Compiler::start() {
  if (worker)
    return {};
  Result<Worker> started = Worker::start(findPython(settings.python));
  TILECHECK_TRY(started);
  worker.emplace(std::move(*started));
  return {};
}

Release Compiler::release() const {
  Result<Release> installed = parseRelease(version(), "");
  return installed ? std::min(*installed, newestRelease) : newestRelease;
}

Result<std::optional<Target>> Compiler::findTarget(const Case &source) const {
  if (std::string name = targetOf({.target = settings.target}, source); !name.empty()) {
    Result<Target> target = parseTarget(name);
    TILECHECK_TRY(target);
    return std::optional(*target);
  }
  Result<Device> device = findDevice();
  return device ? std::optional(device->target) : std::nullopt;
}

Result<Target> Compiler::chooseTarget(const Case &source) {
  Result<std::optional<Target>> found = findTarget(source);
  TILECHECK_TRY(found);
  Target target = found->value_or(Target{Target::Backend::Cuda, "90"});
  if (!*found)
    addOnce(notes, concat("compiling for ", target.name(), "; --target chooses another"));
  return target;
}

Status Compiler::translate(CompileRequest &request, const Case &source, bool dropsLayouts) {
  Result<std::string> text = printModule(source.kernelText, source.kernelPath,
                                         {release(), dropsLayouts, request.target.name()});
  TILECHECK_TRY(text);
  request.text = std::move(*text);
  return {};
}

CompileRequest Compiler::plainRequest(const Case &source, const Target &target) const {
  return {source.kernelPath, source.kernelText,
          source.entry,      target,
          source.options,    Seconds(settings.compileSeconds),
          source.firstStage};
}

Result<CompileRequest> Compiler::requestFor(const Case &source, const Target &target) {
  TILECHECK_TRY(start());
  CompileRequest request = plainRequest(source, target);
  Result<Reading> reading = worker.value().read(request);
  TILECHECK_TRY(reading);
  std::string note;
  if (*reading == Reading::OtherSyntax || needsPrinting(request.text, target.name(), release())) {
    TILECHECK_TRY(translate(request, source, false));
    note = concat("rewrote the IR in the syntax of Triton ", version());
    reading = worker.value().read(request);
    TILECHECK_TRY(reading);
  }
  if (*reading == Reading::OtherLayouts) {
    note = concat("dropped the layouts, which are not for ", target.name());
    if (Status dropped = translate(request, source, true); !dropped) {
      Failure failure = dropped.failure();
      failure.message = concat("the layouts are not for ", target.name(),
                               ", and cannot be dropped: ", failure.message);
      return failure;
    }
    request.firstStage.clear();
  }
  if (Readiness readiness = readinessOf(request.text, target);
      request.firstStage.empty() && !readiness.unfinished.empty()) {
    if (readiness.isAdvanced)
      return inconclusive(source.kernelPath,
                          concat("this TTGIR is from the middle of the ttgir stage: it is past its "
                                 "start, but still has ",
                                 readiness.unfinished,
                                 "; give earlier or later IR, or choose with --first-stage"));
    request.firstStage = "ttgir";
    note +=
        concat(note.empty() ? "" : "; ",
               "compiling from the ttgir stage on, since the IR still has ", readiness.unfinished);
  }
  if (!note.empty())
    addOnce(notes, note);
  return request;
}

Result<CompiledKernel> Compiler::compile(const Case &source, const Target &target) {
  Result<CompileRequest> request = requestFor(source, target);
  TILECHECK_TRY(request);
  if (std::optional<Trace> crash = crashOfLonePass(*this, source, target, PassChoice::IR::None))
    return crash->ending.failure();
  Result<CompiledKernel> kernel = worker.value().compile(*request);
  if (kernel)
    kernel->sourceHash = hashOf(source.kernelText);
  // Where the IR has no locations, the PTX counts the lines of the text that Triton was given.
  if (kernel && request->text != source.kernelText)
    kernel->ptx = replaced(kernel->ptx, concat('"', source.kernelPath, '"'), "\"<rewritten IR>\"");
  if (kernel || kernel.failure().kind != Failure::Kind::Crash)
    return kernel;
  // A whole pipeline names the guilty pass by its class, or not at all. Only a trace names it as
  // every other command does.
  request->passes = {PassChoice::IR::None};
  Result<Trace> trace = worker.value().trace(*request);
  if (!trace || trace->ending || trace->ending.failure().kind != Failure::Kind::Crash ||
      trace->ending.failure().pass.empty())
    return kernel;
  Failure named = trace->ending.failure();
  named.detail = kernel.failure().detail;
  return named;
}

std::optional<Verdict> Compiler::findCrash(const Case &source, const Target &target) {
  Result<CompiledKernel> kernel = compile(source, target);
  if (kernel || kernel.failure().kind != Failure::Kind::Crash)
    return std::nullopt;
  return Verdict::of(kernel.failure());
}

Result<Trace> Compiler::trace(const Case &source, const Target &target, const PassChoice &passes,
                              std::optional<Seconds> limit) {
  auto run = [&](CompileRequest request) {
    request.passes = passes;
    request.timeLimit = limit.value_or(request.timeLimit);
    return worker.value().trace(request);
  };
  TILECHECK_TRY(start());
  if (passes.only.empty())
    if (std::optional<Trace> crash = crashOfLonePass(*this, source, target, passes.ir))
      return std::move(*crash);
  // Most kernels need no change, and a trace with steps shows that Triton has read this one.
  if (!needsPrinting(source.kernelText, target.name(), release()) &&
      (!source.firstStage.empty() || readinessOf(source.kernelText, target).unfinished.empty()))
    if (Result<Trace> first = run(plainRequest(source, target)); !first || !first->steps.empty())
      return first;
  Result<CompileRequest> request = requestFor(source, target);
  TILECHECK_TRY(request);
  return run(std::move(*request));
}

template <typename T>
Result<std::shared_ptr<const T>> Compiler::Kept<T>::get(const Case &source, const Target &target,
                                                        auto make) {
  auto wanted = std::tie(source.kernelPath, source.kernelText, source.entry, source.firstStage,
                         source.options, target);
  if (!value || input != wanted) {
    Result<T> fresh = make();
    TILECHECK_TRY(fresh);
    value = std::make_shared<const T>(std::move(*fresh));
    input = wanted;
  }
  return value;
}

Result<std::shared_ptr<const CompiledKernel>> Compiler::compileOnce(const Case &source,
                                                                    const Target &target) {
  return lastKernel.get(source, target, [&] { return compile(source, target); });
}

Result<std::shared_ptr<const Trace>> Compiler::traceOnce(const Case &source, const Target &target) {
  return lastTrace.get(source, target, [&] { return trace(source, target); });
}

} // namespace tilecheck
