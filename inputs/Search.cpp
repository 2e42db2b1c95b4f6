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
/// A guess that works gives way only to one that is clearly better, since the first is the likeliest.
constexpr int64_t leastGain = 40;
constexpr size_t maxAttempts = 400;
constexpr unsigned randomAttempts = 64;

struct Choice {
  /// For each parameter, one of its candidates.
  std::vector<Value> values;
  bool isWide = false;

  bool operator==(const Choice &) const = default;
};

bool works(const Attempt &attempt) { return !attempt.seen.fault && attempt.quality.reachedStores; }

class Search {
public:
  Search(const Problem &problem, Limits limits)
      : problem(problem), trials(problem, limits), candidates(findCandidates(problem)) {
    for (const Candidates &one : candidates)
      choice.values.push_back(one.values.front());
    attempt(choice);
  }

  void improve() {
    while (tryWideGrid() || tryRoles() ||  (!works(*best) && tryAtRandom())) {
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

  bool tryWideGrid() {
    return problem.isGridMissing && best->quality.wantsMorePrograms && mayGoOn() &&
           attempt({choice.values, true});
  }

  /// Floats come first, since they seldom need a new grid.
  bool tryRoles() {
    using enum Role;
    bool hasImproved = false;
    for (Role role : {FloatData, Float, Size, IntegerData, Integer, Stride, Signal}) {
      std::vector<size_t> group;
      for (unsigned position : best->quality.suspects.set_bits())
        if (candidates[position].role == role && (role != Signal || !works(*best)))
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
    return next.isWide != choice.isWide || llvm::any_of(problem.missing.set_bits(), [&](unsigned position) {
      return next.values[position] != choice.values[position] && problem.flow.steering.test(position);
    });
  }

  /// Gives whether `next` is the best so far.
  bool attempt(const Choice &next) {
    if (llvm::is_contained(tried, next))
      return false;
    tried.push_back(next);
    Attempt made{{.values = next.values, .leads = std::vector<int64_t>(candidates.size()), .isWide = next.isWide}};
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
    auto isBetter = [&] { return !best || made.quality.penalty + (works(*best) ? leastGain : 0) < best->quality.penalty; };
    if (isBetter() && !made.seen.fault && (made.seen.hasSharing || problem.hasSignals)) {
      findRace(made);
      made.quality = assess(problem, made.guess, made.seen, madeGridSuspects);
    }
    if (getenv("DBG")) { fprintf(stderr,"pen %ld spent %lu steps %lu grid %u,%u,%u %s |", made.quality.penalty, trials.spentSteps, made.seen.steps, made.guess.grid[0],made.guess.grid[1],made.guess.grid[2], made.seen.fault?made.seen.fault->failure.message.c_str():""); for (auto &v: made.guess.values) { if (auto *n=std::get_if<Number>(&v)) fprintf(stderr," %s",spell(*n).c_str()); else if (auto *f=std::get_if<Fill>(&v); f && !isFloat(f->type)) fprintf(stderr," %s",problem.spell(0,*f,0).c_str()); } fprintf(stderr,"\n"); } //DBG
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
