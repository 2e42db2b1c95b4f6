#include "interp/LegalResults.h"

#include "interp/engine/Scheduler.h"
#include "interp/parallel/Batches.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// Beside the forward one: the backward one, and random ones.
constexpr unsigned fewSchedules = 7;
constexpr unsigned manySchedules = 63;
/// Ranges cost extra steps inside combiners. The concrete run has shown that the kernel ends.
constexpr uint64_t boundedStepFactor = 256;
/// What another schedule may cost, in forward runs, before it is given up.
constexpr uint64_t scheduleStepFactor = 64;

bool dependsOnSchedule(const LegalBuffer &buffer) {
  return (buffer.taints & taint::schedule) ||
         llvm::any_of(buffer.stored,
                      [](const StoredValue &value) { return value.taints & taint::schedule; });
}

/// Widens `range` by that of another schedule, unless they differ by more than rounding in their
/// bounds can explain.
bool absorb(Legal &range, const Legal &other) {
  auto *mine = std::get_if<Interval>(&range);
  if (range == other || !mine)
    return range == other;
  const auto &theirs = std::get<Interval>(other);
  Interval both = hull(*mine, theirs);
  if (!both.isFinite() ||
      both.hi - both.lo > 2 * std::min(mine->hi - mine->lo, theirs.hi - theirs.lo))
    return false;
  *mine = both;
  return true;
}

bool absorb(LegalBuffer &buffer, const LegalBuffer &other) {
  auto isSame = [](Taints x, Taints y) { return !((x ^ y) & ~taint::schedule); };
  if (!isSame(buffer.taints, other.taints) || buffer.stored.size() != other.stored.size())
    return false;
  for (auto [mine, theirs] : llvm::zip_equal(buffer.stored.edit(), other.stored)) {
    if (mine.offset != theirs.offset || mine.type != theirs.type ||
        !isSame(mine.taints, theirs.taints))
      return false;
    if (((mine.taints | theirs.taints | buffer.taints) & taint::schedule) &&
        !absorb(mine.legal, theirs.legal))
      return false;
  }
  return true;
}

void forgetSchedule(LegalBuffer &buffer) {
  buffer.taints &= ~taint::schedule;
  for (StoredValue &value : buffer.stored.edit())
    value.taints &= ~taint::schedule;
}

class LegalSearch {
public:
  LegalSearch(const Plan &plan, const Launch &launch, BoundSettings settings)
      : executable(plan), launch(launch), settings(std::move(settings)),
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

    LegalResults results =
        TILECHECK_GET(trial.hasFinished() ? runApart(unchanged) : runWithHistory());
    TILECHECK_ASSERT(results.buffers.size() == launch.buffers.size());
    results.steps = steps;
    if (settings.keepsWitness)
      results.witness = std::move(scratch.buffers);
    return results;
  }

private:
  /// For programs that never meet in memory: what each stores is all there is to know.
  Result<LegalResults> runApart(Launch &unchanged) {
    Machine machine(executable, unchanged, settings.run);
    machine.freedoms = settings.freedoms;
    machine.isThorough = settings.isThorough;
    std::vector<LegalBuffer> buffers = TILECHECK_GET(runBatches(machine, Purpose::Bound));
    if (!machine.hasFinished())
      return runWithHistory();
    return LegalResults{.buffers = std::move(buffers),
                        .hasSampledOrders = machine.hasSampledOrders};
  }

  Result<LegalResults> runWithHistory() {
    Result<LegalResults> results = runBounded({});
    while (results && std::exchange(contention.cameTooLate, false))
      results = runBounded({});
    TILECHECK_TRY(results);
    TILECHECK_TRY(tryOtherSchedules(*results));
    return results;
  }

  Result<LegalResults> runBounded(Schedule schedule) {
    Launch scratch = launch;
    Machine machine(executable, scratch, settings.run, schedule);
    machine.history.emplace(machine.memory, contention);
    machine.shadow.emplace(machine.memory);
    machine.freedoms = settings.freedoms;
    machine.isThorough = settings.isThorough;
    TILECHECK_TRY(runPrograms(machine));
    TILECHECK_ASSERT(machine.hazard || !machine.passHazard);
    lastSteps = machine.steps;

    LegalResults results{.warnings = std::move(machine.warnings),
                         .hazard = std::move(machine.hazard),
                         .passHazard = std::move(machine.passHazard),
                         .hasSampledOrders = machine.hasSampledOrders};
    for (uint32_t buffer = 0; buffer < launch.buffers.size(); ++buffer)
      results.buffers.push_back(machine.shadow->contents(buffer));
    return results;
  }

  /// What passes through a lock or a flag often does not depend on the schedule after all. A buffer
  /// counts as determined if every schedule gives the whole of it the same values: single elements
  /// would agree by chance too often.
  Status tryOtherSchedules(LegalResults &results) {
    std::vector<size_t> agreeing;
    for (auto [index, buffer] : llvm::enumerate(results.buffers))
      if (dependsOnSchedule(buffer))
        agreeing.push_back(index);

    unsigned otherSchedules = settings.isThorough ? manySchedules : fewSchedules;
    uint64_t budget = 1'000'000 + lastSteps * scheduleStepFactor;
    for (unsigned seed = 0; seed < otherSchedules && !agreeing.empty(); ++seed) {
      Result<LegalResults> other =
          runBounded({seed ? Schedule::Kind::Random : Schedule::Kind::Backward, seed, budget});
      if (!other)
        return other.failure().kind == Failure::Kind::Undefined ? Status(other.failure())
                                                                : Status();
      std::erase_if(agreeing, [&](size_t index) {
        return !absorb(results.buffers[index], other->buffers[index]);
      });
    }
    for (size_t index : agreeing) {
      forgetSchedule(results.buffers[index]);
      results.agreeingSchedules = 1 + otherSchedules;
      results.hasSampledOrders = true;
    }
    return {};
  }

  Executable executable;
  const Launch &launch;
  BoundSettings settings;
  Contention contention;
  uint64_t lastSteps = 0;
};

} // namespace

Result<LegalResults> findLegalResults(const Plan &plan, const Launch &launch,
                                      const BoundSettings &settings) {
  return LegalSearch(plan, launch, settings).run();
}

} // namespace tilecheck
