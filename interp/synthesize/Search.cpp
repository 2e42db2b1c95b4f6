#include "interp/synthesize/Search.h"

#include "interp/LegalResults.h"
#include "interp/engine/Machine.h"
#include "interp/synthesize/Candidates.h"
#include "interp/synthesize/Fit.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

constexpr Limits smallLaunch{.steps = 2'000'000, .bytes = uint64_t{16} << 20};
/// For a kernel whose own constants make it large.
constexpr Limits largeLaunch{.steps = 30'000'000, .bytes = uint64_t{512} << 20};
/// What the search may spend on a launch that works, on one that misses stores, and on finding one.
constexpr uint64_t stepsToImprove = 2'000'000;
constexpr uint64_t stepsToReachStores = 6'000'000;
constexpr uint64_t stepsToSucceed = 12'000'000;
/// A guess that works gives way only to one that is clearly better, since the first is the
/// likeliest.
constexpr int64_t leastGain = 40;
constexpr size_t maxAttempts = 400;
constexpr unsigned randomAttempts = 64;

struct Choice {
  /// For each parameter, one of its candidates.
  std::vector<Value> values;
  uint32_t openCount = 0;

  bool operator==(const Choice &) const = default;
};

bool works(const TriedGuess &attempt) {
  return !attempt.seen.fault && attempt.quality.reachedStores;
}

bool isUndetermined(const StoredValue &value, const LegalBuffer &buffer) {
  const auto *interval = std::get_if<Interval>(&value.legal);
  return ((value.taints | buffer.taints) & taint::undetermined) ||
         (interval && !interval->isPoint() && !interval->isFinite());
}

class InputSearch {
public:
  InputSearch(const Problem &problem, Limits limits)
      : problem(problem), trials(problem, limits), candidates(findCandidates(problem)) {
    for (const Candidates &one : candidates) {
      TILECHECK_ASSERT(!one.values.empty());
      choice.values.push_back(one.values.front());
    }
    attempt(choice);
  }

  void improve() {
    while (tryMorePrograms() || tryRoles() || (!works(*best) && tryAtRandom())) {
    }
    restoreSizes();
  }

  /// The last resort, as for a size that ends both a wide mask and a loop of single steps.
  void shrinkSizes() {
    for (int64_t size : {16, 2}) {
      Choice next = choice;
      for (auto [position, one] : llvm::enumerate(candidates))
        if (one.role == Role::Size && llvm::is_contained(one.values, Value(Number(size))))
          next.values[position] = Number(size);
      if (hasHitLimit())
        attempt(next);
    }
  }

  bool hasHitLimit() const { return best->seen.fault && best->seen.fault->isLimit; }

  TriedGuess finish() {
    best->launch = trials.launchOf(best->guess, best->seen.extents);
    return std::move(*best);
  }

private:
  bool mayGoOn() const {
    uint64_t budget = stepsToSucceed;
    if (works(*best))
      budget =
          best->quality.reachedStores < best->quality.stores ? stepsToReachStores : stepsToImprove;
    return tried.size() < maxAttempts && trials.spentSteps < budget;
  }

  bool tryMorePrograms() {
    return problem.isGridMissing && llvm::any_of(programCandidates(problem), [&](uint32_t count) {
             return best->quality.wantsMorePrograms && mayGoOn() && attempt({choice.values, count});
           });
  }

  /// A lock that works is left alone, and so are the bounds of a range that is meant to be empty.
  bool isSettled(Role role) const {
    return works(*best) && (role == Role::Signal || (problem.emptiedBy && role != Role::FloatData));
  }

  /// Floats come first, since they seldom need a new grid.
  bool tryRoles() {
    using enum Role;
    bool hasImproved = false;
    for (Role role : {FloatData, Float, Size, IntegerData, Integer, Stride, Signal}) {
      std::vector<size_t> group;
      for (unsigned position : best->quality.suspects.set_bits())
        if (candidates[position].role == role && !isSettled(role))
          group.push_back(position);
      // One alone often cannot help.
      hasImproved |= tryTogether(group);
      for (size_t position : group)
        hasImproved |= tryTogether({position});
    }
    return hasImproved;
  }

  /// Gives the group's suspects their first candidates, then their second, and so on.
  bool tryTogether(const std::vector<size_t> &group) {
    bool hasImproved = false;
    for (size_t rank = 0; mayGoOn(); ++rank) {
      Choice next = choice;
      bool isNew = false;
      for (size_t position : group)
        if (best->quality.suspects.test(position) && rank < candidates[position].values.size()) {
          next.values[position] = candidates[position].values[rank];
          isNew = true;
        }
      if (!isNew)
        break;
      hasImproved |= attempt(next);
    }
    return hasImproved;
  }

  /// A size that changed along with others, and need not have, gets its partly filled block back.
  void restoreSizes() {
    for (auto [position, one] : llvm::enumerate(candidates)) {
      Choice next = choice;
      next.values[position] = one.values.front();
      if (one.role == Role::Size && works(*best) && mayGoOn())
        attempt(next, -leastGain);
    }
  }

  bool tryAtRandom() {
    for (unsigned round = 0; round < randomAttempts && mayGoOn(); ++round) {
      Choice next = choice;
      for (unsigned position : best->quality.suspects.set_bits())
        if (const std::vector<Value> &values = candidates[position].values; random.below(2))
          next.values[position] = values[random.below(values.size())];
      if (attempt(next))
        return true;
    }
    return false;
  }

  bool changesSteering(const Choice &next) const {
    return next.openCount != choice.openCount ||
           llvm::any_of(problem.missing.set_bits(), [&](unsigned position) {
             return next.values[position] != choice.values[position] &&
                    problem.flow.steering.test(position);
           });
  }

  /// Gives whether `next` is the best so far. It has to beat a guess that works by `gain`.
  bool attempt(const Choice &next, int64_t gain = leastGain) {
    if (llvm::is_contained(tried, next))
      return false;
    tried.push_back(next);
    TriedGuess made{{.values = next.values,
                     .leads = std::vector<int64_t>(candidates.size()),
                     .openCount = next.openCount}};
    Sources madeGridSuspects = gridSuspects;
    if (!best || changesSteering(next)) {
      madeGridSuspects = fit(trials, made.guess);
    } else {
      made.guess = best->guess;
      for (auto [value, old, now] : llvm::zip_equal(made.guess.values, choice.values, next.values))
        value = now == old ? value : now;
    }
    made.seen = trials.run(made.guess, {});
    made.quality = assess(problem, made.guess, made.seen, madeGridSuspects);
    auto isBetter = [&] {
      return !best || made.quality.penalty + (works(*best) ? gain : 0) < best->quality.penalty;
    };
    if (isBetter() && !made.seen.fault) {
      examine(made);
      made.quality = assess(problem, made.guess, made.seen, madeGridSuspects);
    }
    if (!isBetter())
      return false;
    best = std::move(made);
    choice = next;
    gridSuspects = madeGridSuspects;
    return true;
  }

  /// Asks the engine what a trial cannot tell: whether programs that share a place race and, where
  /// that is cheap, which results are undetermined.
  void examine(TriedGuess &made) {
    constexpr uint64_t maxStepsToBound = 2000;
    constexpr uint64_t boundingCost = 40;
    constexpr uint64_t raceCheckCost = 8;
    Observation &seen = made.seen;
    bool isCheap = seen.steps <= maxStepsToBound;
    if (!isCheap && !seen.hasSharing && !problem.hasSignals)
      return;
    Launch launch = trials.launchOf(made.guess, seen.extents);
    RunSettings settings = problem.settings;
    settings.maxSteps = trials.limits.steps;
    settings.checksRaces = true;
    trials.spentSteps += seen.steps * (isCheap ? boundingCost : raceCheckCost);
    if (!isCheap) {
      if (Result<RunReport> report = interpret(problem.plan, launch, settings); !report)
        seen.fault = {.failure = report.failure(), .rival = 0};
      return;
    }
    Result<LegalResults> legal = findLegalResults(problem.plan, launch, {settings});
    if (!legal) {
      if (legal.failure().kind == Failure::Kind::Undefined)
        seen.fault = {.failure = legal.failure(), .rival = 0};
      return;
    }
    for (const LegalBuffer &buffer : legal->buffers)
      for (const StoredValue &value : buffer.stored) {
        ++seen.boundedElements;
        seen.undeterminedElements += isUndetermined(value, buffer);
      }
  }

  const Problem &problem;
  Trials trials;
  std::vector<Candidates> candidates;
  Random random{problem.seed};
  std::vector<Choice> tried;
  Choice choice;
  Sources gridSuspects;
  std::optional<TriedGuess> best;
};

} // namespace

TriedGuess search(const Problem &problem) {
  InputSearch small(problem, smallLaunch);
  small.improve();
  if (!small.hasHitLimit())
    return small.finish();
  InputSearch large(problem, largeLaunch);
  large.improve();
  large.shrinkSizes();
  return large.finish();
}

} // namespace tilecheck::inputs
