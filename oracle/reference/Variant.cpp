#include "oracle/reference/Variant.h"

#include "interp/memory/Containment.h"
#include "interp/plan/Opcode.h"
#include "oracle/reference/Approximations.h"
#include "oracle/reference/Excuses.h"
#include "oracle/reference/LostOrder.h"
#include "oracle/reference/MaskedLoads.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

constexpr auto origin = Reference::Origin::Interpreter;

/// What the IR itself leaves open. The other taints come from the width of ranges, which grows or
/// shrinks with any rewrite.
constexpr Taints freedoms = taint::order | taint::schedule | taint::brokenHint;

Taints allTaintsOf(const LegalResults &results) {
  Taints all = results.agreeingSchedules ? taint::schedule : 0;
  for (const LegalBuffer &buffer : results.buffers)
    all |= buffer.taints | buffer.stored.anyTaints();
  return all;
}

/// The elements of a buffer that were determined, and are no longer.
struct Loss {
  uint64_t count = 0;
  Taints taints = 0;
  StoredValue first;
};

Loss findLoss(const LegalBuffer &before, const LegalBuffer &after) {
  Loss loss;
  if (!((after.taints | after.stored.anyTaints()) & freedoms))
    return loss;
  for (const StoredValue &value : before.stored) {
    std::optional<StoredValue> later = after.stored.find(value.offset);
    Taints taints =
        (after.taints | (later && later->offset == value.offset ? later->taints : 0)) & freedoms;
    if (!taints || ((before.taints | value.taints) & taint::undetermined))
      continue;
    if (loss.count++ == 0)
      loss.first = value;
    loss.taints |= taints;
  }
  return loss;
}

Verdict becomesUndefined(Reference &reference, const Failure &failure) {
  Verdict verdict = Verdict::of(failure);
  verdict.kind = Verdict::Kind::Mismatch;
  verdict.cause = Cause::BecomesUndefined;
  verdict.signature = BugSignature(BugSignature::Kind::UndefinedKernel);
  reference.withholdBlame(verdict, origin);
  return verdict;
}

/// A mismatch that some legal order of lanes gives. A taint alone proves nothing: the order cannot
/// matter where the lanes are equal, or where one shuffle undoes another.
std::optional<Verdict> findWrongOrder(Reference &reference, const Plan &plan,
                                      const Launch &launch) {
  constexpr unsigned orders = 10;
  RunSettings settings = reference.settings.run;
  settings.print = nullptr;
  for (settings.laneOrder = 1; settings.laneOrder <= orders; ++settings.laneOrder) {
    Launch scratch = launch;
    Result<RunReport> report = interpret(plan, scratch, settings);
    if (!report && report.failure().kind != Failure::Kind::Undefined)
      break;
    Result<Verdict> verdict = report ? reference.examine(scratch.buffers, origin)
                                     : becomesUndefined(reference, report.failure());
    if (verdict && verdict->kind == Verdict::Kind::Mismatch)
      return std::move(*verdict);
  }
  return std::nullopt;
}

/// Changes `verdict` if the variant leaves open what the reference does not.
void checkDetermined(Verdict &verdict, Reference &reference, const Plan &plan, const Launch &launch,
                     const LegalResults &variant) {
  const Subject &subject = reference.subject;
  LostDeterminacy lost;
  Taints taints = 0;
  for (auto [buffer, before, after] :
       llvm::zip_equal(subject.launch.buffers, reference.legal.buffers, variant.buffers)) {
    Loss loss = findLoss(before, after);
    if (!loss.count)
      continue;
    taints |= loss.taints;
    lost.buffers.push_back({buffer.name, loss.count, loss.first.offset / byteWidth(buffer.type),
                            subject.plan.sites[loss.first.site].place()});
  }
  if (lost.buffers.empty())
    return;
  lost.dependsOn = taint::describe(taints);
  if (std::optional<Verdict> wrong =
          taints & taint::order ? findWrongOrder(reference, plan, launch) : std::nullopt)
    lost.wrongOrder = std::move(*wrong).share();
  verdict.kind = Verdict::Kind::Mismatch;
  verdict.signature = BugSignature(BugSignature::Kind::UndeterminedResult);
  verdict.lost = std::move(lost);
  if (verdict.lost->wrongOrder)
    return;
  // A taint spreads to all that its branch touches, so moving code can spread it further.
  if (!(taints & ~taint::order & ~allTaintsOf(reference.legal))) {
    verdict.withholdBlame(
        {taints == taint::order ? Excuse::Kind::NoWrongOrder : Excuse::Kind::OriginalDependsToo});
    return;
  }
  std::optional<LimitedExcuse> found = findExcuse(reference, origin);
  if (found && llvm::all_of_zip(found->reach.legal.buffers, variant.buffers,
                                [](const LegalBuffer &before, const LegalBuffer &after) {
                                  return findLoss(before, after).count == 0;
                                }))
    verdict.withholdBlame(found->excuse);
}

Verdict losesOrder(const Warning &warning) {
  Verdict verdict = Verdict::of(Failure{.kind = Failure::Kind::Undefined,
                                        .message = "synchronisation is lost: " + warning.message,
                                        .place = warning.place,
                                        .cause = Cause::Race,
                                        .related = warning.related});
  verdict.kind = Verdict::Kind::Mismatch;
  verdict.signature = BugSignature(BugSignature::Kind::UndefinedKernel);
  return verdict;
}

/// The interpreter ignores divisibility and what TMA spills, so its results show neither.
void checkHazards(Verdict &verdict, const Hazards &original, const Hazards &variant) {
  for (const auto &[lapse, hazard] : variant.found)
    if (!isOfOrder(lapse.flaw) &&
        !llvm::is_contained(
            llvm::map_range(original.found, [](const auto &each) { return each.first.flaw; }),
            lapse.flaw))
      return verdict.withholdBlame({Excuse::Kind::NewWarning, hazard.warning});
}

BoundSettings variantSettings(const Reference &reference) {
  const Plan &original = reference.subject.plan;
  BoundSettings settings = reference.settings;
  settings.keepsWitness = true;
  settings.run.original = {
      .threads = original.threads.value_or(settings.run.threadsPerProgram),
      .atomicsHaveBarriers =
          llvm::any_of(original.sites, [](const Site &site) { return site.ordering.hasBarriers; })};
  return settings;
}

Result<LegalResults> runVariant(const Reference &reference, const Plan &plan,
                                const Launch &launch) {
  BoundSettings settings = variantSettings(reference);
  Result<LegalResults> results = findLegalResults(plan, launch, settings);
  if (results || results.failure().cause != Cause::StepLimit || !reference.legal.agreeingSchedules)
    return results;
  // A poll that has become a plain load never lets the program run that it waits for.
  settings.run.original.mayPollWithAnyLoad = true;
  settings.run.usesFastPaths = false;
  return findLegalResults(plan, launch, settings);
}

/// `plan` with copies that touch global memory as they are issued, if it has any.
std::optional<Plan> withPromptCopies(Plan plan) {
  bool hasCopies = false;
  for (Instruction &instruction : plan.code) {
    if (instruction.opcode == Opcode::BeginCopy) {
      instruction = {.opcode = Opcode::Move, .site = instruction.site};
      hasCopies = true;
    }
  }
  return hasCopies ? std::optional(std::move(plan)) : std::nullopt;
}

/// How many elements have one legal value in `before`, and several in `after`.
uint64_t countLoosened(const LegalResults &before, const LegalResults &after) {
  uint64_t count = 0;
  for (auto [old, now] : llvm::zip_equal(before.buffers, after.buffers))
    allCommonRuns(old.stored, now.stored, [&](const StoredRun &earlier, const StoredRun &later) {
      bool isOpen = (now.taints | later.taints) & taint::undetermined;
      if (((old.taints | earlier.taints) & taint::undetermined) ||
          (!isOpen && earlier.isInPlanes() && later.isInPlanes() && earlier.type == later.type &&
           plainlyEncloses(old.stored.rangesOf(earlier), now.stored.rangesOf(later), later.count,
                           later.type)))
        return true;
      for (size_t index = 0; index < later.count; ++index)
        count += isPoint(old.stored.at(earlier, index).legal) &&
                 (isOpen || !isPoint(now.stored.at(later, index).legal));
      return true;
    });
  return count;
}

} // namespace

Result<Launch> launchFor(const Signature &signature, const Subject &subject) {
  const std::vector<Parameter> &original = subject.plan.signature.parameters;
  const std::vector<Argument> &given = subject.launch.arguments;
  Launch launch{subject.launch.grid, share(subject.launch.buffers)};
  bool fits = true;
  auto isNext = [&](Parameter::Kind kind, Scalar type) {
    size_t index = launch.arguments.size();
    return index < signature.parameters.size() && signature.parameters[index].kind == kind &&
           signature.parameters[index].type == type;
  };
  auto pass = [&](Parameter::Kind kind, Scalar type, const Argument &argument) {
    fits &= isNext(kind, type);
    launch.arguments.push_back(argument);
  };
  for (auto [index, parameter] : llvm::enumerate(original)) {
    if (parameter.kind != Parameter::Kind::Descriptor || isNext(parameter.kind, parameter.type)) {
      pass(parameter.kind, parameter.type, given[index]);
      continue;
    }
    pass(Parameter::Kind::Pointer, parameter.type, given[index]);
    for (size_t part = index + 1; part <= index + 2 * parameter.rank(); ++part)
      pass(Parameter::Kind::Value, Scalar::I64,
           {.bits = static_cast<uint64_t>(
                signExtend(given[part].bits, bitWidth(original[part].type)))});
    // The second flag asks for rounding to tf32, which a case cannot.
    for (bool flag : {given[index].padsWithNaN, false})
      if (isNext(Parameter::Kind::Value, Scalar::I1))
        pass(Parameter::Kind::Value, Scalar::I1, {.bits = flag});
  }
  if (!fits || launch.arguments.size() != signature.parameters.size())
    return badInput(concat("@", signature.name),
                    concat("its parameters are not those of ", subject.source.kernelPath));
  return launch;
}

namespace {

/// Nothing unless the variant's one result is all that there is to judge, and is legal.
std::optional<Verdict> findAgreement(Reference &reference, const Plan &plan) {
  Result<Launch> launch = launchFor(plan.signature, reference.subject);
  std::optional<LegalResults> results =
      launch ? findWitness(plan, *launch, variantSettings(reference)) : std::nullopt;
  if (!results || findLostOrder(reference.legal.hazards, results->hazards, plan, *launch))
    return std::nullopt;
  Result<Verdict> verdict = reference.examine(results->witness, origin);
  if (!verdict || verdict->kind != Verdict::Kind::Agree)
    return std::nullopt;
  if (reference.legal.warnings.empty())
    verdict->warnings = std::move(results->warnings);
  return std::move(*verdict);
}

Result<Verdict> examinePlan(Reference &reference, const Plan &plan) {
  TILECHECK_TRY(reference.requireRanges());
  Launch launch = TILECHECK_GET(launchFor(plan.signature, reference.subject));
  Result<LegalResults> results = runVariant(reference, plan, launch);
  if (!results && results.failure().kind == Failure::Kind::Undefined)
    return becomesUndefined(reference, results.failure());
  if (!results) {
    Verdict verdict = Verdict::of(results.failure());
    verdict.isSuspicious = true;
    return verdict;
  }

  Verdict verdict = TILECHECK_GET(reference.examine(results->witness, origin));
  for (const std::vector<Buffer> &witness : results->otherWitnesses)
    if (verdict.kind == Verdict::Kind::Agree)
      verdict = TILECHECK_GET(reference.examine(witness, origin));
  if (verdict.kind != Verdict::Kind::Mismatch)
    if (std::optional<Warning> lost =
            findLostOrder(reference.legal.hazards, results->hazards, plan, launch))
      return losesOrder(*lost);
  if (verdict.kind == Verdict::Kind::Agree)
    checkDetermined(verdict, reference, plan, launch, *results);
  if (verdict.kind == Verdict::Kind::Agree)
    verdict = findLostPrecision(reference, plan, launch, *results).value_or(std::move(verdict));
  if (verdict.kind == Verdict::Kind::Agree)
    checkHazards(verdict, reference.legal.hazards, results->hazards);
  if (verdict.kind != Verdict::Kind::Agree)
    return verdict;
  if (reference.legal.warnings.empty())
    verdict.warnings = std::move(results->warnings);
  if (uint64_t count = countLoosened(reference.legal, *results))
    verdict.warnings.push_back(
        {concat("@", plan.signature.name),
         concat("a compiler may now give other values for ", plural(count, "exact element"))});
  return verdict;
}

} // namespace

Result<Verdict> examineVariant(Reference &reference, const Plan &plan, Scrutiny scrutiny) {
  if (std::optional<Verdict> agreement =
          scrutiny == Scrutiny::Result ? findAgreement(reference, plan) : std::nullopt)
    return std::move(*agreement);
  Verdict verdict = TILECHECK_GET(examinePlan(reference, plan));
  // A load that has moved above a store also races with it, but the wrong value says more.
  if (std::optional<Plan> prompt =
          verdict.cause == Cause::BecomesUndefined ? withPromptCopies(plan) : std::nullopt)
    if (Result<Verdict> other = examinePlan(reference, *prompt); other && other->wrongElements())
      verdict = std::move(*other);
  const Warning *found = verdict.kind == Verdict::Kind::Mismatch
                             ? findMaskedLoadWarning(reference.subject.plan, reference.legal)
                             : nullptr;
  if (std::optional<Plan> filled = found ? withZeroFill(plan) : std::nullopt) {
    Warning warning = *found;
    if (Result<Verdict> other = examinePlan(reference, *filled); other && !other->isBug())
      verdict.withholdBlame({Excuse::Kind::KernelWarning, std::move(warning)});
  }
  return verdict;
}

} // namespace tilecheck
