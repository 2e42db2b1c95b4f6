#include "interp/LegalResults.h"

#include "interp/Handlers.h"
#include "interp/engine/Scheduler.h"
#include "interp/parallel/Batches.h"
#include "interp/sample/Estimate.h"
#include "interp/sample/Outcomes.h"
#include "interp/sample/SharedPart.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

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
/// What the runs that are under way at once may take together, and what a tracked granule takes.
constexpr size_t bytesForRuns = size_t{1} << 30;
constexpr size_t bytesPerCell = 150;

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
};

/// What comes of it.
struct SampleRun {
  Result<LegalResults> results;
  Contention contention;
  bool hasSeenNaN = false;
  uint64_t steps = 0;
  size_t cells = 0;
};

class LegalSearch {
public:
  LegalSearch(const Plan &plan, const Launch &launch, BoundSettings settings)
      : executable(makeExecutable(plan)), launch(launch), settings(std::move(settings)),
        contention(launch.buffers.size()) {
    this->settings.run.print = nullptr;
  }

  Result<LegalResults> run() {
    // Most faults, and an endless loop, show at a fraction of the cost without ranges.
    Launch unchanged = launch.share();
    Machine trial(executable, unchanged, settings.run);
    TILECHECK_TRY(runBatches(trial, Purpose::Check));
    uint64_t steps = trial.steps;
    Launch scratch;
    if (!trial.hasFinished() || settings.keepsWitness) {
      scratch = launch;
      Machine concrete(executable, scratch, settings.run);
      TILECHECK_TRY(runPrograms(concrete));
      steps = concrete.steps;
    }
    settings.run.maxSteps = llvm::SaturatingMultiply(settings.run.maxSteps, boundedStepFactor);

    std::optional<LegalResults> apart;
    if (trial.hasFinished())
      apart = TILECHECK_GET(runApart());
    LegalResults results = apart ? std::move(*apart) : TILECHECK_GET(runWithHistory());
    estimate(results, apart.has_value());
    TILECHECK_ASSERT(results.buffers.size() == launch.buffers.size());
    results.steps = steps;
    results.hasLimitedSums = !settings.freedoms.maySumInOneChain && hasLongSum(executable);
    if (settings.keepsWitness)
      results.witness = std::move(scratch.buffers);
    return results;
  }

private:
  void configure(Machine &machine, std::optional<Perturbation> perturbation) const {
    machine.freedoms = settings.freedoms;
    machine.isThorough = settings.isThorough;
    machine.perturbation = perturbation;
  }

  /// For programs that never meet in memory: what each stores is all there is to know. Gives
  /// nothing if they do meet.
  Result<std::optional<LegalResults>> runApart(std::optional<Perturbation> perturbation = {}) {
    Launch unchanged = launch.share();
    Machine machine(executable, unchanged, settings.run);
    configure(machine, perturbation);
    std::vector<LegalBuffer> buffers = TILECHECK_GET(runBatches(machine, Purpose::Bound));
    if (!machine.hasFinished())
      return std::optional<LegalResults>();
    return std::optional(
        LegalResults{.buffers = std::move(buffers), .hasSampledOrders = machine.hasSampledOrders});
  }

  Result<LegalResults> runWithHistory() {
    for (;;) {
      SampleRun run = runSample(executable, settings.run, {}, std::move(contention));
      LegalResults results = TILECHECK_GET(adopt(run));
      if (std::exchange(contention.cameTooLate, false))
        continue;
      scheduleBudget = 1'000'000 + run.steps * scheduleStepFactor;
      size_t bytes = 1 + run.cells * bytesPerCell;
      for (const Buffer &buffer : launch.buffers)
        bytes += buffer.bytes.size();
      const RunSettings &given = settings.run;
      if (run.steps >= given.stepsForThreads && given.usesFastPaths && !given.observer &&
          !given.watch)
        runsAtOnce = std::max<size_t>(1, std::min<size_t>(given.cores, bytesForRuns / bytes));
      TILECHECK_TRY(tryOtherSchedules(results));
      return results;
    }
  }

  SampleRun runSample(const Executable &code, const RunSettings &runSettings, const Sample &sample,
                      Contention known) const {
    Launch scratch = launch;
    Machine machine(code, scratch, runSettings, sample.schedule);
    machine.history.emplace(machine.memory, known);
    machine.shadow.emplace(machine.memory);
    configure(machine, sample.perturbation);
    if (Status status = runPrograms(machine); !status)
      return {status.failure(), std::move(known)};

    LegalResults results{.warnings = std::move(machine.warnings),
                         .hazards = std::move(machine.history->hazards),
                         .hasSampledOrders = machine.hasSampledOrders};
    for (uint32_t buffer = 0; buffer < launch.buffers.size(); ++buffer)
      results.buffers.push_back(machine.shadow->contents(buffer));
    if (settings.keepsWitness)
      results.witness = std::move(scratch.buffers);
    return {std::move(results), std::move(known), machine.shadow->hasSeenNaN, machine.steps,
            machine.history->cellCount()};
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

  /// What passes through a lock or a flag often does not depend on the schedule after all.
  Status tryOtherSchedules(LegalResults &results) {
    std::map<size_t, Outcomes> outcomes;
    for (auto [index, buffer] : llvm::enumerate(results.buffers))
      if (dependsOnSchedule(buffer))
        outcomes[index].include(buffer);
    if (outcomes.empty())
      return {};

    unsigned schedules = settings.isThorough ? manySchedules : fewSchedules;
    std::vector<Sample> samples;
    for (unsigned schedule = 1; schedule < schedules; ++schedule)
      samples.push_back({scheduleOf(schedule, scheduleBudget)});
    SharedPart shared(executable, launch, results.buffers);
    std::optional<Failure> failure;
    runSamples(makeExecutable(shared.plan), samples, [&](Result<LegalResults> other) {
      if (!other) {
        failure = other.failure();
        return false;
      }
      for (auto &[index, seen] : outcomes)
        seen.include(other->buffers[index]);
      if (settings.keepsWitness && results.otherWitnesses.size() + 1 < fewSchedules) {
        for (auto [index, buffer] : llvm::enumerate(other->witness))
          if (shared.isLeftOut[index])
            buffer = results.witness[index];
        results.otherWitnesses.push_back(std::move(other->witness));
      }
      return true;
    });
    if (failure)
      return failure->kind == Failure::Kind::Undefined ? Status(*failure) : Status();
    if (settings.isThorough)
      results.possible = results.buffers;
    for (auto &[index, seen] : outcomes) {
      if (settings.isThorough)
        results.possible[index] = Outcomes(seen).conclude(Inference::Possible, !hasSeenNaN);
      results.buffers[index] = seen.conclude(Inference::Likely, !hasSeenNaN);
    }
    results.agreeingSchedules = schedules;
    results.hasSampledOrders = true;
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

  void estimate(LegalResults &results, bool areApart) {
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
    if (areApart) {
      for (const Sample &sample : samples) {
        Result<std::optional<LegalResults>> run = runApart(sample.perturbation);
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
};

} // namespace

Result<LegalResults> findLegalResults(const Plan &plan, const Launch &launch,
                                      const BoundSettings &settings) {
  return LegalSearch(plan, launch, settings).run();
}

} // namespace tilecheck
