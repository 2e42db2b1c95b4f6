#include "inputs/Search.h"

#include "inputs/Candidates.h"
#include "inputs/Fit.h"
#include "interp/engine/Machine.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

constexpr Limits smallLaunch{.steps = 2'000'000, .bytes = uint64_t{16} << 20};
/// For a kernel whose own constants make it large.
constexpr Limits largeLaunch{.steps = 100'000'000, .bytes = uint64_t{512} << 20};
/// What the search may spend on improving a launch that works, and on finding one.
constexpr uint64_t stepsToImprove = 2'000'000;
constexpr uint64_t stepsToSucceed = 20'000'000;
constexpr size_t maxAttempts = 400;
constexpr unsigned randomAttempts = 64;

/// For each parameter, one of its candidates.
using Choice = std::vector<Value>;

bool works(const Attempt &attempt) { return !attempt.seen.fault && attempt.quality.reachedStores; }

class Search {
public:
  Search(const Problem &problem, Limits limits)
      : problem(problem), trials(problem, limits), candidates(findCandidates(problem)) {
    for (const Candidates &one : candidates)
      choice.push_back(one.values.front());
    attempt(choice);
  }

  void improve() {
    while (tryRoles() || tryEach() || (!works(*best) && tryAtRandom())) {
    }
  }

  Attempt finish() {
    best->launch = trials.launchOf(best->guess, best->seen.extents);
    return std::move(*best);
  }

private:
  bool mayGoOn() const {
    return tried.size() < maxAttempts &&
           trials.spentSteps < (works(*best) ? stepsToImprove : stepsToSucceed);
  }

  /// Gives all suspects of one role their next candidate together: one alone often cannot help.
  bool tryRoles() {
    bool hasImproved = false;
    for (Role role : {Role::Size, Role::IntegerData, Role::Integer, Role::FloatData}) {
      std::vector<size_t> group;
      for (unsigned position : best->quality.suspects.set_bits())
        if (candidates[position].role == role)
          group.push_back(position);
      if (group.size() > 1)
        hasImproved |= tryTogether(group);
    }
    return hasImproved;
  }

  bool tryEach() {
    bool hasImproved = false;
    for (size_t position = 0; position < candidates.size(); ++position)
      hasImproved |= tryTogether({position});
    return hasImproved;
  }

  bool tryTogether(const std::vector<size_t> &group) {
    bool hasImproved = false;
    for (size_t rank = 0; mayGoOn(); ++rank) {
      Choice next = choice;
      bool isNew = false;
      for (size_t position : group)
        if (best->quality.suspects.test(position) && rank < candidates[position].values.size()) {
          next[position] = candidates[position].values[rank];
          isNew = true;
        }
      if (!isNew)
        break;
      hasImproved |= attempt(next);
    }
    return hasImproved;
  }

  bool tryAtRandom() {
    for (unsigned round = 0; round < randomAttempts && mayGoOn(); ++round) {
      Choice next = choice;
      for (unsigned position : best->quality.suspects.set_bits())
        if (const std::vector<Value> &values = candidates[position].values; random.below(2))
          next[position] = values[random.below(values.size())];
      if (attempt(next))
        return true;
    }
    return false;
  }

  bool changesSteering(const Choice &next) const {
    return llvm::any_of(problem.missing.set_bits(), [&](unsigned position) {
      return next[position] != choice[position] && problem.flow.steering.test(position);
    });
  }

  /// Gives whether `next` is the best so far.
  bool attempt(const Choice &next) {
    if (llvm::is_contained(tried, next))
      return false;
    tried.push_back(next);
    Attempt made{{.values = next, .leads = std::vector<int64_t>(next.size())}};
    Sources madeGridSuspects = gridSuspects;
    if (!best || changesSteering(next)) {
      madeGridSuspects = fit(trials, made.guess);
    } else {
      made.guess = best->guess;
      for (auto [value, old, now] : llvm::zip_equal(made.guess.values, choice, next))
        value = now == old ? value : now;
    }
    made.seen = trials.run(made.guess, {});
    made.quality = assess(problem, made.guess, made.seen, madeGridSuspects);
    auto isBetter = [&] { return !best || made.quality.penalty < best->quality.penalty; };
    if (isBetter() && !made.seen.fault && (made.seen.hasSharing || problem.hasSignals)) {
      findRace(made);
      made.quality = assess(problem, made.guess, made.seen, madeGridSuspects);
    }
    if (!isBetter())
      return false;
    best = std::move(made);
    choice = next;
    gridSuspects = madeGridSuspects;
    return true;
  }

  /// Programs may share a place under a lock, or write one value there. The engine can tell.
  void findRace(Attempt &made) {
    constexpr uint64_t costInRuns = 8;
    Launch launch = trials.launchOf(made.guess, made.seen.extents);
    RunSettings settings = problem.settings;
    settings.checksRaces = true;
    settings.maxSteps = trials.limits.steps;
    trials.spentSteps += costInRuns * made.seen.steps;
    if (Result<RunReport> report = interpret(problem.plan, launch, settings); !report)
      made.seen.fault = {.failure = report.failure(), .rival = 0};
  }

  const Problem &problem;
  Trials trials;
  std::vector<Candidates> candidates;
  Random random{problem.seed};
  std::vector<Choice> tried;
  Choice choice;
  Sources gridSuspects;
  std::optional<Attempt> best;
};

} // namespace

Attempt search(const Problem &problem) {
  Search small(problem, smallLaunch);
  small.improve();
  Attempt attempt = small.finish();
  if (!attempt.seen.fault || !attempt.seen.fault->isLimit)
    return attempt;
  Attempt large = Search(problem, largeLaunch).finish();
  return large.seen.fault && large.seen.fault->isLimit && !attempt.seen.fault->label
             ? std::move(attempt)
             : std::move(large);
}

} // namespace tilecheck::inputs
