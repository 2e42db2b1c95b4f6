#include "interp/LegalResults.h"

#include "interp/Handlers.h"
#include "interp/engine/Scheduler.h"
#include "interp/engine/Waivers.h"
#include "interp/memory/Containment.h"
#include "interp/parallel/Batches.h"
#include "interp/sample/Estimate.h"
#include "interp/sample/Outcomes.h"
#include "interp/sample/SharedPart.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <future>

namespace tilecheck {
namespace {

/// The forward one, the backward one, and random ones.
constexpr unsigned fewSchedules = 8;
constexpr unsigned manySchedules = 64;
constexpr unsigned fewPerturbations = 7;
constexpr unsigned manyPerturbations = 24;
/// Ranges cost extra steps inside combiners. The concrete run has shown that the kernel ends.
constexpr uint64_t boundedStepFactor = 256;
/// What another schedule may cost, in forward runs, before it is given up.
constexpr uint64_t scheduleStepFactor = 64;
/// What the runs that are under way at once may take together, and what a record of a history
/// takes.
constexpr size_t bytesForRuns = size_t{1} << 30;
constexpr size_t bytesPerRecord = 150;

bool hasLongSum(const Executable &executable) {
  return llvm::any_of(executable.bodies, [&](const auto &body) {
    const Instruction &owner = executable.plan.code[body.first];
    return body.second.isFloatSum &&
           executable.plan.registers[owner.operands[0]].shape[owner.get<Body>().axis] >
               executable.deepestSum;
  });
}

Schedule scheduleOf(unsigned index, uint64_t budget) {
  using enum Schedule::Kind;
  return {index == 0 ? Forward : index == 1 ? Backward : Random, index, budget};
}

/// It grows whenever a run learns something.
size_t sizeOf(const Contention &contention) {
  size_t size = contention.races.size() + llvm::count(contention.isAnywhere, true);
  for (auto [places, writers] : llvm::zip_equal(contention.places, contention.racingWriters))
    size += places.size() + writers.size();
  return size;
}

/// How one run with a history goes.
struct Sample {
  Schedule schedule;
  std::optional<Perturbation> perturbation;
  /// Without them, the results are only a witness.
  bool findsRanges = true;
};

/// What comes of it.
struct SampleRun {
  Result<LegalResults> results;
  Contention contention;
  bool hasSeenNaN = false;
  uint64_t steps = 0;
  size_t bytes = 0;
};

/// What comes of the run without ranges.
struct ConcreteRun {
  /// How its programs can run side by side, if they can.
  std::optional<BatchMode> mode;
  uint64_t steps = 0;
  std::vector<Buffer> witness;
  std::vector<Warning> warnings;
  /// Whether its warnings, if any, say nothing of what else is legal.
  bool isPlain = false;
};

class LegalSearch {
public:
  LegalSearch(const Plan &plan, const Launch &launch, BoundSettings settings)
      : executable(makeExecutable(plan)), launch(launch), settings(std::move(settings)),
        contention(launch.buffers.size()) {
    this->settings.run.print = nullptr;
    this->settings.run.findsNonFinite = false;
    Launch shared = launch.share();
    Machine machine(executable, shared, this->settings.run);
    needsOrder = this->settings.keepsAtomics || llvm::any_of(plan.sites, [](const Site &site) {
                   return site.ordering.scope == Ordering::Scope::System;
                 });
    for (uint32_t buffer = 0; buffer < launch.buffers.size(); ++buffer) {
      const Memory::Traits &traits = machine.memory.traitsOf(buffer);
      needsOrder |= traits.updateKind == AtomicKind::Swap;
      hasUpdates |= traits.isUpdated;
      hasPolls |= traits.isPolled;
    }
  }

  Result<LegalResults> run() {
    settings.run.checksRaces = false;
    // Most faults, and an endless loop, show at a fraction of the cost without ranges.
    std::optional<ConcreteRun> inBatches = TILECHECK_GET(runConcreteBatches());
    ConcreteRun concrete = inBatches ? std::move(*inBatches) : TILECHECK_GET(runConcreteInOrder());
    settings.run.maxSteps = llvm::SaturatingMultiply(settings.run.maxSteps, boundedStepFactor);

    std::optional<LegalResults> apart;
    if (concrete.mode && !needsOrder)
      apart = TILECHECK_GET(runApart(*concrete.mode));
    LegalResults results = apart ? std::move(*apart) : TILECHECK_GET(runWithHistory());
    // Only other schedules add the terms of atomics in other orders.
    estimate(results, apart && !hasUpdates ? concrete.mode : std::nullopt);
    TILECHECK_ASSERT(results.buffers.size() == launch.buffers.size());
    results.steps = concrete.steps;
    results.hasLimitedSums = !settings.freedoms.maySumInOneChain && hasLongSum(executable);
    results.witness = std::move(concrete.witness);
    return results;
  }

  std::optional<LegalResults> findWitness() {
    Result<std::optional<ConcreteRun>> run =
        needsOrder ? std::optional<ConcreteRun>() : runConcreteBatches();
    if (!run || !*run || !(*run)->isPlain)
      return std::nullopt;
    return LegalResults{.witness = std::move((*run)->witness),
                        .warnings = std::move((*run)->warnings)};
  }

private:
  void configure(Machine &machine, std::optional<Perturbation> perturbation) const {
    machine.freedoms = settings.freedoms;
    machine.isThorough = settings.isThorough;
    machine.perturbation = perturbation;
    machine.keepShadow();
  }

  ConcreteRun concreteRunOf(Machine &machine, Launch &scratch) const {
    return {.steps = machine.steps,
            .witness = settings.keepsWitness ? std::move(scratch.buffers) : std::vector<Buffer>(),
            .warnings = std::move(machine.warnings),
            .isPlain = !machine.hasWarnedBesides(Check::MaskedOff)};
  }

  /// Nothing if the programs meet, or one fails.
  Result<std::optional<ConcreteRun>> runConcreteBatches() const {
    for (BatchMode mode : {BatchMode::StoreOnce, BatchMode::Revisit}) {
      Launch scratch = launch.share();
      Machine machine(executable, scratch, settings.run);
      if (!canRunInBatches(machine))
        break;
      machine.memory.isFrozen = mode == BatchMode::StoreOnce && !settings.keepsWitness;
      if (!machine.memory.isFrozen)
        machine.memory.copyWritten();
      if (!TILECHECK_GET(runBatches(machine, mode)))
        continue;
      std::optional run = concreteRunOf(machine, scratch);
      run->mode = mode;
      return run;
    }
    return std::optional<ConcreteRun>();
  }

  Result<ConcreteRun> runConcreteInOrder() const {
    Launch scratch = launch.share();
    Machine machine(executable, scratch, settings.run);
    machine.memory.copyWritten();
    TILECHECK_TRY(runPrograms(machine));
    return concreteRunOf(machine, scratch);
  }

  /// For programs that never meet in memory: what each stores is all there is to know. Gives
  /// nothing if they may meet after all.
  Result<std::optional<LegalResults>> runApart(BatchMode mode,
                                               std::optional<Perturbation> perturbation = {}) {
    Launch scratch = launch.share();
    Machine machine(executable, scratch, settings.run);
    machine.memory.isFrozen = mode == BatchMode::StoreOnce;
    if (!machine.memory.isFrozen)
      machine.memory.copyWritten();
    configure(machine, perturbation);
    if (!TILECHECK_GET(runBatches(machine, mode)))
      return std::optional<LegalResults>();
    return std::optional(resultsOf(machine));
  }

  static LegalResults resultsOf(Machine &machine) {
    return {.buffers = machine.shadow ? machine.shadow->finish() : std::vector<LegalBuffer>(),
            .warnings = std::move(machine.warnings),
            .hazards = std::move(machine.hazards),
            .hasSampledOrders = machine.hasSampledOrders};
  }

  Result<LegalResults> runWithHistory() {
    // Where programs meet is far cheaper to learn without ranges.
    if (hasPolls && !settings.run.observer)
      if (SampleRun run = runSample(executable, settings.run, {.findsRanges = false}, contention);
          run.results && std::exchange(run.contention.cameTooLate, false))
        contention = std::move(run.contention);
    for (;;) {
      SampleRun run = runSample(executable, settings.run, {}, std::move(contention));
      LegalResults results = TILECHECK_GET(adopt(run));
      if (std::exchange(contention.cameTooLate, false))
        continue;
      scheduleBudget = 1'000'000 + run.steps * scheduleStepFactor;
      const RunSettings &given = settings.run;
      if (run.steps >= given.stepsForThreads && given.usesFastPaths && !given.observer &&
          !given.watch)
        runsAtOnce = std::max<size_t>(1, std::min<size_t>(given.cores, bytesForRuns / run.bytes));
      TILECHECK_TRY(tryOtherSchedules(results));
      return results;
    }
  }

  SampleRun runSample(const Executable &code, const RunSettings &runSettings, const Sample &sample,
                      Contention known) const {
    Launch scratch = launch.share();
    Machine machine(code, scratch, runSettings, sample.schedule);
    machine.memory.copyWritten();
    if (sample.findsRanges)
      configure(machine, sample.perturbation);
    machine.keepHistory(known);
    if (Status status = runPrograms(machine); !status)
      return {status.failure(), std::move(known)};

    size_t bytes = 1 + machine.history->recordCount() * bytesPerRecord;
    for (auto [index, buffer] : llvm::enumerate(scratch.buffers))
      bytes += machine.memory.mayBeWritten(index) ? 3 * buffer.bytes.size() : 0;
    machine.history.reset();
    LegalResults results = resultsOf(machine);
    if (settings.keepsWitness || !sample.findsRanges)
      results.witness = std::move(scratch.buffers);
    return {std::move(results), std::move(known), machine.shadow && machine.shadow->hasSeenNaN,
            machine.steps, bytes};
  }

  /// Keeps what `run` has learnt for the runs after it.
  Result<LegalResults> adopt(SampleRun &run) {
    contention = std::move(run.contention);
    hasSeenNaN |= run.hasSeenNaN;
    return std::move(run.results);
  }

  /// Hands the results of `samples` to `take` in their order, until it says false. Other threads
  /// run ahead. Their work is dropped if an earlier run learns something that they should have
  /// known, so the results are those of one thread.
  void runSamples(const Executable &code, std::span<const Sample> samples,
                  llvm::function_ref<bool(Result<LegalResults>)> take) {
    for (bool hasLearnt = false; !samples.empty();) {
      std::atomic<bool> isWanted = true;
      RunSettings aside = settings.run;
      aside.progress = [&](uint64_t, uint64_t) { return isWanted.load(); };
      std::vector<std::future<SampleRun>> ahead;
      llvm::scope_exit stop([&] { isWanted = false; });
      size_t count = hasLearnt ? 1 : std::min(runsAtOnce, samples.size());
      for (const Sample &sample : samples.subspan(1, count - 1))
        ahead.push_back(std::async([&, sample, known = contention]() mutable {
          return runSample(code, aside, sample, std::move(known));
        }));

      size_t sizeBefore = sizeOf(contention);
      hasLearnt = false;
      for (size_t index = 0; index < count && !hasLearnt; ++index) {
        SampleRun run = index ? await(ahead[index - 1], isWanted)
                              : runSample(code, settings.run, samples[0], std::move(contention));
        samples = samples.subspan(1);
        if (!take(adopt(run)))
          return;
        hasLearnt = sizeOf(contention) != sizeBefore;
      }
    }
  }

  /// The caller can still interrupt.
  SampleRun await(std::future<SampleRun> &run, std::atomic<bool> &isWanted) const {
    constexpr std::chrono::milliseconds reportPeriod{20};
    uint64_t programs = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
    while (run.wait_for(reportPeriod) == std::future_status::timeout)
      if (settings.run.progress && !settings.run.progress(programs, programs))
        isWanted = false;
    return run.get();
  }

  /// Hands the results of the other schedules to `take`, until it says false.
  Status runOtherSchedules(LegalResults &results, const SharedPart &shared, bool findsRanges,
                           llvm::function_ref<bool(const LegalResults &)> take) {
    std::vector<Sample> samples;
    for (unsigned schedule = 1; schedule < scheduleCount(); ++schedule)
      samples.push_back(
          {.schedule = scheduleOf(schedule, scheduleBudget), .findsRanges = findsRanges});
    results.otherWitnesses.clear();
    Status status;
    runSamples(makeExecutable(shared.plan), samples, [&](Result<LegalResults> other) {
      if (!other)
        status = other.failure();
      if (!other || !take(*other))
        return false;
      if (settings.keepsWitness && results.otherWitnesses.size() + 1 < fewSchedules) {
        for (auto [index, buffer] : llvm::enumerate(other->witness))
          if (shared.isLeftOut[index])
            buffer = results.witness[index].share();
        results.otherWitnesses.push_back(std::move(other->witness));
      }
      return true;
    });
    return status;
  }

  unsigned scheduleCount() const { return settings.isThorough ? manySchedules : fewSchedules; }

  /// What passes through a lock or a flag often does not depend on the schedule after all.
  Status tryOtherSchedules(LegalResults &results) {
    if (llvm::none_of(results.buffers, dependsOnSchedule))
      return {};
    SharedPart shared(executable, launch, results.buffers);
    Result<bool> areWithin = settings.isThorough || settings.run.observer
                                 ? Result<bool>(false)
                                 : stayWithinRanges(results, shared);
    Status status = !areWithin   ? Status(areWithin.failure())
                    : *areWithin ? Status()
                                 : mergeRanges(results, shared);
    if (!status)
      return status.failure().kind == Failure::Kind::Undefined ? status : Status();
    results.agreeingSchedules = scheduleCount();
    results.hasSampledOrders = true;
    return {};
  }

  /// Whether the other schedules give values in the ranges of the first, as those of a running
  /// total do. Those ranges then stand, and no other run needs any.
  Result<bool> stayWithinRanges(LegalResults &results, const SharedPart &shared) {
    Contention onlyRaces(launch.buffers.size());
    onlyRaces.followsSchedule = false;
    onlyRaces.racingWriters = contention.racingWriters;
    onlyRaces.races = contention.races;
    llvm::SaveAndRestore outer(contention, std::move(onlyRaces));
    bool areWithin = true;
    TILECHECK_TRY(
        runOtherSchedules(results, shared, /*findsRanges=*/false, [&](const LegalResults &other) {
          for (auto [legal, before, after] :
               llvm::zip_equal(results.buffers, launch.buffers, other.witness))
            areWithin = areWithin && (!dependsOnSchedule(legal) ||
                                      holdsAll(legal.stored, before, after,
                                               taint::undetermined & ~taint::schedule));
          return areWithin;
        }));
    for (LegalBuffer &buffer : results.buffers)
      if (areWithin && dependsOnSchedule(buffer)) {
        buffer.stored = buffer.stored.without(taint::schedule);
        buffer.taints &= ~taint::schedule;
      }
    return areWithin;
  }

  Status mergeRanges(LegalResults &results, const SharedPart &shared) {
    std::map<size_t, Outcomes> outcomes;
    for (auto [index, buffer] : llvm::enumerate(results.buffers))
      if (dependsOnSchedule(buffer))
        outcomes[index].include(buffer);
    TILECHECK_TRY(
        runOtherSchedules(results, shared, /*findsRanges=*/true, [&](const LegalResults &other) {
          for (auto &[index, seen] : outcomes)
            seen.include(other.buffers[index]);
          return true;
        }));

    if (settings.isThorough)
      results.possible = results.buffers;
    for (auto &[index, seen] : outcomes) {
      if (settings.isThorough)
        results.possible[index] = Outcomes(seen).conclude(Inference::Possible, !hasSeenNaN);
      results.buffers[index] = seen.conclude(Inference::Likely, !hasSeenNaN);
    }
    return {};
  }

  /// The first runs lean no way or one way throughout, as a truncating instruction does, and the
  /// others round at random, each under a schedule of its own.
  Sample perturbedSample(unsigned index) const {
    using enum Perturbation::End;
    auto leaning = static_cast<unsigned>(settings.isThorough ? Random : Low);
    return {scheduleOf(index - std::min(index, leaning), scheduleBudget),
            Perturbation{index < leaning                 ? Perturbation::End(index)
                         : index < manyPerturbations / 2 ? Random
                                                         : Beyond,
                         index}};
  }

  /// `mode` says how the programs can run side by side, if they can.
  void estimate(LegalResults &results, std::optional<BatchMode> mode) {
    std::map<size_t, Estimate> estimates;
    for (auto [index, buffer] : llvm::enumerate(results.buffers))
      if (settings.estimates && needsEstimate(buffer))
        estimates.try_emplace(index, buffer);
    settings.run.watch = nullptr;
    unsigned runs = settings.isThorough ? manyPerturbations : fewPerturbations;
    std::vector<Sample> samples;
    for (unsigned index = 0; index < runs && !estimates.empty(); ++index)
      samples.push_back(perturbedSample(index));
    auto include = [&](const LegalResults *run) {
      for (auto each = estimates.begin(); each != estimates.end();)
        each = run && each->second.include(run->buffers[each->first]) ? std::next(each)
                                                                      : estimates.erase(each);
      return !estimates.empty();
    };
    if (mode) {
      for (const Sample &sample : samples) {
        Result<std::optional<LegalResults>> run = runApart(*mode, sample.perturbation);
        if (!include(run && *run ? &**run : nullptr))
          break;
      }
    } else {
      runSamples(executable, samples,
                 [&](Result<LegalResults> run) { return include(run ? &*run : nullptr); });
    }
    if (settings.isThorough && !estimates.empty() && results.possible.empty())
      results.possible = results.buffers;
    for (auto &[index, each] : estimates) {
      if (settings.isThorough)
        each.narrow(results.possible[index], Inference::Possible);
      if (each.narrow(results.buffers[index], Inference::Likely)) {
        results.perturbedRuns = runs;
        results.hasSampledOrders = true;
      }
    }
  }

  Executable executable;
  const Launch &launch;
  BoundSettings settings;
  Contention contention;
  size_t runsAtOnce = 1;
  uint64_t scheduleBudget = ~uint64_t{0};
  bool hasSeenNaN = false;
  /// Whether the kernel has atomics that only a history can judge.
  bool needsOrder = false;
  bool hasUpdates = false, hasPolls = false;
};

} // namespace

Result<LegalResults> findLegalResults(const Plan &plan, const Launch &launch,
                                      const BoundSettings &settings) {
  return LegalSearch(plan, launch, settings).run();
}

std::optional<LegalResults> findWitness(const Plan &plan, const Launch &launch,
                                        BoundSettings settings) {
  settings.keepsWitness = settings.run.checksRaces = true;
  return LegalSearch(plan, launch, std::move(settings)).findWitness();
}

} // namespace tilecheck
