#include "oracle/reference/Reference.h"

#include "oracle/reference/Comparison.h"
#include "oracle/reference/Excuses.h"
#include "support/Progress.h"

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
  std::optional<Target> target = targetNamed(compilation.target);
  auto has = [&](TargetInfo::Feature feature) { return target && target->info().has(feature); };
  return {.mayFuse = allowsFusion(compilation.options),
          .maySumInOneChain = !target,
          .mayConvertFloat8Coarsely = has(TargetInfo::CoarseF8Conversion),
          .dots = target ? target->info().dots : DotHardware::Unknown};
}

IllegalElement describe(const WrongElement &wrong, const Buffer &buffer, const Subject &subject) {
  const StoredValue &value = wrong.expected;
  IllegalElement element{.index = value.offset / byteWidth(buffer.type),
                         .type = value.type,
                         .actual = valueText(wrong.actualBits, value.type, buffer.isUnsigned)};
  if (value.type != std::max(buffer.type, Scalar::I8))
    element.byteOffset = value.offset;
  if (const auto *range = std::get_if<IntRange>(&value.legal)) {
    element.legal = {valueText(range->lo, value.type, buffer.isUnsigned),
                     valueText(range->hi, value.type, buffer.isUnsigned)};
    element.hasOtherBits = !range->isPoint() && wrong.distance == 0;
  } else {
    const auto &interval = std::get<Interval>(value.legal);
    if (interval.hasNumbers())
      element.legal = {floatText(interval.lo, value.type), floatText(interval.hi, value.type)};
    element.mayBeNaN = interval.mayBeNaN;
  }
  if (wrong.isStored) {
    const Site &site = subject.plan.sites[value.site];
    element.store = {site.op, site.place(), programName(value.program, subject.launch.grid)};
  }
  return element;
}

/// Agree or mismatch.
Verdict verdictOn(const Comparison &comparison, const Reference &reference) {
  const Subject &subject = reference.subject;
  Elements elements{.counts = comparison.counts,
                    .medianUlps = static_cast<uint64_t>(comparison.medianWidth),
                    .maxUlps = static_cast<uint64_t>(comparison.largestWidth),
                    .scratch = {subject.source.scratch.begin(), subject.source.scratch.end()},
                    .showsWork = comparison.showsWork};
  for (const auto &[index, offsets, taints] : comparison.undetermined)
    if (const std::string &name = subject.launch.buffers[index].name;
        !subject.source.scratch.contains(name))
      elements.unchecked.push_back(
          {name, index, offsets.size(),
           std::max(offsets.size(), reference.legal.buffers[index].stored.size()),
           std::string(taint::describe(taints)), offsets});
  for (const WrongBuffer &wrong : comparison.wrong) {
    const Buffer &buffer = subject.launch.buffers[wrong.buffer];
    elements.mismatches.push_back({buffer.name, wrong.count, buffer.elementCount(),
                                   describe(wrong.first, buffer, subject),
                                   describe(wrong.worst, buffer, subject)});
  }
  Verdict verdict{.elements = std::move(elements)};
  if (!comparison.wrong.empty()) {
    verdict.kind = Verdict::Kind::Mismatch;
    verdict.signature = BugSignature(BugSignature::Kind::WrongResult);
  }
  return verdict;
}

} // namespace

bool allowsFusion(const CompileOptions &options) {
  return isSet(options, "enable_fp_fusion", /*byDefault=*/true);
}

bool allowsFlushing(const Compilation &compilation) {
  return !compilation.target.starts_with("cuda") &&
         isSet(compilation.options, "allow_flush_denorm", /*byDefault=*/false);
}

unsigned threadsPerProgram(const Compilation &compilation) {
  const auto &[options, target] = compilation;
  constexpr int64_t defaultWarps = 4;
  auto option = options.find("num_warps");
  int64_t warps =
      option == options.end() ? defaultWarps : option->second.getAsInteger().value_or(defaultWarps);
  return targetNamed(target).value_or(Target()).info().warpSize * std::clamp<int64_t>(warps, 1, 64);
}

Reference::Reference(const Subject &subject, Compilation given, const RunSettings &run)
    : subject(subject), compilation(std::move(given)), settings{run, freedomsOf(compilation)} {
  settings.run.threadsPerProgram = threadsPerProgram(compilation);
  // Sharp inputs are no fair sample: their errors are meant to add up.
  settings.estimates = !subject.isFurther;
}

Result<Reference> Reference::find(const Subject &subject, Compilation compilation,
                                  const RunSettings &settings) {
  ProgressStep step("finding the legal results");
  Reference reference(subject, std::move(compilation), settings);
  TILECHECK_TRY(reference.findLegal());
  return reference;
}

std::optional<Reference> Reference::findLazily(const Subject &subject, Compilation compilation,
                                               const RunSettings &settings) {
  Reference reference(subject, std::move(compilation), settings);
  std::optional<LegalResults> found = findWitness(subject.plan, subject.launch, reference.settings);
  if (!found)
    return std::nullopt;
  reference.legal = std::move(*found);
  reference.isLazy = true;
  return reference;
}

Status Reference::requireRanges() {
  if (isLazy && lateSearch) {
    ProgressStep step("finding the legal results");
    legal.witness.clear();
    lateSearch = findLegal();
    isLazy = !lateSearch;
  }
  return lateSearch;
}

bool Reference::mayStoreTo(size_t buffer) const {
  if (!isLazy)
    return !legal.buffers[buffer].stored.empty() || legal.buffers[buffer].taints;
  return !lateSearch ||
         legal.witness[buffer].bytes.data() != subject.launch.buffers[buffer].bytes.data();
}

Status Reference::findLegal() {
  legal = TILECHECK_GET(findLegalResults(subject.plan, subject.launch, settings));
  freeScratch(legal);
  plainAgreement.reset();
  return {};
}

Comparison Reference::compareWithLegal(std::span<const Buffer> buffers) {
  const std::vector<Buffer> &before = subject.launch.buffers;
  if (plainAgreement && liesPlainlyIn(legal.buffers, before, buffers))
    return *plainAgreement;
  Comparison comparison = compare(legal.buffers, before, buffers);
  if (comparison.isPlain)
    plainAgreement = comparison;
  return comparison;
}

void Reference::freeScratch(LegalResults &results) const {
  for (std::vector<LegalBuffer> *all : {&results.buffers, &results.possible})
    for (auto [buffer, values] : llvm::zip(subject.launch.buffers, *all))
      if (subject.source.scratch.contains(buffer.name))
        values = {.taints = taint::open};
}

Result<Verdict> Reference::examine(std::span<const Buffer> buffers, Origin origin) {
  TILECHECK_ASSERT(buffers.size() == subject.launch.buffers.size());
  auto isSame = [](const Bytes &a, const Bytes &b) { return a.data() == b.data() || a == b; };
  if (isLazy && std::ranges::equal(buffers, legal.witness, isSame, &Buffer::bytes, &Buffer::bytes))
    return Verdict{.elements = Elements()};
  TILECHECK_TRY(requireRanges());
  Comparison comparison = compareWithLegal(buffers);
  Verdict verdict = verdictOn(comparison, *this);
  // Other IR has no layouts to keep to, and may spell a sum as a loop.
  bool freesSums = origin == Origin::Interpreter && legal.hasLimitedSums;
  if (!comparison.wrong.empty() &&
      (freesSums || (legal.hasSampledOrders && !settings.isThorough))) {
    settings.isThorough = true;
    settings.freedoms.maySumInOneChain |= freesSums;
    TILECHECK_TRY(findLegal());
    Comparison second = compare(legal.buffers, subject.launch.buffers, buffers);
    if (second.wrong.empty() && second.counts.undetermined > comparison.counts.undetermined)
      verdict.withholdBlame({Excuse::Kind::UnfixedOrder});
    else
      verdict = verdictOn(second, *this);
  }
  if (verdict.kind == Verdict::Kind::Mismatch && !legal.possible.empty() &&
      compare(legal.possible, subject.launch.buffers, buffers).wrong.empty())
    verdict.withholdBlame({Excuse::Kind::UnfixedOrder});
  if (std::optional<LimitedExcuse> found =
          verdict.kind == Verdict::Kind::Mismatch ? findExcuse(*this, origin) : std::nullopt) {
    const LegalResults &spared = found->reach.legal;
    Comparison rest = compare(spared.possible.empty() ? spared.buffers : spared.possible,
                              subject.launch.buffers, buffers);
    if (rest.wrong.empty())
      verdict.withholdBlame(found->excuse);
    else
      verdict.elements->mismatches = std::move(verdictOn(rest, *this).elements->mismatches);
  }
  verdict.elements->agreeingSchedules = legal.agreeingSchedules;
  verdict.elements->perturbedRuns = legal.perturbedRuns;
  return verdict;
}

void Reference::withholdBlame(Verdict &verdict, Origin origin) {
  if (Status found = requireRanges(); !found) {
    verdict = Verdict::of(found.failure());
    return;
  }
  BugSignature fault = verdict.failure && verdict.failure->signature ? verdict.failure->signature
                                                                     : verdict.signature;
  if (std::optional<Excuse> excuse = findExcuseForFault(*this, origin, fault.kind()))
    verdict.withholdBlame(*excuse);
}

} // namespace tilecheck
