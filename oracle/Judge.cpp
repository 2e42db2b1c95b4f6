#include "oracle/Judge.h"

#include "compiler/Target.h"
#include "interp/LegalResults.h"
#include "oracle/Wording.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

bool isSet(const CompileOptions &options, const std::string &name, bool byDefault) {
  auto option = options.find(name);
  if (option == options.end())
    return byDefault;
  const json::Value &value = option->second;
  return value.getAsBoolean().value_or(value.getAsInteger() != 0);
}

Freedoms freedomsOf(const Compilation &compilation) {
  constexpr unsigned hopper = 90;
  unsigned capability = 0;
  if (Result<Target> target = parseTarget(compilation.target);
      target && target->backend == Target::Backend::Cuda)
    llvm::StringRef(target->arch).consumeInteger(10, capability);
  return {.mayFuse = isSet(compilation.options, "enable_fp_fusion", true),
          .mayConvertFloat8Coarsely = capability && capability < hopper,
          .mayIgnoreAccumulationLimit = capability != hopper};
}

void downgrade(Verdict &verdict, const std::string &reason) {
  verdict.detail = concat(verdict.message, "\n", verdict.detail);
  verdict.message = concat("the result is not the expected one, but ", reason);
  verdict.kind = Verdict::Kind::Inconclusive;
}

/// The compiler is blamed only where nothing else can explain the result.
void withholdBlame(Verdict &verdict, const LegalResults &legal, const Compilation &compilation) {
  if (legal.caveat)
    downgrade(verdict, concat("the kernel may be at fault: ", legal.caveat->place, ": ",
                              legal.caveat->message));
  else if (verdict.kind == Verdict::Kind::Mismatch && !compilation.target.starts_with("cuda") &&
           isSet(compilation.options, "allow_flush_denorm", false))
    downgrade(verdict, "allow_flush_denorm permits results that are not modelled");
}

void noteOrigin(Verdict &verdict, const Recording &origin) {
  std::string text;
  json::Object fields;
  for (const auto &[key, value] :
       {std::pair("device", origin.device), std::pair("target", origin.target),
        std::pair("triton", origin.triton)}) {
    if (value.empty())
      continue;
    fields[key] = jsonString(value);
    text += concat(text.empty() ? "" : ", ", key, " ", value);
  }
  verdict.fields["origin"] = std::move(fields);
  if (!text.empty())
    verdict.detail += concat("results from ", text, "\n");
}

Result<Verdict> compareWith(const Subject &subject, Executor &executor,
                            const JudgeSettings &settings) {
  Result<Compilation> compilation = executor.prepare(subject);
  TILECHECK_TRY(compilation);
  BoundSettings bounds{settings.run, freedomsOf(*compilation)};
  bounds.run.threadsPerProgram = threadsPerProgram(compilation->options);
  Result<LegalResults> legal = findLegalResults(subject.plan, subject.launch, bounds);
  TILECHECK_TRY(legal);
  if (settings.isStrict && !legal->warnings.empty())
    return strictVerdict(legal->warnings.front());

  Result<Execution> execution = executor.execute(subject);
  if (!execution) {
    Verdict verdict = Verdict::of(execution.failure());
    if (verdict.kind == Verdict::Kind::Crash && executor.hasLaunched())
      withholdBlame(verdict, *legal, *compilation);
    verdict.warnings = legal->warnings;
    return verdict;
  }

  Comparison comparison = compare(legal->buffers, subject.launch.buffers, execution->buffers);
  Verdict verdict = describe(comparison, subject);
  if (!comparison.wrong.empty() && legal->hasSampledOrders) {
    bounds.isThorough = true;
    legal = findLegalResults(subject.plan, subject.launch, bounds);
    TILECHECK_TRY(legal);
    Comparison second = compare(legal->buffers, subject.launch.buffers, execution->buffers);
    if (second.wrong.empty() && second.counts.undetermined > comparison.counts.undetermined)
      downgrade(verdict, "it depends on an order that is not fixed");
    else
      verdict = describe(second, subject);
  }
  if (verdict.kind == Verdict::Kind::Mismatch)
    withholdBlame(verdict, *legal, *compilation);
  if (legal->agreeingSchedules)
    verdict.detail += concat("the programs communicate; a buffer counts as determined if ",
                             legal->agreeingSchedules, " schedules gave it the same values\n");
  noteOrigin(verdict, execution->origin);
  verdict.warnings = legal->warnings;
  return verdict;
}

} // namespace

unsigned threadsPerProgram(const CompileOptions &options) {
  constexpr int64_t defaultWarps = 4;
  auto option = options.find("num_warps");
  int64_t warps =
      option == options.end() ? defaultWarps : option->second.getAsInteger().value_or(defaultWarps);
  return 32 * std::clamp<int64_t>(warps, 1, 64);
}

Verdict judge(const Subject &subject, Executor &executor, const JudgeSettings &settings) {
  Result<Verdict> result = compareWith(subject, executor, settings);
  Verdict verdict = result ? std::move(*result) : Verdict::of(result.failure());
  verdict.fields["against"] = jsonString(executor.name());
  return verdict;
}

} // namespace tilecheck
