#include "oracle/check/Compiler.h"

#include "ir/paste/Origin.h"
#include "oracle/check/Readiness.h"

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
  std::string key = concat(source.isGluon() ? "ttgir" : request->firstStage, "/", pass->name, "/1");
  request->passes = {ir, key, {key}};
  Result<Trace> trace = compiler.worker().trace(*request);
  if (!trace || trace->ending || trace->ending.failure().kind != Failure::Kind::Crash ||
      trace->ending.failure().pass != pass->name || trace->steps.empty() ||
      !pass->isSpelled(trace->steps.back().spelling))
    return std::nullopt;
  return std::move(*trace);
}

} // namespace

Status Compiler::start() {
  if (running)
    return {};
  running.emplace(TILECHECK_GET(Worker::start(findPython(settings.python))));
  return {};
}

Release Compiler::release() const {
  Result<Release> installed = parseRelease(version(), "");
  return installed ? std::min(*installed, newestRelease) : newestRelease;
}

CompileOptions Compiler::optionsInEffect(const Case &source, const Target &target) {
  if (!start())
    return source.options;
  Result<CompileOptions> all = worker().resolveOptions(target, source.options);
  return all ? statedOptions(source.options, *all) : source.options;
}

Build &Compiler::buildOf(const Case &source, const Target &target) {
  return last && last->isOf(source, target) ? *last : last.emplace(*this, source, target);
}

Status Compiler::translate(CompileRequest &request, const Case &source, PrintSettings printing) {
  printing.release = release();
  printing.target = request.target.name();
  request.text = TILECHECK_GET(printModule(source.kernelText, source.kernelPath, printing));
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
  Result<Reading> reading = worker().read(request);
  TILECHECK_TRY(reading);
  std::string note;
  if (*reading == Reading::OtherSyntax || needsPrinting(request.text, target.name(), release())) {
    TILECHECK_TRY(translate(request, source, {}));
    note = concat("rewrote the IR in the syntax of Triton ", version());
    reading = worker().read(request);
    TILECHECK_TRY(reading);
  }
  // Without its layouts it would be a kernel of Triton's, and take other passes.
  if (*reading == Reading::OtherLayouts && source.isGluon()) {
    std::optional<std::string> moved = retargeted(request.text, target);
    if (!moved)
      return inconclusive(source.kernelPath,
                          concat("the layouts or the ops of this Gluon kernel are not for ",
                                 target.name(), "; run its script with --target ", target.name()));
    request.text = std::move(*moved);
    note = concat("set the target of the Gluon kernel to ", target.name());
  } else if (*reading == Reading::OtherLayouts) {
    note = concat("dropped the layouts, which are not for ", target.name());
    if (Status dropped = translate(request, source, {.dropsLayouts = true}); !dropped)
      return dropped.failure().within(
          concat("the layouts are not for ", target.name(), ", and cannot be dropped: "));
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
    notes.addOnce(note);
  return request;
}

Result<CompiledKernel> Compiler::compile(const Case &source, const Target &target, Seconds limit,
                                         Optimisation optimisation) {
  CompileRequest request = TILECHECK_GET(requestFor(source, target));
  if (std::optional<Trace> crash = crashOfLonePass(*this, source, target, PassChoice::IR::None))
    return crash->ending.failure();
  request.timeLimit = limit;
  request.optimisation = optimisation;
  if (request.text != source.kernelText)
    request.citedPath = "<rewritten IR>";
  CompiledKernel kernel = TILECHECK_GET(worker().compile(request));
  kernel.sourceHash = hashOf(source.kernelText);
  return kernel;
}

Result<Trace> Compiler::trace(const Case &source, const Target &target, Seconds limit) {
  auto run = [&](CompileRequest request) {
    request.passes.ir = settings.ir;
    request.timeLimit = limit;
    return worker().trace(request);
  };
  TILECHECK_TRY(start());
  if (std::optional<Trace> crash = crashOfLonePass(*this, source, target, settings.ir))
    return std::move(*crash);
  // Most kernels need no change, and a trace with steps shows that Triton has read this one.
  if (!needsPrinting(source.kernelText, target.name(), release()) &&
      (!source.firstStage.empty() || readinessOf(source.kernelText, target).unfinished.empty()))
    if (Result<Trace> first = run(plainRequest(source, target)); !first || !first->steps.empty())
      return first;
  CompileRequest request = TILECHECK_GET(requestFor(source, target));
  return run(std::move(request));
}

} // namespace tilecheck
