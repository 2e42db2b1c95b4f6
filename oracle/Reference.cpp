#include "oracle/Reference.h"

#include "compiler/Target.h"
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
  unsigned capability = capabilityOf(compilation.target);
  return {.mayFuse = allowsFusion(compilation.options),
          .mayConvertFloat8Coarsely = capability && capability < hopper,
          .mayIgnoreAccumulationLimit = capability != hopper};
}

} // namespace

void downgrade(Verdict &verdict, const std::string &reason) {
  verdict.detail = concat(verdict.message, "\n", verdict.detail);
  verdict.message = concat("the result is not the expected one, but ", reason);
  verdict.kind = Verdict::Kind::Inconclusive;
  verdict.fields.erase("signature");
  markSuspicious(verdict);
}

void markSuspicious(Verdict &verdict) { verdict.fields["suspicious"] = true; }

bool isSuspicious(const Verdict &verdict) { return verdict.fields.get("suspicious") != nullptr; }

bool allowsFusion(const CompileOptions &options) {
  return isSet(options, "enable_fp_fusion", true);
}

unsigned threadsPerProgram(const CompileOptions &options, std::string_view target) {
  constexpr int64_t defaultWarps = 4;
  auto option = options.find("num_warps");
  int64_t warps =
      option == options.end() ? defaultWarps : option->second.getAsInteger().value_or(defaultWarps);
  return (target.starts_with("hip:gfx9") ? 64 : 32) * std::clamp<int64_t>(warps, 1, 64);
}

Result<Reference> Reference::find(const Subject &subject, Compilation compilation,
                                  const RunSettings &settings) {
  Reference reference(subject, std::move(compilation));
  reference.settings = {settings, freedomsOf(reference.compilation)};
  reference.settings.run.threadsPerProgram =
      threadsPerProgram(reference.compilation.options, reference.compilation.target);
  Result<LegalResults> legal = findLegalResults(subject.plan, subject.launch, reference.settings);
  TILECHECK_TRY(legal);
  reference.legal = std::move(*legal);
  return reference;
}

Result<Verdict> Reference::examine(std::span<const Buffer> buffers, Origin origin) {
  Comparison comparison = compare(legal.buffers, subject.launch.buffers, buffers);
  Verdict verdict = describe(comparison, subject);
  if (!comparison.wrong.empty() && legal.hasSampledOrders && !settings.isThorough) {
    settings.isThorough = true;
    Result<LegalResults> wider = findLegalResults(subject.plan, subject.launch, settings);
    TILECHECK_TRY(wider);
    legal = std::move(*wider);
    Comparison second = compare(legal.buffers, subject.launch.buffers, buffers);
    if (second.wrong.empty() && second.counts.undetermined > comparison.counts.undetermined)
      downgrade(verdict, "it depends on an order that is not fixed");
    else
      verdict = describe(second, subject);
  }
  if (verdict.kind == Verdict::Kind::Mismatch)
    withholdBlame(verdict, origin);
  if (legal.agreeingSchedules)
    verdict.detail += concat("the programs communicate; a buffer counts as determined if ",
                             legal.agreeingSchedules, " schedules gave it the same values\n");
  return verdict;
}

void Reference::withholdBlame(Verdict &verdict, Origin origin) const {
  bool isCompiled = origin == Origin::Machine;
  if (const std::optional<Warning> &excuse = isCompiled ? legal.caveat : legal.loophole)
    downgrade(verdict,
              concat("the kernel may be at fault: ", excuse->place, ": ", excuse->message));
  else if (isCompiled && verdict.kind == Verdict::Kind::Mismatch &&
           !compilation.target.starts_with("cuda") &&
           isSet(compilation.options, "allow_flush_denorm", false))
    downgrade(verdict, "allow_flush_denorm permits results that are not modelled");
}

} // namespace tilecheck
