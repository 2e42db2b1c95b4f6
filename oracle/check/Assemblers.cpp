#include "oracle/check/Assemblers.h"

#include "oracle/check/GpuLaunch.h"
#include "oracle/verdict/Render.h"

namespace tilecheck {
namespace {

using Outcome = AssemblerTrial::Outcome;

/// One launch may be right by chance, so each binary gets several, unless they are slow.
void launchRepeatedly(AssemblerTrial &trial, const CompiledKernel &kernel, Reference &reference,
                      const GpuSettings &settings) {
  using Clock = std::chrono::steady_clock;
  constexpr unsigned mostLaunches = 10;
  constexpr Seconds mostTime{2};
  for (auto end = Clock::now() + mostTime; trial.launches < mostLaunches && Clock::now() < end;) {
    Result<GpuRun> run = launchInTurn(kernel, reference.subject, settings);
    Verdict verdict =
        run ? Verdict::of(reference.examine(run->buffers)) : Verdict::of(run.failure());
    if (!verdict.isBug() && !verdict.isClean()) {
      trial.problem = messageOf(verdict);
      return;
    }
    ++trial.launches;
    trial.wrongLaunches += verdict.isBug();
    if (verdict.isBug() && !trial.isTritons)
      return;
  }
}

} // namespace

void tryOtherAssemblers(Verdict &verdict, Reference &reference, Checker &checker) {
  TILECHECK_ASSERT(verdict.isBug() && verdict.blame.culprit != Blame::Culprit::WrongInEmulator);
  Build &build = checker.buildOf(reference);
  Result<SharedKernel> compiled = build.binary();
  if (!compiled)
    return;
  CompiledKernel kernel = **compiled;
  Result<std::vector<AssembledPtx>> assemblies =
      checker.compiler.worker().assemble(kernel, Seconds(checker.settings.compiler.compileSeconds));
  if (!assemblies) {
    checker.notes.addOnce("no other assembler was tried: " + assemblies.failure().message);
    return;
  }

  std::vector<AssemblerTrial> &trials = verdict.blame.assemblers;
  for (AssembledPtx &each : *assemblies) {
    AssemblerTrial trial{each.version, each.path, each.level, trials.empty(), each.problem};
    if (!trial.isTritons)
      kernel.binary = std::move(each.binary);
    if (trial.problem.empty())
      launchRepeatedly(trial, kernel, reference, checker.settings.gpu);
    trials.push_back(std::move(trial));
  }

  // A failure that comes and goes may be a race in the PTX, which any other code can hide. Where
  // the emulator has found none, it need only be too common for the others to be right by chance.
  const AssemblerTrial &own = trials.front();
  bool isSteady = verdict.blame.culprit == Blame::Culprit::RightInEmulator
                      ? 2 * own.wrongLaunches >= own.launches
                      : own.wrongLaunches == own.launches;
  if (own.outcome() != Outcome::Wrong || !isSteady ||
      !llvm::is_contained(llvm::map_range(trials, std::mem_fn(&AssemblerTrial::outcome)),
                          Outcome::Right))
    return;
  verdict.blame.passes = {assemblerName};
  verdict.signature = BugSignature(verdict.signature.kind(), verdict.blame.passes);
}

} // namespace tilecheck
