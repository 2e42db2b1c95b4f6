#include "fuzz/replay/Replay.h"

#include "case/CaseTree.h"
#include "case/Override.h"
#include "fuzz/replay/Bisect.h"
#include "oracle/check/Files.h"
#include "oracle/check/Launches.h"

#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <mutex>

namespace tilecheck::replay {
namespace {

constexpr size_t mostColumns = 26;

/// A tree may hold thousands of cases.
void dropBulk(Verdict &verdict) {
  // Only a swap frees a string's memory.
  std::string().swap(verdict.blame.irBefore);
  std::string().swap(verdict.blame.irAfter);
  verdict.outputs.reset();
  verdict.grounds.launches.clear();
  if (verdict.emulated) {
    Emulated figures = *verdict.emulated;
    std::string().swap(figures.listing);
    std::string().swap(figures.codeObject);
    if (figures.completion)
      figures.completion->outputs.clear();
    verdict.emulated = std::make_shared<const Emulated>(std::move(figures));
  }
}

/// One case under one Triton.
class Attempt {
public:
  Attempt(const Settings &settings, Checker &checker) : settings(settings), checker(checker) {}

  /// A row with one cell.
  Row run(const TreeEntry &entry) {
    Verdict verdict;
    try {
      verdict = Verdict::of(examine(entry));
    } catch (const std::bad_alloc &) {
      verdict = Verdict::of(inconclusive(entry.path, "this machine ran out of memory"));
    }
    if (Status saved = saveCodeIfCited(verdict); !saved)
      verdict.warnings.push_back({saved.failure().place, saved.failure().message});
    dropBulk(verdict);
    std::optional<FindingStatus> status = known ? std::optional(statusOf(verdict)) : std::nullopt;
    return {entry.name,
            against,
            target,
            known ? known->describe() : "",
            {{std::move(verdict), std::exchange(checker.notes, {}), status}}};
  }

private:
  /// A finding's target is insisted on. Any other case moves to the GPU's own, as under `diff`.
  Status choose(Case &source) {
    if (known && !known->target.empty())
      source.target = known->target;
    ownTarget = targetOf({}, source);
    target = targetOf(settings.request, source);
    Situation situation{.asked = settings.against,
                        .target = targetNamed(known ? target : settings.request.target),
                        .wantsCompiler = !settings.pythons.empty() ||
                                         namesCompiler(settings.request, settings.check),
                        .known = known ? &*known : nullptr,
                        .withoutGpu = Against::Passes};
    // A GPU would tell no more of a pass that is known to be guilty.
    if (!situation.asked && known && !known->against && !known->pass.empty() &&
        known->canShowIn(Against::Passes))
      situation.asked = Against::Passes;
    against = chooseAgainst(situation);
    if (against == Against::Recorded)
      return {};
    if (against == Against::Gpu) {
      // With no GPU at all, the error speaks of both vendors.
      TILECHECK_TRY(findGpuFor({}));
      TILECHECK_TRY(findGpuFor(situation.target));
    }
    Notes ignoredNotes;
    Target chosen = TILECHECK_GET(
        TargetChooser(settings.request.target, ignoredNotes).choose(source, *against));
    target = chosen.name();
    return {};
  }

  Result<Verdict> examine(const TreeEntry &entry) {
    if (entry.kind == TreeEntry::Kind::Unreadable)
      return badInput(entry.path, entry.problem);
    if (entry.kind == TreeEntry::Kind::Case) {
      known = TILECHECK_GET(readExpectation(entry.path));
    }
    CaseRequest request = settings.request;
    request.input = entry.path;
    Case source = TILECHECK_GET(openCase(request, checker.notes));
    TILECHECK_TRY(choose(source));

    Case kernel = source.withoutBuffers();
    Result<Verdict> launched = checkLaunches(
        std::move(source), request,
        against == Against::Gpu ? LaunchBudget{.count = 1} : LaunchBudget(),
        [&](const Subject &subject) { return checker.check(subject, *against); }, checker.notes);
    Verdict verdict = launched ? std::move(*launched)
                               : checker.checkUnrunnable(kernel, launched.failure(), *against);
    if (known)
      compileIfNeeded(verdict, *known, kernel, checker);
    return verdict;
  }

  FindingStatus statusOf(const Verdict &verdict) const {
    if (verdict.isBug())
      return known->isMetBy(verdict) ? FindingStatus::Same : FindingStatus::Different;
    // Agreement elsewhere says nothing about the place where it failed.
    bool isAsFound = against && against != Against::Recorded && known->canShowIn(*against) &&
                     (ownTarget.empty() || target == ownTarget) && settings.request.options.empty();
    // The emulator sees neither ptxas's mistakes nor IR that is wrong only in principle.
    if (against == Against::Emulator && known->against != against)
      isAsFound &= known->verdict == Verdict::Kind::Crash && known->canShowIn(Against::Passes);
    return isMended(verdict) && isAsFound ? FindingStatus::Fixed : FindingStatus::Unknown;
  }

  const Settings &settings;
  Checker &checker;
  std::optional<Expectation> known;
  std::optional<Against> against;
  std::string target, ownTarget;
};

Result<std::vector<Column>> findColumns(const Settings &settings) {
  if (settings.against == Against::Recorded) {
    if (!settings.pythons.empty())
      return badInput("--python", "no Triton takes part in `--against recorded`");
    return std::vector<Column>{{"A"}};
  }
  if (settings.pythons.size() > mostColumns)
    return badInput("--python", concat("give at most ", mostColumns));
  std::vector<Column> columns;
  for (const std::string &named :
       settings.pythons.empty() ? std::vector<std::string>{""} : settings.pythons) {
    std::string python = findPython(named);
    Worker worker = TILECHECK_GET(Worker::start(python));
    columns.push_back(
        {std::string(1, static_cast<char>('A' + columns.size())), python, worker.tritonVersion()});
  }
  return columns;
}

} // namespace

Result<Outcome> replayTree(const Settings &settings) {
  TILECHECK_TRY(parseCompileOptions(settings.request.options));
  CaseTree tree = TILECHECK_GET(listCaseTree(settings.request.input));
  const std::vector<TreeEntry> &entries = tree.entries;
  if (entries.empty() && !tree.hasCampaign)
    return badInput(settings.request.input, "it holds no campaign, no case and no IR file");
  if (settings.against == Against::Gpu)
    TILECHECK_TRY(findGpuFor({}));
  std::vector<Column> columns = TILECHECK_GET(findColumns(settings));

  size_t width = columns.size(), finished = 0;
  std::vector<Row> attempts(entries.size() * width);
  std::mutex reporting;
  std::atomic<size_t> next = 0;
  // One task for each thread, since a checker keeps its Triton running.
  auto work = [&] {
    Notes notes;
    std::vector<std::unique_ptr<Checker>> checkers;
    for (const Column &column : columns) {
      CheckSettings each = settings.check;
      each.compiler.target = settings.request.target;
      each.compiler.python = column.python;
      checkers.push_back(std::make_unique<Checker>(std::move(each), notes));
    }
    for (size_t number = next++; number < attempts.size(); number = next++) {
      const TreeEntry &entry = entries[number / width];
      attempts[number] = Attempt(settings, *checkers[number % width]).run(entry);
      std::scoped_lock lock(reporting);
      settings.progress(concat("replayed ", ++finished, " of ", attempts.size(), ": ", entry.name));
    }
  };
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(settings.jobs));
  std::vector<std::shared_future<void>> tasks;
  while (tasks.size() < std::min<size_t>(pool.getMaxConcurrency(), attempts.size()))
    tasks.push_back(pool.async(work));
  for (const std::shared_future<void> &task : tasks)
    task.get(); // Passes on a lack of memory.

  Outcome outcome{std::move(columns)};
  for (auto [number, attempt] : llvm::enumerate(attempts)) {
    if (number % width == 0)
      outcome.rows.push_back(std::move(attempt));
    else
      outcome.rows.back().cells.push_back(std::move(attempt.cells.front()));
  }
  return outcome;
}

} // namespace tilecheck::replay
