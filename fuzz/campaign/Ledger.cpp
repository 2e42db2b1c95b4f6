#include "fuzz/campaign/Ledger.h"

#include "fuzz/campaign/Fingerprint.h"
#include "support/Assert.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace tilecheck::campaign {
namespace {

/// The parts of the jobs' time that may go to reducing the first failure with a signature, to
/// reducing later ones, and to waiting for a slow compiler.
constexpr double firstShare = 0.5, repeatShare = 0.2, waitingShare = 0.1;
/// For one signature.
constexpr uint64_t mostWaiting = 4, longestStreak = 10, mostFailedReductions = 3;
constexpr size_t mostReasons = 40, seedsPerReason = 5;

std::string findingFolder(const std::string &name) { return concat(findingsFolderName, "/", name); }

std::string workFolder(const char *job, uint64_t seed) {
  return concat(workFolderName, "/", job, "-", seed);
}

} // namespace

std::string generalized(std::string_view message) {
  constexpr size_t longest = 240;
  static const llvm::Regex place("(<[^<>]*>|[^ ]+):[0-9]+:[0-9]+: ");
  std::string text = printable(message.substr(0, 4 * longest));
  while (place.match(text))
    text = place.sub("", text);
  std::string general;
  for (llvm::StringRef rest = text; !rest.empty() && general.size() < longest;) {
    size_t digits = rest.take_while(llvm::isDigit).size();
    general += digits ? 'N' : rest.front();
    rest = rest.drop_front(std::max<size_t>(digits, 1));
  }
  return printable(general);
}

Ledger::Ledger(Record record, Progress progress, Suppressions suppressions)
    : record(std::move(record)), progress(std::move(progress)),
      suppressions(std::move(suppressions)) {
  for (FindingRecord &finding : this->record.findings)
    finding.isSuppressed =
        this->suppressions.match(finding.signature.text(), finding.name).has_value();
}

std::optional<uint64_t> Ledger::nextSeed(std::optional<uint64_t> seeds) const {
  const Setup &setup = record.setup;
  auto isWanted = [&](uint64_t seed) { return !seeds || seed - setup.firstSeed < *seeds; };
  for (uint64_t seed : progress.unfinished)
    if (!busy.contains(seed) && isWanted(seed))
      return seed;
  uint64_t fresh = setup.firstSeed + setup.shardIndex + progress.started * setup.shardCount;
  return isWanted(fresh) ? std::optional(fresh) : std::nullopt;
}

bool Ledger::hasSeeds(std::optional<uint64_t> seeds) const { return nextSeed(seeds).has_value(); }

std::optional<Task> Ledger::takeTest(std::optional<uint64_t> seeds) {
  std::optional<uint64_t> seed = nextSeed(seeds);
  if (!seed)
    return std::nullopt;
  if (!llvm::is_contained(progress.unfinished, *seed)) {
    progress.unfinished.push_back(*seed);
    ++progress.started;
  }
  busy.insert(*seed);
  return Task{.seed = *seed,
              .output = workFolder("test", *seed),
              .settled = settled(),
              .waitsForCompiler =
                  progress.waitingSeconds <= waitingShare * progress.testingSeconds};
}

uint64_t Ledger::countWaiting(const BugSignature &signature) const {
  return std::ranges::count(progress.waiting, signature, &Waiting::signature);
}

/// After `streak` reductions that gave nothing new, one failure in 2^streak is reduced. If its
/// program cannot hold any of the known bugs, one in 2^streak / 8 is.
std::vector<Settled> Ledger::settled() const {
  std::vector<Settled> all;
  all.reserve(silenced.size() + progress.trails.size());
  for (const BugSignature &signature : silenced)
    all.push_back({signature});
  for (const auto &[signature, trail] : progress.trails) {
    uint64_t period = uint64_t{1} << std::min(trail.streak, longestStreak);
    uint64_t queued = countWaiting(signature);
    auto crash = std::ranges::find(record.findings, findingName(signature), &FindingRecord::name);
    if (crash != record.findings.end() && signature.isOfCompiler()) {
      if (crash->isReduced || queued || trail.streak >= mostFailedReductions || signature.isHang())
        all.push_back({signature});
    } else if (queued >= mostWaiting || trail.skipped + 1 < period / 8) {
      all.push_back({signature});
    } else if (queued >= mostWaiting / 2 || trail.skipped + 1 < period) {
      for (const std::string &fingerprint : trail.fingerprints)
        all.push_back({signature, fingerprint});
    }
  }
  return all;
}

std::optional<Task> Ledger::takeReduction(const Allowance &allowance) {
  double spent = record.totals.reducingSeconds + allowance.runningSeconds;
  // Such a reduction keeps the GPU busy, outside the turns that the tests take.
  bool isGpuBusy = llvm::any_of(progress.waiting, [&](const Waiting &each) {
    return each.against == Against::Gpu && busy.contains(each.seed);
  });
  auto rank = [&](const Waiting &each) {
    // Until a wrong result is reduced, no other with its signature can be told from it.
    return std::tuple(each.signature.isHang(), !each.isFinding(), each.verdict == Ending::Crash,
                      !each.isNovel, progress.trails[each.signature].streak, each.size);
  };
  const Waiting *best = nullptr;
  for (const Waiting &each : progress.waiting) {
    double share = each.isFinding() && !each.signature.isHang() ? firstShare : repeatShare;
    bool hasTime = !allowance.isRationed || spent <= share * (spent + progress.testingSeconds);
    // A hang is not started if it cannot be finished, and is not put off past its last chance.
    if (each.signature.isHang() && allowance.roomForHangs < 1.5)
      hasTime = allowance.roomForHangs >= 1;
    if (hasTime && !busy.contains(each.seed) && !(isGpuBusy && each.against == Against::Gpu) &&
        (!best || rank(each) < rank(*best)))
      best = &each;
  }
  if (!best)
    return std::nullopt;
  busy.insert(best->seed);
  return Task{.seed = best->seed,
              .input = best->folder,
              .output = workFolder("reduce", best->seed),
              .verdict = best->verdict,
              .against = best->against,
              .signature = best->signature};
}

double Ledger::backlogSeconds() const {
  constexpr double guess = 10;
  return static_cast<double>(progress.waiting.size()) * (record.totals.reducingSeconds + guess) /
         static_cast<double>(progress.reductions + 1);
}

const FindingRecord *Ledger::finish(const Task &task, const Outcome &outcome, double seconds) {
  busy.erase(task.seed);
  record.totals.tritonSeconds += outcome.tritonSeconds;
  record.totals.ownSeconds += outcome.ownSeconds;
  (task.isReduction() ? record.totals.reducingSeconds : progress.testingSeconds) += seconds;
  progress.waitingSeconds += outcome.waitingSeconds;
  return task.isReduction() ? addReduction(task, outcome) : addTest(task, outcome);
}

FindingRecord *Ledger::find(const std::string &name) {
  auto found = std::ranges::find(record.findings, name, &FindingRecord::name);
  return found == record.findings.end() ? nullptr : &*found;
}

void Ledger::addReason(Ending ending, const std::string &message, uint64_t seed) {
  std::string verdict(nameOf(ending));
  std::vector<Reason> &reasons = record.totals.reasons;
  auto findText = [&](const std::string &text) {
    return llvm::find_if(
        reasons, [&](const Reason &each) { return each.verdict == verdict && each.text == text; });
  };
  std::string text = generalized(message);
  if (findText(text) == reasons.end() &&
      static_cast<size_t>(std::ranges::count(reasons, verdict, &Reason::verdict)) >= mostReasons)
    text = "other causes";
  auto reason = findText(text);
  if (reason == reasons.end())
    reason = reasons.insert(reasons.end(), {verdict, text});
  ++reason->count;
  if (reason->seeds.size() < seedsPerReason)
    reason->seeds.push_back(seed);
  std::ranges::stable_sort(reasons, std::greater(), &Reason::count);
}

void Ledger::addCoverage(const Outcome &outcome) {
  Coverage &coverage = record.coverage;
  for (const std::string &op : outcome.ops)
    ++coverage.ops[op];
  for (const std::string &feature : outcome.features)
    ++coverage.features[feature];
  if (outcome.size)
    ++coverage.sizes[concat(outcome.size)];
  for (auto [counts, member] : {std::pair{&outcome.passesRun, &PassCount::run},
                                {&outcome.passesChanged, &PassCount::changed},
                                {&outcome.passesUnobserved, &PassCount::unobserved}})
    for (const auto &[pass, count] : *counts)
      coverage.passes[outcome.target][pass].*member += count;
}

FindingRecord Ledger::describe(uint64_t seed, const Outcome &outcome) const {
  return {.name = findingName(outcome.signature, outcome.fingerprint),
          .verdict = outcome.verdict,
          .against = outcome.against.value(),
          .pass = outcome.pass,
          .target = outcome.target,
          .signature = outcome.signature,
          .fingerprint = outcome.fingerprint,
          .message = outcome.message,
          .triton = record.setup.triton,
          .seed = seed,
          .count = 1,
          .firstSeen = record.totals.seconds,
          .isConfirmed = true,
          .opsBefore = outcome.size,
          .opsAfter = outcome.size};
}

const FindingRecord *Ledger::addTest(const Task &task, const Outcome &outcome) {
  std::erase(progress.unfinished, task.seed);
  Totals &totals = record.totals;
  ++totals.programs;
  totals.launches += outcome.launches;
  Ending counted = outcome.verdict == Ending::Suspicious ? Ending::Inconclusive
                   : outcome.verdict == Ending::Internal ? Ending::Error
                                                         : outcome.verdict;
  ++totals.verdicts[std::string(nameOf(counted))];
  addCoverage(outcome);
  if (!outcome.unemulated.empty())
    addReason(Ending::Unemulated, outcome.unemulated, task.seed);
  if (outcome.isBug())
    return addFailure(task, outcome);
  if (outcome.verdict != Ending::Agree)
    addReason(outcome.verdict, outcome.message, task.seed);
  return nullptr;
}

const FindingRecord *Ledger::addFailure(const Task &task, const Outcome &outcome) {
  const BugSignature &signature = outcome.signature;
  // Only a reduction can tell which bug any other failure is.
  bool isGrouped = signature.isOfCompiler();
  if (std::optional<std::string> line =
          suppressions.match(signature.text(), isGrouped ? findingName(signature) : "")) {
    ++record.totals.suppressed[*line];
    silenced.insert(signature);
    return nullptr;
  }
  bool isFirst = !progress.trails.contains(signature);
  Trail &trail = progress.trails[signature];
  std::set<std::string> traits(outcome.traits.begin(), outcome.traits.end());
  Waiting waiting{task.seed,
                  outcome.verdict,
                  outcome.against.value(),
                  signature,
                  isFirst ? findingFolder(findingName(signature))
                          : concat(waitingFolderName, "/", task.seed),
                  record.totals.seconds,
                  outcome.size,
                  llvm::none_of(trail.fingerprints,
                                [&](const std::string &each) { return covers(traits, each); })};
  bool isKept = outcome.hasCase && countWaiting(signature) < mostWaiting;
  if (isFirst) {
    record.findings.push_back(describe(task.seed, outcome));
  } else if (FindingRecord *crash = isGrouped ? find(findingName(signature)) : nullptr) {
    ++crash->count;
    isKept &= !crash->isReduced && countWaiting(signature) == 0;
  } else {
    ++record.totals.ungrouped[signature.text()];
  }
  trail.skipped = isKept ? 0 : trail.skipped + 1;
  if (isKept) {
    progress.moves.push_back({task.output, waiting.folder});
    progress.waiting.push_back(std::move(waiting));
  }
  return isFirst ? &record.findings.back() : nullptr;
}

const FindingRecord *Ledger::addReduction(const Task &task, const Outcome &outcome) {
  auto entry = std::ranges::find(progress.waiting, task.seed, &Waiting::seed);
  TILECHECK_ASSERT(entry != progress.waiting.end());
  Waiting waiting = std::move(*entry);
  progress.waiting.erase(entry);
  ++progress.reductions;
  ++progress.trails[waiting.signature].streak;
  if (!waiting.isFinding())
    progress.moves.push_back({waiting.folder, ""});
  if (outcome.verdict != task.verdict) {
    addReason(Ending::Unreduced, outcome.message, task.seed);
    return nullptr;
  }

  FindingRecord reduced = describe(task.seed, outcome);
  reduced.isReduced = true;
  reduced.firstSeen = waiting.firstSeen;
  reduced.opsBefore = waiting.size;
  FindingRecord *crash = task.signature.isOfCompiler() ? find(reduced.name) : nullptr;
  if (!crash)
    return addGrouped(task, waiting, std::move(reduced), outcome.isCutShort);
  reduced.count = crash->count;
  reduced.firstSeen = crash->firstSeen;
  reduced.isSuppressed = crash->isSuppressed;
  *crash = std::move(reduced);
  progress.moves.push_back({task.output, findingFolder(crash->name)});
  return crash;
}

const FindingRecord *Ledger::addGrouped(const Task &task, const Waiting &waiting,
                                        FindingRecord reduced, bool isCutShort) {
  if (waiting.isFinding()) {
    std::erase_if(record.findings, [&](const FindingRecord &each) {
      return each.name == findingName(waiting.signature);
    });
    progress.moves.push_back({waiting.folder, ""});
  } else if (--record.totals.ungrouped[waiting.signature.text()] == 0) {
    record.totals.ungrouped.erase(waiting.signature.text());
  }

  Trail &trail = progress.trails[waiting.signature];
  std::set<std::string> traits;
  for (llvm::StringRef trait : llvm::split(reduced.fingerprint, ' '))
    traits.insert(trait.str());
  // A kernel that was not reduced to the end has more traits than its bug needs.
  auto known = llvm::find(trail.fingerprints, reduced.fingerprint);
  if (known == trail.fingerprints.end() && isCutShort)
    known = llvm::find_if(trail.fingerprints,
                          [&](const std::string &each) { return covers(traits, each); });
  if (known != trail.fingerprints.end()) {
    reduced.name = findingName(waiting.signature, *known);
  } else {
    trail.fingerprints.push_back(reduced.fingerprint);
    trail.streak = 0;
  }

  if (std::optional<std::string> line =
          suppressions.match(waiting.signature.text(), reduced.name)) {
    ++record.totals.suppressed[*line];
    return nullptr;
  }
  if (FindingRecord *same = find(reduced.name)) {
    ++same->count;
    same->firstSeen = std::min(same->firstSeen, reduced.firstSeen);
    return nullptr;
  }
  progress.moves.push_back({task.output, findingFolder(reduced.name)});
  return &record.findings.emplace_back(std::move(reduced));
}

} // namespace tilecheck::campaign
