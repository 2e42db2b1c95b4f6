#include "interp/LegalResults.h"

#include "interp/OtherSchedules.h"
#include "interp/sample/Estimate.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

constexpr unsigned fewPerturbations = 7;
constexpr unsigned manyPerturbations = 24;
/// Ranges cost extra steps inside combiners. The concrete run has shown that the kernel ends.
constexpr uint64_t boundedStepFactor = 256;

bool hasLongSum(const Executable &executable) {
  return llvm::any_of(executable.bodies, [&](const auto &body) {
    const Instruction &owner = executable.plan.code[body.first];
    return body.second.isFloatSum &&
           executable.plan.registers[owner.operands[0]].shape[owner.get<Body>().axis] >
               executable.deepestSum;
  });
}

/// The first runs lean no way or one way throughout, as a truncating instruction does, and the
/// others round at random, each under a schedule of its own.
Runs::Sample perturbedSample(const Runs &runs, unsigned index) {
  using enum Perturbation::End;
  auto leaning = static_cast<unsigned>(runs.settings.isThorough ? Random : Low);
  return {runs.schedule(index - std::min(index, leaning)),
          Perturbation{index < leaning                 ? Perturbation::End(index)
                       : index < manyPerturbations / 2 ? Random
                                                       : Beyond,
                       index}};
}

/// `mode` says how the programs can run side by side, if they can.
void estimate(Runs &runs, LegalResults &results, std::optional<BatchMode> mode) {
  BoundSettings &settings = runs.settings;
  std::map<size_t, Estimate> estimates;
  for (auto [index, buffer] : llvm::enumerate(results.buffers))
    if (settings.estimates && needsEstimate(buffer))
      estimates.try_emplace(index, buffer);
  settings.run.watch = nullptr;
  unsigned count = settings.isThorough ? manyPerturbations : fewPerturbations;
  std::vector<Runs::Sample> samples;
  for (unsigned index = 0; index < count && !estimates.empty(); ++index)
    samples.push_back(perturbedSample(runs, index));
  auto include = [&](const LegalResults *run) {
    for (auto each = estimates.begin(); each != estimates.end();)
      each = run && each->second.include(run->buffers[each->first]) ? std::next(each)
                                                                    : estimates.erase(each);
    return !estimates.empty();
  };
  if (mode) {
    for (const Runs::Sample &sample : samples) {
      Result<std::optional<LegalResults>> run = runs.inBatches(*mode, sample.perturbation);
      if (!include(run && *run ? &**run : nullptr))
        break;
    }
  } else {
    runs.sample(runs.executable, samples,
                [&](Result<LegalResults> run) { return include(run ? &*run : nullptr); });
  }
  if (settings.isThorough && !estimates.empty() && results.possible.empty())
    results.possible = results.buffers;
  for (auto &[index, each] : estimates) {
    if (settings.isThorough)
      each.narrow(results.possible[index], Inference::Possible);
    if (each.narrow(results.buffers[index], Inference::Likely)) {
      results.perturbedRuns = count;
      results.hasSampledOrders = true;
    }
  }
}

} // namespace

Result<LegalResults> findLegalResults(const Plan &plan, const Launch &launch,
                                      const BoundSettings &settings) {
  Runs runs(plan, launch, settings);
  RunSettings &each = runs.settings.run;
  each.checksRaces = false;
  // Most faults, and an endless loop, show at a fraction of the cost without ranges.
  std::optional<ConcreteRun> concrete = TILECHECK_GET(runs.concretelyInBatches());
  if (!concrete)
    concrete = TILECHECK_GET(runs.concretelyInOrder());
  each.maxSteps = llvm::SaturatingMultiply(each.maxSteps, boundedStepFactor);

  std::optional<LegalResults> results;
  if (concrete->mode)
    results = TILECHECK_GET(runs.inBatches(*concrete->mode));
  // Only other schedules add the terms of atomics in other orders.
  if (!results || runs.hasUpdates)
    concrete->mode.reset();
  if (!results) {
    results = TILECHECK_GET(runs.inOrder());
    TILECHECK_TRY(tryOtherSchedules(runs, *results));
  }
  results->witness = std::move(concrete->witness);
  estimate(runs, *results, concrete->mode);
  TILECHECK_ASSERT(results->buffers.size() == launch.buffers.size());
  results->steps = concrete->steps;
  results->hasLimitedSums = !settings.freedoms.maySumInOneChain && hasLongSum(runs.executable);
  return std::move(*results);
}

std::optional<LegalResults> findWitness(const Plan &plan, const Launch &launch,
                                        BoundSettings settings) {
  settings.keepsWitness = settings.run.checksRaces = true;
  Result<std::optional<ConcreteRun>> run =
      Runs(plan, launch, std::move(settings)).concretelyInBatches();
  if (!run || !*run || !(*run)->mode || !(*run)->isPlain)
    return std::nullopt;
  return LegalResults{.witness = std::move((*run)->witness),
                      .warnings = std::move((*run)->warnings),
                      .hazards = std::move((*run)->hazards),
                      .steps = (*run)->steps};
}

} // namespace tilecheck
