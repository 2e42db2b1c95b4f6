#include "interp/Runs.h"

#include "interp/Handlers.h"
#include "interp/engine/Scheduler.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

namespace tilecheck {
namespace {

/// What another schedule may cost, in forward runs, before it is given up.
constexpr uint64_t scheduleStepFactor = 64;
/// What the runs that are under way at once may take together, and what a record of a history
/// takes.
constexpr size_t bytesForRuns = size_t{1} << 30;
constexpr size_t bytesPerRecord = 150;

/// It grows whenever a run learns something.
size_t sizeOf(const Contention &contention) {
  size_t size = contention.races.size() + llvm::count(contention.isAnywhere, true);
  for (auto [places, writers] : llvm::zip_equal(contention.places, contention.racingWriters))
    size += places.size() + writers.size();
  return size;
}

LegalResults resultsOf(Machine &machine) {
  return {.buffers = machine.shadow ? machine.shadow->finish() : std::vector<LegalBuffer>(),
          .warnings = std::move(machine.warnings),
          .hazards = std::move(machine.hazards),
          .hasSampledOrders = machine.hasSampledOrders};
}

} // namespace

Runs::Runs(const Plan &plan, const Launch &launch, BoundSettings given)
    : executable(makeExecutable(plan)), launch(launch), settings(std::move(given)),
      contention(launch.buffers.size()) {
  settings.run.print = nullptr;
  settings.run.findsNonFinite = false;
  Launch shared = launch.share();
  Machine machine(executable, shared, settings.run);
  for (uint32_t buffer = 0; buffer < launch.buffers.size(); ++buffer) {
    const Memory::Traits &traits = machine.memory.traitsOf(buffer);
    needsOrder |= !traits.updatesCommute() || (traits.isUpdated && !traits.hasOneWidth());
    hasUpdates |= traits.isUpdated;
    hasPolls |= traits.isPolled;
  }
}

void Runs::keepRanges(Machine &machine, std::optional<Perturbation> perturbation) const {
  machine.freedoms = settings.freedoms;
  machine.isThorough = settings.isThorough;
  machine.perturbation = perturbation;
  machine.keepShadow();
}

ConcreteRun Runs::concreteRunOf(Machine &machine, Launch &scratch) const {
  return {.steps = machine.steps,
          .witness = settings.keepsWitness ? std::move(scratch.buffers) : std::vector<Buffer>(),
          .warnings = std::move(machine.warnings),
          .hazards = std::move(machine.hazards),
          .isPlain = !machine.hasWarnedBesides(Check::MaskedOff)};
}

Result<std::optional<ConcreteRun>> Runs::concretelyInBatches() const {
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
    if (!needsOrder)
      run->mode = mode;
    return run;
  }
  return std::optional<ConcreteRun>();
}

Result<ConcreteRun> Runs::concretelyInOrder() {
  // Where programs meet is far cheaper to learn without ranges. A race must not hide a plain fault.
  if (hasPolls && !settings.run.observer) {
    SampleRun run = runSample(executable, settings.run, {.domain = Domain::Concrete}, contention);
    if (run.results) {
      if (std::exchange(run.contention.cameTooLate, false))
        contention = std::move(run.contention);
      run.results->witness.resize(settings.keepsWitness ? launch.buffers.size() : 0);
      return ConcreteRun{.steps = run.steps, .witness = std::move(run.results->witness)};
    }
    if (run.results.failure().cause == Cause::StepLimit)
      return run.results.failure();
  }
  Launch scratch = launch.share();
  Machine machine(executable, scratch, settings.run);
  machine.memory.copyWritten();
  TILECHECK_TRY(runPrograms(machine));
  return concreteRunOf(machine, scratch);
}

Result<std::optional<LegalResults>> Runs::inBatches(BatchMode mode,
                                                    std::optional<Perturbation> perturbation) {
  Launch scratch = launch.share();
  Machine machine(executable, scratch, settings.run);
  machine.memory.isFrozen = mode == BatchMode::StoreOnce;
  if (!machine.memory.isFrozen)
    machine.memory.copyWritten();
  keepRanges(machine, perturbation);
  if (!TILECHECK_GET(runBatches(machine, mode)))
    return std::optional<LegalResults>();
  return std::optional(resultsOf(machine));
}

Result<LegalResults> Runs::inOrder() {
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
    return results;
  }
}

Schedule Runs::schedule(unsigned index) const {
  using enum Schedule::Kind;
  return {index == 0 ? Forward : index == 1 ? Backward : Random, index, scheduleBudget};
}

Runs::SampleRun Runs::runSample(const Executable &code, const RunSettings &runSettings,
                                const Sample &sample, Contention known) const {
  Launch scratch = launch.share();
  Machine machine(code, scratch, runSettings, sample.schedule);
  machine.memory.copyWritten();
  if (sample.domain != Domain::Concrete)
    keepRanges(machine, sample.perturbation);
  machine.keepHistory(known);
  if (Status status = runPrograms(machine); !status)
    return {status.failure(), std::move(known)};

  size_t bytes = 1 + machine.history->recordCount() * bytesPerRecord;
  for (auto [index, buffer] : llvm::enumerate(scratch.buffers))
    bytes += machine.memory.mayBeWritten(index) ? 3 * buffer.bytes.size() : 0;
  machine.history.reset();
  LegalResults results = resultsOf(machine);
  results.witness = std::move(scratch.buffers);
  return {std::move(results), std::move(known), machine.shadow && machine.shadow->hasSeenNaN,
          machine.steps, bytes};
}

Result<LegalResults> Runs::adopt(SampleRun &run) {
  contention = std::move(run.contention);
  hasSeenNaN |= run.hasSeenNaN;
  return std::move(run.results);
}

void Runs::sample(const Executable &code, std::span<const Sample> samples,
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

Runs::SampleRun Runs::await(std::future<SampleRun> &run, std::atomic<bool> &isWanted) const {
  constexpr std::chrono::milliseconds reportPeriod{20};
  uint64_t programs = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  while (run.wait_for(reportPeriod) == std::future_status::timeout)
    if (settings.run.progress && !settings.run.progress(programs, programs))
      isWanted = false;
  return run.get();
}

} // namespace tilecheck
