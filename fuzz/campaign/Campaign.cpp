#include "fuzz/campaign/Campaign.h"

#include "fuzz/campaign/Begin.h"
#include "fuzz/campaign/Folder.h"
#include "fuzz/campaign/Job.h"
#include "fuzz/campaign/Summary.h"

#include <poll.h>

namespace tilecheck::campaign {
namespace {

using Clock = std::chrono::steady_clock;

/// The most work that `kill -9` makes the next run do again.
constexpr Seconds saveInterval{2};
constexpr int pollMilliseconds = 100;

/// Gives out the tasks, and is alone in changing the books.
class Campaign {
public:
  Campaign(const Settings &settings, Folder &folder, Ledger &ledger, Clock::time_point start)
      : settings(settings), folder(folder), ledger(ledger), totals(ledger.record.totals),
        start(start), earlierSeconds(totals.seconds) {
    for (unsigned number = 0; number < settings.jobs; ++number)
      jobs.emplace_back(settings, ledger.record.setup, number);
    // A run that starts after the end is there to finish the reductions, however long they take.
    if (settings.time && earlierSeconds < settings.time->count())
      lastMoment = *settings.time + std::max(Seconds(30), *settings.time / 20);
  }

  Status run() {
    TILECHECK_TRY(save());
    Status status = work();
    jobs.clear();
    Status saved = save();
    return status ? saved : status;
  }

private:
  Status work() {
    while (!settings.shouldStop() && !(lastMoment && now() > *lastMoment)) {
      TILECHECK_TRY(assign());
      if (llvm::none_of(jobs, [](const Job &job) { return job.task.has_value(); }))
        break;
      TILECHECK_TRY(await());
      if (now() - lastSave >= saveInterval)
        TILECHECK_TRY(save());
      if (now() - lastStatus >= settings.statusInterval) {
        lastStatus = now();
        settings.showStatus(statusLine(ledger));
      }
    }
    return {};
  }

  /// On the campaign's clock, which it sets.
  Seconds now() {
    totals.seconds = earlierSeconds + Seconds(Clock::now() - start).count();
    return Seconds(totals.seconds);
  }

  Status save() {
    lastSave = now();
    Seconds own = ownCpuTime();
    totals.ownSeconds += (own - std::exchange(countedCpuTime, own)).count();
    return folder.save(ledger.record, ledger.progress);
  }

  std::optional<Task> choose() {
    double left = settings.time ? (*settings.time - now()).count() : INFINITY;
    bool mayTest = left > 0 && ledger.hasSeeds(settings.seeds);
    Allowance allowance{.isRationed = mayTest && left * settings.jobs > ledger.backlogSeconds()};
    for (const Job &job : jobs)
      if (job.task && job.task->isReduction())
        allowance.runningSeconds += job.busyTime().count();
    if (lastMoment)
      allowance.roomForHangs =
          (*lastMoment - now()) /
          (Seconds(settings.check.compiler.compileSeconds + 30) + settings.reductionTime);
    if (std::optional<Task> reduction = ledger.takeReduction(allowance))
      return reduction;
    return mayTest ? ledger.takeTest(settings.seeds) : std::nullopt;
  }

  Status assign() {
    for (Job &job : jobs)
      if (std::optional<Task> task = job.task ? std::nullopt : choose())
        TILECHECK_TRY(job.start(std::move(*task)));
    return {};
  }

  Status await() {
    std::vector<pollfd> watched;
    watched.reserve(jobs.size());
    for (Job &job : jobs)
      watched.push_back({job.descriptor(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), pollMilliseconds);
    for (auto [job, watch] : llvm::zip_equal(jobs, watched))
      if ((watch.revents || job.isOverdue()) && !settings.shouldStop())
        TILECHECK_TRY(collect(job));
    return {};
  }

  Status collect(Job &job) {
    std::optional<Outcome> result = TILECHECK_GET(job.collect());
    const std::optional<Outcome> &outcome = result;
    if (!outcome || settings.shouldStop())
      return {};
    if (outcome->isFatal)
      return badInput("", outcome->message);
    Task task = std::exchange(job.task, std::nullopt).value();
    if (!task.isReduction() && outcome->verdict != Ending::Agree)
      TILECHECK_TRY(folder.log(task.seed, *outcome));
    now();
    const FindingRecord *finding = ledger.finish(task, *outcome, job.busyTime().count());
    if (!ledger.progress.moves.empty() || task.isReduction())
      TILECHECK_TRY(save());
    folder.discard(task.output);
    if (finding && !finding->isSuppressed)
      settings.announce(findingLine(ledger.record, *finding));
    return {};
  }

  const Settings &settings;
  Folder &folder;
  Ledger &ledger;
  Totals &totals;
  std::list<Job> jobs;
  Clock::time_point start;
  double earlierSeconds;
  /// When reductions that are still running are given up.
  std::optional<Seconds> lastMoment;
  Seconds lastSave{0};
  Seconds lastStatus{earlierSeconds};
  Seconds countedCpuTime = ownCpuTime();
};

} // namespace

Result<Answer> runCampaign(const Settings &settings, Notes &notes) {
  Folder folder(settings.folder);
  std::optional<Folder::Saved> opened = TILECHECK_GET(folder.open());
  std::optional<Folder::Saved> &earlier = opened;
  Setup setup = TILECHECK_GET(chooseSetup(settings, earlier ? &earlier->record.setup : nullptr));
  Folder::Saved saved = earlier.value_or(Folder::Saved{{settings.folder, setup}});
  Ledger ledger(std::move(saved.record), std::move(saved.progress), settings.suppressions);
  uint64_t before = ledger.record.totals.programs;
  if (!earlier && settings.shard.count > 1 && !settings.firstSeed)
    notes.push_back(concat("shards split one campaign only if they have one first seed; give the "
                           "others --seed ",
                           setup.firstSeed));
  settings.announce(
      concat(earlier ? concat("going on after ", plural(before, "program"), ", ") : "",
             "testing Triton ", setup.triton, " against ", nameOf(setup.against), " from seed ",
             setup.firstSeed, " with ", plural(settings.jobs, "job")));

  if (Status status = Campaign(settings, folder, ledger, Clock::now()).run(); !status) {
    Failure failure = status.failure();
    if (isCampaign(settings.folder))
      failure.detail += "the campaign is kept as it was last saved, and the same command goes on\n";
    return failure;
  }
  if (earlier && ledger.record.totals.programs == before && !settings.shouldStop())
    notes.emplace_back("no program was left to test; a larger --time or --count goes on");
  return summarize(ledger, settings.shouldStop());
}

} // namespace tilecheck::campaign
