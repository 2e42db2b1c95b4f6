#include "interp/LegalResults.h"

#include "interp/engine/Scheduler.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// Beside the forward one: the backward one, and random ones.
constexpr unsigned otherSchedules = 7;
/// Ranges cost extra steps inside combiners. The concrete run has shown that the kernel ends.
constexpr uint64_t boundedStepFactor = 256;
/// What another schedule may cost, in forward runs, before it is given up.
constexpr uint64_t scheduleStepFactor = 64;

bool dependsOnSchedule(const LegalBuffer &buffer) {
  return (buffer.doubts & doubt::schedule) ||
         llvm::any_of(buffer.stored,
                      [](const StoredValue &value) { return value.doubts & doubt::schedule; });
}

bool haveSameValues(const LegalBuffer &a, const LegalBuffer &b) {
  auto isSame = [](Doubts x, Doubts y) { return !((x ^ y) & ~doubt::schedule); };
  return isSame(a.doubts, b.doubts) &&
         llvm::equal(a.stored, b.stored, [&](const StoredValue &x, const StoredValue &y) {
           return x.offset == y.offset && x.type == y.type && isSame(x.doubts, y.doubts) &&
                  (x.legal == y.legal || !((x.doubts | y.doubts | a.doubts) & doubt::schedule));
         });
}

void forgetSchedule(LegalBuffer &buffer) {
  buffer.doubts &= ~doubt::schedule;
  for (StoredValue &value : buffer.stored)
    value.doubts &= ~doubt::schedule;
}

class Search {
public:
  Search(const Plan &plan, const Launch &launch, BoundSettings settings)
      : executable(plan), launch(launch), settings(std::move(settings)),
        contention(launch.buffers.size()) {
    this->settings.run.print = nullptr;
  }

  Result<LegalResults> run() {
    // Most faults, and an endless loop, show at a fraction of the cost without ranges.
    Launch scratch = launch;
    Machine concrete(executable, scratch, settings.run);
    TILECHECK_TRY(runPrograms(concrete));
    settings.run.maxSteps = llvm::SaturatingMultiply(settings.run.maxSteps, boundedStepFactor);

    Result<LegalResults> results = runBounded({});
    while (results && std::exchange(contention.cameTooLate, false))
      results = runBounded({});
    if (results)
      TILECHECK_TRY(tryOtherSchedules(*results));
    return results;
  }

private:
  Result<LegalResults> runBounded(Schedule schedule) {
    Launch scratch = launch;
    Machine machine(executable, scratch, settings.run, schedule);
    machine.history.emplace(machine.memory, contention);
    machine.shadow.emplace(machine.memory);
    machine.mayFuse = settings.mayFuse;
    machine.isThorough = settings.isThorough;
    TILECHECK_TRY(runPrograms(machine));
    lastSteps = machine.steps;

    LegalResults results{.warnings = std::move(machine.warnings),
                         .caveat = std::move(machine.caveat),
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

    uint64_t budget = 1'000'000 + lastSteps * scheduleStepFactor;
    for (unsigned seed = 0; seed < otherSchedules && !agreeing.empty(); ++seed) {
      Result<LegalResults> other =
          runBounded({seed ? Schedule::Kind::Random : Schedule::Kind::Backward, seed, budget});
      if (!other)
        return other.failure().kind == Failure::Kind::Undefined ? Status(other.failure())
                                                                : Status();
      std::erase_if(agreeing, [&](size_t index) {
        return !haveSameValues(results.buffers[index], other->buffers[index]);
      });
    }
    for (size_t index : agreeing) {
      forgetSchedule(results.buffers[index]);
      results.agreeingSchedules = 1 + otherSchedules;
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
  return Search(plan, launch, settings).run();
}

} // namespace tilecheck
