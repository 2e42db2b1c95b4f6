#include "oracle/check/Checker.h"

#include "case/LargePages.h"
#include "oracle/check/Executor.h"
#include "oracle/check/Passes.h"
#include "oracle/check/Strict.h"
#include "oracle/reference/FurtherLaunches.h"
#include "support/Progress.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

using Kind = Verdict::Kind;

/// Until the emulator has a verdict, that of both is the passes'.
Against firstOf(Against against) {
  return against == Against::PassesAndEmulator ? Against::Passes : against;
}

Verdict givenBy(Against against, Verdict verdict) {
  verdict.against = verdict.against.value_or(firstOf(against));
  return verdict;
}

} // namespace

Result<Compilation> Executor::prepare(const Subject &subject) {
  Target target = TILECHECK_GET(checker.targets.choose(subject.source, against));
  TILECHECK_TRY(checker.compiler.start());
  return Compilation{checker.compiler.optionsInEffect(subject.source, target), target.name()};
}

std::optional<Verdict> Executor::findCrash(const Case &source) {
  if (settings.isCodeGiven())
    return std::nullopt;
  Result<Target> target = checker.targets.choose(source, against);
  Result<SharedKernel> kernel =
      target ? checker.compiler.buildOf(source, *target).binary() : target.failure();
  if (kernel || kernel.failure().kind != Failure::Kind::Crash)
    return std::nullopt;
  return Verdict::of(kernel.failure());
}

Checker::Checker(CheckSettings given, Notes &notes)
    : settings(std::move(given)), notes(notes), compiler(settings.compiler, notes),
      targets(settings.compiler.target, notes) {}

Checker::~Checker() = default;

Executor &Checker::executorFor(Against against) {
  constexpr std::array makers{
#define TILECHECK_AGAINST(name, spelling, commands) make##name##Executor,
#include "oracle/verdict/Against.def"
  };
  std::unique_ptr<Executor> &executor = executors[against];
  if (!executor)
    executor = makers[static_cast<size_t>(against)](*this);
  return *executor;
}

Build &Checker::buildOf(const Reference &reference) {
  return compiler.buildOf(reference.subject.source,
                          targetNamed(reference.compilation.target).value());
}

Verdict Checker::check(const Subject &subject, Against against) {
  SparePages forFurtherRuns;
  Result<Compilation> compilation = prepare(subject, against);
  if (!compilation)
    return givenBy(against, Verdict::of(compilation.failure()));
  Result<Reference> reference = Reference::find(subject, std::move(*compilation), settings.run);
  if (!reference)
    return checkUnrunnable(subject.source, reference.failure(), against);
  if (settings.isStrict && !reference->legal.warnings.empty())
    return givenBy(against, Verdict::of(reference->legal.warnings.front().asFailure()));
  Verdict verdict = judge(*reference, against);
  if (verdict.kind == Kind::Agree)
    noteStages(verdict.checked, *reference);
  verdict.warnings.insert(verdict.warnings.begin(), reference->legal.warnings.begin(),
                          reference->legal.warnings.end());
  if (settings.isStrict)
    refuseWarnings(verdict);
  return verdict;
}

Verdict Checker::judge(Reference &reference, Against against) {
  if (executorFor(against).canLaunchAgain())
    return examineSharply(reference, [&](Reference &each) { return examine(each, against); });
  Verdict verdict = examine(reference, against);
  requireChecked(verdict);
  return verdict;
}

/// Generated code speaks for all the stages that made it. The passes have noted their own.
void Checker::noteStages(CheckedStages &checked, const Reference &reference) {
  checked.isCuda = targetNamed(reference.compilation.target).value_or(Target()).isCuda();
  if (!checked.hasRunCode())
    return;
  checked.first = settings.isCodeGiven() ? Stage::Assembly : buildOf(reference).firstStage();
  checked.end = checked.code == CheckedStages::Code::Launched ? Stage::End : Stage::Binary;
}

Verdict Checker::checkUnrunnable(const Case &source, const Failure &failure, Against against) {
  std::optional<Verdict> crash = failure.kind == Failure::Kind::Error
                                     ? std::nullopt
                                     : executorFor(firstOf(against)).findCrash(source);
  if (!crash)
    return givenBy(against, Verdict::of(failure));
  crash->warnings.push_back(
      {failure.place, "the kernel was not run: " + failure.message, failure.related});
  return givenBy(against, std::move(*crash));
}

Result<Compilation> Checker::prepare(const Subject &subject, Against against) {
  return executorFor(against).prepare(subject);
}

Verdict Checker::execute(Reference &reference, Against against) {
  ProgressStep step(concat("against ", nameOf(against)));
  return givenBy(against, Verdict::of(executorFor(against).execute(reference)));
}

Verdict Checker::examine(Reference &reference, Against against) {
  Verdict verdict = execute(reference, against);
  if (verdict.isBug() && verdict.checked.hasRunCode() && !settings.isCodeGiven())
    findBlame(verdict, reference);
  return verdict;
}

} // namespace tilecheck
