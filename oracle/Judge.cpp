#include "oracle/Judge.h"

namespace tilecheck {
namespace {

Result<Verdict> compareWith(const Subject &subject, Executor &executor,
                            const JudgeSettings &settings) {
  Result<Compilation> compilation = executor.prepare(subject);
  TILECHECK_TRY(compilation);
  Result<Reference> reference = Reference::find(subject, std::move(*compilation), settings.run);
  if (!reference)
    return judgeUnrunnable(subject.source, reference.failure(), executor);
  if (settings.isStrict && !reference->legal.warnings.empty())
    return strictVerdict(reference->legal.warnings.front());

  Result<Verdict> result = executor.execute(*reference);
  Verdict verdict = result ? std::move(*result) : Verdict::of(result.failure());
  verdict.warnings.insert(verdict.warnings.begin(), reference->legal.warnings.begin(),
                          reference->legal.warnings.end());
  return verdict;
}

} // namespace

Verdict judgeUnrunnable(const Case &source, const Failure &failure, Executor &executor) {
  std::optional<Verdict> crash =
      failure.kind == Failure::Kind::Error ? std::nullopt : executor.findCrash(source);
  if (crash)
    crash->warnings.push_back({failure.place, "the kernel was not run: " + failure.message});
  Verdict verdict = crash ? std::move(*crash) : Verdict::of(failure);
  verdict.fields["against"] = jsonString(executor.name());
  return verdict;
}

Verdict judge(const Subject &subject, Executor &executor, const JudgeSettings &settings) {
  Result<Verdict> result = compareWith(subject, executor, settings);
  Verdict verdict = result ? std::move(*result) : Verdict::of(result.failure());
  verdict.fields["against"] = jsonString(executor.name());
  return verdict;
}

} // namespace tilecheck
