#include "oracle/reference/FurtherLaunches.h"

#include "interp/plan/Opcode.h"
#include "oracle/reference/SharpInputs.h"
#include "support/Progress.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck {
namespace {

using Kind = Verdict::Kind;

/// A large launch gets only so many further ones, or as many as these steps allow.
constexpr size_t leastLaunches = 4;
constexpr uint64_t stepsForLaunches = 5'000'000;
/// A run that keeps a history of each element costs about so many plain ones.
constexpr uint64_t historyFactor = 4;

/// A long sum can be exact because it is rounded to a narrow type, which hides a few terms.
bool addsManyFloats(const Plan &plan) {
  using enum Opcode;
  bool hasLoop = false, rounds = false;
  for (auto [index, each] : llvm::enumerate(plan.code)) {
    if (llvm::is_contained({Reduce, Scan, Dot, DotScaled, AtomicRMW}, each.opcode) &&
        llvm::any_of(each.results,
                     [&](Register one) { return isFloat(plan.registers[one].element); }))
      return true;
    hasLoop |= each.opcode == Jump && each.get<Destination>().label <= index;
    rounds |= each.opcode == ConvertF;
  }
  return hasLoop && rounds;
}

bool mayFlush(const Verdict &verdict) {
  return verdict.emulated && llvm::StringRef(verdict.emulated->listing).contains(".ftz");
}

/// Whether an approximate instruction has run whose name starts so.
bool approximates(const Verdict &verdict, std::string_view start = {}) {
  return verdict.emulated && verdict.emulated->completion &&
         llvm::any_of(verdict.emulated->completion->approximate,
                      [&](const std::string &name) { return name.starts_with(start); });
}

bool leavesRoom(const Verdict &verdict, const Plan &plan) {
  const Elements &elements = verdict.elements.value();
  return elements.counts.bounded || !elements.unchecked.empty() || !elements.showsWork ||
         addsManyFloats(plan) || comparesFloats(plan) || mayFlush(verdict) || approximates(verdict);
}

/// Zeros, infinities and NaNs come out of many a wrong kernel too.
bool isTelling(const Legal &legal) {
  if (const auto *range = std::get_if<IntRange>(&legal))
    return range->lo > 0 || range->hi < 0;
  const auto &interval = std::get<Interval>(legal);
  return interval.isFinite() && !interval.mayBeZero();
}

/// Takes what a further launch has checked off the elements that are still open. A value that does
/// not tell by itself counts if a fair share of its buffer does.
void strikeChecked(UncheckedElements &open, const LegalBuffer &legal, const Elements &further) {
  auto there = std::ranges::find(further.unchecked, open.index, &UncheckedElements::index);
  auto isOpenThere = [&](uint64_t offset) {
    return there != further.unchecked.end() && std::ranges::binary_search(there->offsets, offset);
  };
  size_t telling = llvm::count_if(legal.stored, [&](const StoredValue &value) {
    return isTelling(value.legal) && !isOpenThere(value.offset);
  });
  bool isLively = telling > legal.stored.size() / 8;
  std::erase_if(open.offsets, [&](uint64_t offset) {
    std::optional<StoredValue> value = legal.stored.find(offset);
    return value && value->offset == offset && !isOpenThere(offset) &&
           (isLively || isTelling(value->legal));
  });
}

/// None unless the kernel is defined for these inputs, and about as quick as for its own.
std::optional<Reference> findFurther(const Subject &subject, const Reference &first,
                                     bool needsRanges) {
  RunSettings settings = first.settings.run;
  settings.print = nullptr;
  uint64_t limit = settings.maxSteps;
  settings.maxSteps =
      std::min(limit, llvm::SaturatingMultiplyAdd<uint64_t>(first.legal.steps, 4, 10'000));
  std::optional<Reference> further =
      needsRanges ? std::nullopt : Reference::findLazily(subject, first.compilation, settings);
  if (!further) {
    Result<Reference> found = Reference::find(subject, first.compilation, settings);
    if (!found)
      return std::nullopt;
    further.emplace(std::move(*found));
  }
  further->settings.run.maxSteps = limit;
  return further;
}

/// None unless the kernel is as defined for the further inputs as for its own.
std::optional<Verdict> examineFurther(Reference &further, const Reference &first,
                                      llvm::function_ref<Verdict(Reference &)> examine) {
  auto isAsDefined = [&] { return further.legal.warnings.size() <= first.legal.warnings.size(); };
  if (!isAsDefined())
    return std::nullopt;
  Verdict verdict = examine(further);
  // The ranges may show that it is not, so nothing but an agreement goes without them.
  if ((verdict.kind != Kind::Agree && !further.requireRanges()) || !isAsDefined())
    return std::nullopt;
  return verdict;
}

} // namespace

Verdict examineSharply(Reference &reference, llvm::function_ref<Verdict(Reference &)> examine) {
  Verdict verdict = examine(reference);
  const Subject &given = reference.subject;
  bool isAgreed = verdict.kind == Kind::Agree && verdict.elements;
  bool isSharp = isAgreed && !leavesRoom(verdict, given.plan);
  if (!isAgreed || (isSharp && reference.legal.steps > stepsForLaunches / 16)) {
    requireChecked(verdict);
    return verdict;
  }

  Elements &elements = *verdict.elements;
  SharpInputs inputs(given, reference.legal);
  reference.legal.buffers = reference.legal.possible = {};
  if (mayFlush(verdict))
    inputs.addExtremes(SharpInputs::Filling::Values::Subnormal, "subnormal values");
  if (approximates(verdict, "div.approx"))
    inputs.addExtremes(SharpInputs::Filling::Values::Huge, "huge values");
  std::vector<FurtherLaunch> &launches = verdict.grounds.further;
  uint64_t steps = 0, schedules = reference.legal.agreeingSchedules;
  size_t least = schedules ? leastLaunches / 2 : leastLaunches;
  for (auto [index, recipe] : llvm::enumerate(inputs.recipes())) {
    // An exact launch can still hide a lost store of what was there, or a lost accumulator of
    // zeros.
    bool isSpare =
        isSharp ? recipe.filling.values != SharpInputs::Filling::Values::PositiveIntegers
                : recipe.isLastResort || (launches.size() >= least && steps > stepsForLaunches);
    if (isSpare && std::ranges::none_of(elements.unchecked, &UncheckedElements::isTooMany))
      continue;
    launches.push_back({recipe.name});
    ProgressStep step("with " + recipe.name);
    Subject subject = inputs.subjectFor(index);
    // Where a step overflows or underflows, a few samples say nothing of the other legal results.
    bool isExtreme = recipe.filling.values >= SharpInputs::Filling::Values::Subnormal;
    bool needsRanges = isExtreme || schedules || !elements.showsWork || !elements.unchecked.empty();
    std::optional<Reference> further = findFurther(subject, reference, needsRanges);
    if (!further || (isExtreme && further->legal.hasSampledOrders))
      continue;
    std::optional<Verdict> examined = examineFurther(*further, reference, examine);
    if (!examined)
      continue;
    steps += further->legal.steps * std::max<uint64_t>(1, schedules * historyFactor);
    Verdict &other = *examined;
    // These inputs make the result depend on an order, so they check nothing.
    if (other.excuse && other.excuse->kind == Excuse::Kind::UnfixedOrder)
      continue;
    if (other.isBug() || other.isSuspicious || other.cause == Cause::Environment) {
      other.source.further = {recipe.name, std::make_shared<const Case>(subject.source)};
      return std::move(other);
    }
    if (other.kind != Kind::Agree || !other.elements)
      continue;
    launches.back().counts = true;
    elements.showsWork |= other.elements->showsWork;
    for (UncheckedElements &open : elements.unchecked)
      strikeChecked(open, further->legal.buffers[open.index], *other.elements);
  }
  requireChecked(verdict);
  return verdict;
}

void requireChecked(Verdict &verdict) {
  if (verdict.kind != Kind::Agree || !verdict.elements)
    return;
  const Elements &elements = *verdict.elements;
  auto [exact, bounded, undetermined] = elements.counts;
  if (undetermined ? !elements.showsWork : exact + bounded == 0)
    verdict.cause = Cause::NothingToCompare;
  else if (std::ranges::any_of(elements.unchecked, &UncheckedElements::isTooMany))
    verdict.cause = Cause::Unchecked;
  else
    return;
  verdict.kind = Kind::Inconclusive;
}

} // namespace tilecheck
