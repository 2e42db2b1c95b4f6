// Finds the stage that has made generated code wrong: a pass, the lowering, LLVM or ptxas.
#include "oracle/check/Assemblers.h"
#include "oracle/check/LessOptimised.h"
#include "oracle/check/Passes.h"

namespace tilecheck {

void Checker::findBlame(Verdict &verdict, Reference &reference) {
  TILECHECK_ASSERT(verdict.isBug());
  Build &build = buildOf(reference);
  if (!verdict.grounds.passes || settings.passes != PassCoverage::Every) {
    Verdict followed = checkPasses(reference, build, PassCoverage::Every);
    followed.against = Against::Passes;
    verdict.grounds.passes = std::move(followed).share();
  }
  const Verdict &passes = *verdict.grounds.passes;
  if (passes.kind == Verdict::Kind::Mismatch) {
    verdict.blame = passes.blame;
    verdict.signature = passes.signature;
  }
  if (passes.kind != Verdict::Kind::Agree)
    return;
  verdict.blame.culprit = Blame::Culprit::BelowTtgir;
  if (!verdict.emulated) {
    Verdict emulated =
        build.emulation().judge(reference, {.limit = EmulatorSettings::Limit::Tight});
    if (emulated.isBug() || emulated.kind == Verdict::Kind::Agree)
      verdict.blame.culprit =
          emulated.isBug() ? Blame::Culprit::WrongInEmulator : Blame::Culprit::RightInEmulator;
    verdict.grounds.emulator = std::move(emulated).share();
  }
  if (!settings.triesOtherBuilds)
    return;
  const Verdict &emulated = verdict.emulated ? verdict : *verdict.grounds.emulator;
  if (!build.target.isCuda() && emulated.isBug())
    verdict.blame.llvm = tryLessOptimised(emulated, reference, build);
  if (build.target.isCuda() && !emulated.isBug() && !emulated.isSuspicious)
    tryOtherAssemblers(verdict, reference, *this);
}

} // namespace tilecheck
