#include "fuzz/reduce/Reduce.h"

#include "fuzz/reduce/Search.h"
#include "interp/lower/Lower.h"
#include "interp/synthesize/Synthesize.h"
#include "oracle/check/Choose.h"

namespace tilecheck::reduce {
namespace {

using Clock = std::chrono::steady_clock;

/// A failure that takes longer than this to show is confirmed fewer times.
constexpr Seconds quick{1};

/// Gives a kernel that needs no launch one that `run` can use, if it can be interpreted.
void synthesizeLaunch(Case &source) {
  Result<Plan> plan = planKernel(kernelOf(source));
  Case completed = source;
  completed.arguments.clear();
  if (plan && synthesizeInputs(completed, *plan, {}))
    source = std::move(completed);
}

/// Cut loose from the files that it came from.
Case detached(const Case &whole) {
  Case source = whole.share();
  source.kernelPath.clear();
  source.kernelPath = kernelFileName(source);
  source.folder.clear();
  source.otherKeys.clear();
  return source;
}

/// Calls each buffer after the first parameter that points into it.
void nameBuffers(Case &source) {
  std::map<std::string, std::string> names;
  for (auto [index, argument] : llvm::enumerate(source.arguments))
    if (auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      address->buffer = names.try_emplace(address->buffer, concat("arg", index)).first->second;
  std::erase_if(source.buffers, [&](const Buffer &buffer) { return !names.contains(buffer.name); });
  for (Buffer &buffer : source.buffers)
    buffer.name = names[buffer.name];
}

CompilerSettings forFinding(const Settings &settings) {
  CompilerSettings compiler = settings.check.compiler;
  compiler.compileSeconds =
      std::min(compiler.compileSeconds, settings.firstSeconds.value_or(INFINITY));
  return compiler;
}

class Reduction {
public:
  Reduction(const Settings &settings, Notes &notes)
      : settings(settings), notes(notes), compiler(forFinding(settings), notes) {}

  Result<Summary> run() {
    if (settings.against == Against::Recorded)
      TILECHECK_TRY(refuseCompilerFlags(settings.request, settings.check));
    Case source = TILECHECK_GET(openCase(settings.request, notes));
    TILECHECK_TRY(checkFolder(settings.folder, source));
    TILECHECK_TRY(settings.test.empty() ? find(source) : takeCommand(std::move(source)));
    std::vector<std::unique_ptr<Probe>> probes(std::max(settings.jobs, 1U));
    for (std::unique_ptr<Probe> &probe : probes)
      probe = settings.test.empty() ? makeProbe(finding, settings) : makeCommandProbe(settings);
    tester.emplace(std::move(probes));

    Reducible first = TILECHECK_GET(openFirst());
    Summary summary{.against = finding.against, .opsBefore = first.size().ops};
    // A candidate that is only slow passes for a hang, until the end, where it gets the full time.
    for (Seconds limit = finding.isHang() ? quick : std::max(5 * quick, 10 * finding.duration);;
         limit *= 4) {
      bool holds = TILECHECK_GET(shrink(first, std::min(limit, fullLimit()), summary));
      if (holds)
        break;
      if (!finding.isHang() || limit >= fullLimit())
        return badInput(settings.folder, "the reduced case failed once but not again, so the "
                                         "failure is flaky; this folder holds it nonetheless");
    }
    TILECHECK_TRY(writeResult(settings.folder, finding, summary));
    summary.tests = tester->testCount();
    summary.duration = Clock::now() - start;
    return summary;
  }

private:
  Seconds fullLimit() const { return Seconds(settings.check.compiler.compileSeconds); }

  Status find(const Case &source) {
    finding = TILECHECK_GET(findFailure(source, settings, compiler, notes));
    constraints.needs = finding.isCrash()                      ? Needs::Kernel
                        : finding.against == Against::Recorded ? Needs::SameValues
                                                               : Needs::KernelAndLaunch;
    if (finding.against != Against::Recorded) {
      TILECHECK_TRY(compiler.start());
      constraints.release = compiler.release();
    }
    if (finding.source.firstStage == "ttgir")
      notes.emplace_back("the failure shows when compiling starts at the ttgir stage");
    settings.progress(concat("found: ", finding.verdict.signature,
                             finding.source.target.empty() ? "" : ", for ", finding.source.target));
    return {};
  }

  /// The command gets a launch if the user gave one.
  Status takeCommand(Case source) {
    source.target = targetOf(settings.request, source);
    if (!source.folder.empty() || !settings.request.arguments.empty()) {
      constraints.needs = Needs::KernelAndLaunch;
      Result<Subject> subject = prepare(source.share(), settings.request, CaseBuffers::Keep, notes);
      if (!subject && subject.failure().kind == Failure::Kind::Error)
        return subject.failure();
      source = subject ? std::move(subject->source) : std::move(source);
    }
    finding = {.source = std::move(source)};
    constraints.release = settings.release.value_or(pinnedRelease);
    return {};
  }

  /// An op that we do not know can be parsed only in generic form, which Triton can print.
  Result<Reducible> open() {
    Case source = finding.source.share();
    Result<Reducible> opened = Reducible::open(source.share(), constraints);
    if (opened || opened.failure().kind != Failure::Kind::Inconclusive || !compiler.start())
      return opened;
    Result<std::string> generic =
        compiler.worker().genericForm({source.kernelPath, source.kernelText, source.entry,
                                       targetNamed(source.target).value_or(Target())});
    if (!generic)
      return opened.failure().within(
          "", "; give the IR in generic form, or --python with a Triton that reads it");
    notes.push_back(concat(opened.failure().message, "; Triton printed it in generic form"));
    source.kernelText = std::move(*generic);
    return Reducible::open(std::move(source), constraints);
  }

  /// The input as candidates are written, once it is sure to fail, and to fail every time.
  Result<Reducible> openFirst() {
    Reducible opened = TILECHECK_GET(open());
    Case original = opened.source().share();
    original.kernelText = finding.source.kernelText;
    if (finding.isCommand())
      TILECHECK_TRY(checkCommand(original));
    TILECHECK_TRY(checkSteady(original));

    std::vector<Release> releases{constraints.release};
    for (unsigned minor = newestRelease.minor + 1;
         finding.isCommand() && !settings.release && minor-- > 0;)
      releases.push_back({newestRelease.major, minor});
    for (Release release : releases) {
      constraints.release = release;
      Result<Reducible> each = Reducible::open(opened.source().share(), constraints);
      Result<Case> tidy = each ? each->tidied() : each.failure();
      if (!tidy && releases.size() == 1)
        return tidy.failure();
      Outcome outcome = tidy ? testInTime({detached(*tidy), {}, confirmingLimit()})
                             : std::optional<Reproduction>();
      TILECHECK_TRY(outcome);
      if (*outcome) {
        firstReproduction = std::move(**outcome);
        return Reducible::open(detached(*tidy), constraints);
      }
    }
    return badInput(finding.source.kernelPath,
                    "the failure is gone once the IR is printed again, without its comments, "
                    "locations and names of values; a reducer cannot keep those");
  }

  /// A hang has had the full time once, and gets it once more at the end.
  Seconds confirmingLimit() const {
    return finding.isHang() ? std::min(2 * quick, fullLimit()) : fullLimit();
  }

  /// For the input, which must not be taken to pass where the test is only slow.
  Outcome testInTime(const Trial &trial) {
    size_t late = tester->lateCount();
    Outcome outcome = tester->test(trial);
    if (tester->lateCount() == late)
      return outcome;
    return badInput(finding.source.kernelPath,
                    concat("a test of the input ran past the ", trial.limit.count(),
                           " s of --compile-timeout; give it longer"));
  }

  Status checkCommand(const Case &original) {
    Case empty = original.share();
    empty.kernelText.clear();
    Clock::time_point start = Clock::now();
    std::vector<std::optional<Reproduction>> reproductions =
        TILECHECK_GET(tester->testAll(std::array{Trial{original.share(), {}, fullLimit()},
                                                 Trial{std::move(empty), {}, fullLimit()}}));
    finding.duration = Clock::now() - start;
    if (reproductions.back())
      return badInput("--test",
                      "the command accepts an empty file too, so it tells nothing; it must "
                      "exit with 0 only for IR that shows the failure");
    isFirstAccepted = reproductions.front().has_value();
    isFirstLate = !isFirstAccepted && tester->lateCount() > 0;
    return {};
  }

  Status checkSteady(const Case &original) {
    size_t repeats = finding.duration < quick ? 4 : 2;
    Trial trial{original.share(), {PassChoice::IR::None}, confirmingLimit()};
    std::vector<Trial> trials(repeats);
    std::ranges::generate(trials,
                          [&] { return Trial{original.share(), trial.passes, trial.limit}; });
    size_t late = tester->lateCount();
    std::vector<std::optional<Reproduction>> reproductions = TILECHECK_GET(tester->testAll(trials));
    size_t shown = isFirstAccepted +
                   llvm::count_if(reproductions, [](const auto &each) { return each.has_value(); });
    if (shown == 0)
      TILECHECK_TRY(
          tester->test({.source = original.share(), .limit = fullLimit(), .mustShow = true}));
    // Tests that run side by side slow each other, so a late one gets another try alone.
    size_t retries =
        shown == 0 ? 0 : std::min(tester->lateCount() - late + isFirstLate, repeats + 1 - shown);
    for (; retries > 0; --retries)
      shown += TILECHECK_GET(testInTime(trial)).has_value();
    if (shown <= repeats && finding.hasFrames() && std::exchange(finding.trustsFrames, false)) {
      notes.emplace_back("the stack differs from run to run, so any fault in this pass counts");
      return checkSteady(original);
    }
    if (shown <= repeats)
      return badInput(finding.source.kernelPath,
                      concat("the failure is flaky: it showed in ", shown, " of ", repeats + 1,
                             " tries; a --test command that retries can reduce it"));
    return {};
  }

  /// Gives whether the result fails when it is tested with the whole pipeline and the full time.
  Result<bool> shrink(const Reducible &first, Seconds limit, Summary &summary) {
    auto listener = [&](const Search &search, std::string_view rewrite) {
      settings.progress(concat(plural(search.best.size().ops, "op"), " after ", rewrite, " (",
                               plural(tester->testCount(), "test"), ")"));
      return writeBest(settings.folder, finding, detached(search.best.source()),
                       search.reproduction);
    };
    Trial trial{first.source().withoutBuffers(),
                {PassChoice::IR::None, finding.steps.empty() ? "" : finding.steps.back().key},
                limit};
    Clock::time_point searchStart = Clock::now();
    Search search(first, constraints, trial, firstReproduction, *tester, listener, [&] {
      summary.isCutShort =
          settings.searchSeconds && Clock::now() - searchStart > Seconds(*settings.searchSeconds);
      return summary.isCutShort || settings.shouldStop();
    });
    settings.onSearchStart();
    TILECHECK_TRY(listener(search, "reading"));
    Status searched = search.offer(finding.optimised, "use-compiler-output");
    if (searched)
      searched = search.run();
    // A signal to every process, as a batch system sends, will have cut Triton short.
    if (!searched && !settings.shouldStop())
      return searched.failure();

    summary.source = detached(search.best.source());
    // A recording and a command know the buffers by name.
    if (!finding.isCommand() && constraints.needs == Needs::KernelAndLaunch)
      nameBuffers(summary.source);
    summary.opsAfter = search.best.size().ops;
    size_t late = tester->lateCount();
    Outcome last = tester->test({.source = summary.source,
                                 .passes = {PassChoice::IR::Plain},
                                 .limit = settings.shouldStop() ? limit : fullLimit(),
                                 .provesBlame = !settings.shouldStop()});
    if (last && *last) {
      summary.reproduction = std::move(**last);
    } else if (settings.shouldStop() || tester->lateCount() > late) {
      // The last test has said nothing, so the search's own stands.
      notes.push_back(
          concat("the result was not tested a second time, as that test ",
                 settings.shouldStop() ? "was interrupted" : "ran past --compile-timeout"));
      summary.source = detached(search.best.source());
      summary.reproduction = search.reproduction;
      summary.reproduction.steps.clear();
    } else {
      TILECHECK_TRY(last);
      return false;
    }
    summary.source.options = summary.reproduction.options.value_or(summary.source.options);
    trial.source = summary.source;
    if (Status found = summary.reproduction.steps.empty() ? Status() : findPasses(trial, summary);
        !found && !settings.shouldStop())
      return found.failure();
    if (constraints.needs == Needs::Kernel)
      synthesizeLaunch(summary.source);
    if (!finding.isCommand())
      summary.triton = finding.against == Against::Recorded
                           ? finding.source.recorded.value_or(Recording()).triton
                           : compiler.version();
    summary.hangSeconds = fullLimit().count();
    return true;
  }

  Status findPasses(Trial trial, Summary &summary) {
    summary.passes = TILECHECK_GET(shortenPasses(summary.reproduction.steps, trial, *tester));
    trial.source.kernelText = summary.reproduction.verdict.blame.irBefore;
    trial.passes = {PassChoice::IR::None, summary.passes.back().key, {summary.passes.back().key}};
    summary.failsAlone = TILECHECK_GET(tester->test(trial)).has_value();
    return {};
  }

  const Settings &settings;
  Notes &notes;
  Clock::time_point start = Clock::now();
  Compiler compiler;
  Finding finding;
  Constraints constraints;
  std::optional<Tester> tester;
  bool isFirstAccepted = true, isFirstLate = false;
  Reproduction firstReproduction;
};

} // namespace

Result<Summary> reduceCase(const Settings &settings, Notes &notes) {
  return Reduction(settings, notes).run();
}

} // namespace tilecheck::reduce
