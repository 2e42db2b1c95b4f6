#include "interp/OtherSchedules.h"

#include "interp/Handlers.h"
#include "interp/sample/Drift.h"
#include "interp/sample/Outcomes.h"
#include "interp/sample/SharedPart.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck {
namespace {

/// The forward one, the backward one, and random ones.
constexpr unsigned fewSchedules = 8;
constexpr unsigned manySchedules = 64;

class OtherSchedules {
public:
  OtherSchedules(Runs &runs, LegalResults &results)
      : runs(runs), settings(runs.settings), results(results),
        shared(runs.executable, runs.launch, results.buffers),
        count(settings.isThorough ? manySchedules : fewSchedules) {}

  Status run() {
    bool isSettled = false;
    if (!settings.isThorough && !settings.run.observer)
      isSettled = TILECHECK_GET(followDrift());
    if (!isSettled)
      TILECHECK_TRY(mergeRanges());
    results.agreeingSchedules = count;
    results.hasSampledOrders = true;
    return {};
  }

private:
  /// Hands the results of each to `take`, until it says false.
  Status runEach(Domain domain, llvm::function_ref<bool(const LegalResults &)> take) {
    std::vector<Runs::Sample> samples;
    for (unsigned index = 1; index < count; ++index)
      samples.push_back({.schedule = runs.schedule(index), .domain = domain});
    results.otherWitnesses.clear();
    Status status;
    runs.sample(makeExecutable(shared.plan), samples, [&](Result<LegalResults> other) {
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

  /// Gives whether runs without ranges have told enough, as they do of running totals.
  Result<bool> followDrift() {
    Contention onlyRaces(results.buffers.size());
    onlyRaces.followsSchedule = false;
    onlyRaces.racingWriters = runs.contention.racingWriters;
    onlyRaces.races = runs.contention.races;
    llvm::SaveAndRestore outer(runs.contention, std::move(onlyRaces));

    std::map<size_t, Drift> drifts;
    for (auto [index, buffer] : llvm::enumerate(results.buffers))
      if (dependsOnSchedule(buffer))
        drifts.try_emplace(index, buffer, runs.launch.buffers[index], results.witness[index]);
    bool isDrift = true;
    TILECHECK_TRY(runEach(Domain::Concrete, [&](const LegalResults &other) {
      for (auto &[index, drift] : drifts)
        isDrift = isDrift && drift.include(other.witness[index]);
      return isDrift;
    }));

    std::vector<LegalBuffer> settled = results.buffers;
    for (const auto &[index, drift] : drifts) {
      std::optional<StoredValues> values = isDrift ? drift.conclude() : std::nullopt;
      if (!values)
        return false;
      settled[index].stored = std::move(*values);
      settled[index].taints &= ~taint::schedule;
    }
    results.buffers = std::move(settled);
    return true;
  }

  Status mergeRanges() {
    std::map<size_t, Outcomes> outcomes;
    for (auto [index, buffer] : llvm::enumerate(results.buffers))
      if (dependsOnSchedule(buffer))
        outcomes[index].include(buffer);
    TILECHECK_TRY(runEach(Domain::Bounded, [&](const LegalResults &other) {
      for (auto &[index, seen] : outcomes)
        seen.include(other.buffers[index]);
      return true;
    }));

    if (settings.isThorough)
      results.possible = results.buffers;
    for (auto &[index, seen] : outcomes) {
      if (settings.isThorough)
        results.possible[index] = Outcomes(seen).conclude(Inference::Possible, !runs.hasSeenNaN);
      results.buffers[index] = seen.conclude(Inference::Likely, !runs.hasSeenNaN);
    }
    return {};
  }

  Runs &runs;
  const BoundSettings &settings;
  LegalResults &results;
  SharedPart shared;
  unsigned count;
};

} // namespace

Status tryOtherSchedules(Runs &runs, LegalResults &results) {
  if (llvm::none_of(results.buffers, dependsOnSchedule))
    return {};
  Status status = OtherSchedules(runs, results).run();
  return status || status.failure().kind == Failure::Kind::Undefined ? status : Status();
}

} // namespace tilecheck
