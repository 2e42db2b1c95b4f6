#include "oracle/check/Build.h"

#include "oracle/check/Compiler.h"
#include "oracle/check/Readiness.h"

namespace tilecheck {

Build::Build(Compiler &compiler, const Case &source, Target target)
    : target(std::move(target)), timeLimit(compiler.settings.compileSeconds), compiler(compiler),
      source(source.withoutBuffers()) {}

bool Build::isOf(const Case &other, const Target &otherTarget) const {
  auto inputOf = [](const Case &each) {
    return std::tie(each.kernelPath, each.kernelText, each.entry, each.firstStage, each.options);
  };
  return target == otherTarget && inputOf(source) == inputOf(other);
}

const Result<Trace> &Build::trace() {
  if (!traced)
    traced = compiler.trace(source, target, timeLimit);
  return traced;
}

Result<SharedKernel> Build::binary() {
  if (compiled)
    return compiled;
  Result<SharedKernel> kernel = binaryWith(Optimisation::Full);
  if (kernel)
    return compiled = *kernel;
  // A whole pipeline names the guilty pass by its class, or not at all. Only a trace names it as
  // every other command does.
  const Failure &failure = kernel.failure();
  if (failure.kind != Failure::Kind::Crash || !trace() || traced->ending)
    return failure;
  Failure named = traced->ending.failure();
  named.detail = failure.detail;
  named.frames = failure.frames;
  return named.kind == Failure::Kind::Crash && !named.pass.empty() ? named : failure;
}

Result<SharedKernel> Build::binaryWith(Optimisation optimisation) {
  CompiledKernel kernel = TILECHECK_GET(compiler.compile(source, target, timeLimit, optimisation));
  return std::make_shared<const CompiledKernel>(std::move(kernel));
}

Stage Build::firstStage() {
  if (source.firstStage.empty() && !readinessOf(source.kernelText, target).hasLayouts)
    return Stage::Ttir;
  Result<CompileRequest> request = compiler.requestFor(source, target);
  if (!request || request->firstStage == "llir")
    return Stage::Llir;
  if (request->firstStage.empty())
    return readinessOf(request->text, target).hasLayouts ? Stage::Llir : Stage::Ttir;
  if (request->firstStage == gluonStage)
    return readinessOf(request->text, target).hasLayouts ? Stage::Ttgir : Stage::Ttir;
  return request->firstStage == "ttir" ? Stage::Ttir : Stage::Ttgir;
}

const Emulation &Build::emulation() {
  TILECHECK_ASSERT(compiled);
  return decoded ? *decoded : decoded.emplace(compiled);
}

} // namespace tilecheck
