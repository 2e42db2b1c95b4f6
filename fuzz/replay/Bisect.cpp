#include "fuzz/replay/Bisect.h"

namespace tilecheck::replay {

void compileIfNeeded(Verdict &verdict, const Expectation &known, const Case &source,
                     Checker &checker) {
  bool isOpen = (verdict.against == Against::Passes && known.mayFollowPasses()) ||
                (verdict.kind != Verdict::Kind::Agree && known.signature.isOfCompiler());
  if (verdict.isBug() || verdict.kind == Verdict::Kind::Error || !isOpen)
    return;
  Result<SharedKernel> binary =
      checker.compiler.buildOf(source, checker.targets.find(source).value_or(Target())).binary();
  if (binary) {
    verdict.checked.compiles = known.signature.isOfCompiler();
    return;
  }
  verdict = Verdict::of(binary.failure());
  verdict.against = Against::Passes;
}

Result<Commit> classify(const Verdict &verdict, const Expectation &known) {
  using enum Against;
  if (verdict.kind == Verdict::Kind::Agree && verdict.against != Log && verdict.against != File &&
      !known.canShowIn(verdict.against.value()))
    return badInput("--git-bisect",
                    concat("`", known.describe(), "` shows only ",
                           !known.canShowIn(Gpu)        ? "in the emulator"
                           : !known.canShowIn(Emulator) ? "on a GPU"
                                                        : "on a GPU or in the emulator"));
  return isMended(verdict) ? Commit::Good : known.isMetBy(verdict) ? Commit::Bad : Commit::Skip;
}

} // namespace tilecheck::replay
