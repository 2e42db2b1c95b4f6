#include "fuzz/reduce/Reduce.h"

#include "fuzz/reduce/Output.h"
#include "fuzz/reduce/Search.h"
#include "inputs/MakeUp.h"
#include "interp/lower/Lower.h"
#include "support/Text.h"

namespace tilecheck::reduce {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = Finding::Kind;

/// A failure that takes longer than this to show is confirmed fewer times.
constexpr Seconds quick{1};

/// Gives a kernel that needs no launch one that `run` can use, if it can be interpreted.
void makeUpLaunch(Case &source) {
  Result<Plan> plan = planKernel(source.kernelText, source.kernelPath, source.entry, source.target);
  Case completed = source;
  completed.arguments.clear();
  if (plan && makeUpInputs(completed, *plan, {}))
    source = std::move(completed);
}

/// Cut loose from the files that it came from.
Case detached(Case source) {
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
  CompilerSettings compiler = settings.compiler;
  compiler.compileSeconds =
      std::min(compiler.compileSeconds, settings.firstSeconds.value_or(INFINITY));
  return compiler;
}

class Reduction {
public:
  Reduction(const Settings &settings, Notes &notes)
      : settings(settings), notes(notes), compiler(forFinding(settings), notes) {}

  Result<Verdict> run() {
    Result<Case> source = openCase(settings.request, notes);
    TILECHECK_TRY(source);
    TILECHECK_TRY(checkFolder(settings.folder, *source));
    TILECHECK_TRY(settings.test.empty() ? find(*source) : takeCommand(std::move(*source)));
    std::vector<std::unique_ptr<Probe>> probes(std::max(settings.jobs, 1U));
    for (std::unique_ptr<Probe> &probe : probes)
      probe =
          settings.test.empty() ? makeProbe(finding, settings) : makeCommandProbe(settings.test);
    tester.emplace(std::move(probes));

    Result<Reducible> first = openFirst();
    TILECHECK_TRY(first);
    Summary summary{.opsBefore = first->size().ops};
    // A candidate that is only slow passes for a hang, until the end, where it gets the full time.
    for (Seconds limit = finding.isHang() ? quick : std::max(5 * quick, 10 * finding.duration);;
         limit *= 4) {
      Result<bool> holds = shrink(*first, std::min(limit, fullLimit()), summary);
      TILECHECK_TRY(holds);
      if (*holds)
        break;
      if (!finding.isHang() || limit >= fullLimit())
        return badInput(settings.folder, "the reduced case failed once but not again, so the "
                                         "failure is flaky; this folder holds it nonetheless");
    }
    TILECHECK_TRY(writeResult(settings.folder, finding, summary));
    return describe(summary);
  }

private:
  Seconds fullLimit() const { return Seconds(settings.compiler.compileSeconds); }
  bool isInterrupted() const { return settings.isInterrupted && *settings.isInterrupted; }

  Status find(const Case &source) {
    Result<Finding> found = findFailure(source, settings, compiler, notes);
    TILECHECK_TRY(found);
    finding = std::move(*found);
    manner.needs = finding.kind == Kind::Crash            ? Needs::Kernel
                   : finding.kind == Kind::WrongRecording ? Needs::SameValues
                                                          : Needs::KernelAndLaunch;
    if (finding.kind != Kind::WrongRecording) {
      TILECHECK_TRY(compiler.start());
      manner.release = compiler.release();
    }
    if (finding.source.firstStage == "ttgir")
      notes.emplace_back("the failure shows when compiling starts at the ttgir stage");
    settings.progress(concat("found: ", finding.verdict.field("signature"),
                             finding.source.target.empty() ? "" : ", for ", finding.source.target));
    return {};
  }

  /// The command gets a launch if the user gave one.
  Status takeCommand(Case source) {
    source.target = targetOf(settings.request, source);
    if (!source.folder.empty() || !settings.request.arguments.empty()) {
      manner.needs = Needs::KernelAndLaunch;
      Result<Subject> subject = prepare(source, settings.request, CaseBuffers::Keep, notes);
      if (!subject && subject.failure().kind == Failure::Kind::Error)
        return subject.failure();
      source = subject ? std::move(subject->source) : std::move(source);
    }
    finding = {Kind::Command, std::move(source), {.message = "the command accepts it"}};
    manner.release = settings.release.value_or(pinnedRelease);
    return {};
  }

  /// An op that we do not know can be parsed only in generic form, which Triton can print.
  Result<Reducible> open() {
    Case source = finding.source;
    Result<Reducible> opened = Reducible::open(source, manner);
    if (opened || opened.failure().kind != Failure::Kind::Inconclusive || !compiler.start())
      return opened;
    Result<Target> target = parseTarget(source.target.empty() ? "cuda:90" : source.target);
    TILECHECK_TRY(target);
    Result<std::string> generic = compiler.direct().genericForm(
        {source.kernelPath, source.kernelText, source.entry, *target});
    if (!generic) {
      Failure failure = opened.failure();
      failure.message += "; give the IR in generic form, or --python with a Triton that reads it";
      return failure;
    }
    notes.push_back(concat(opened.failure().message, "; Triton printed it in generic form"));
    source.kernelText = std::move(*generic);
    return Reducible::open(std::move(source), manner);
  }

  /// The input as candidates are written, once it is sure to fail, and to fail every time.
  Result<Reducible> openFirst() {
    Result<Reducible> opened = open();
    TILECHECK_TRY(opened);
    Case original = opened->source();
    original.kernelText = finding.source.kernelText;
    if (finding.kind == Kind::Command)
      TILECHECK_TRY(checkCommand(original));
    TILECHECK_TRY(checkSteady(original));

    std::vector<Release> releases{manner.release};
    for (unsigned minor = newestRelease.minor + 1;
         finding.kind == Kind::Command && !settings.release && minor-- > 0;)
      releases.push_back({newestRelease.major, minor});
    for (Release release : releases) {
      manner.release = release;
      Result<Reducible> each = Reducible::open(opened->source(), manner);
      Result<Case> tidy = each ? each->tidied() : each.failure();
      if (!tidy && releases.size() == 1)
        return tidy.failure();
      Outcome outcome =
          tidy ? tester->test({detached(*tidy), {}, confirmingLimit()}) : std::optional<Showing>();
      TILECHECK_TRY(outcome);
      if (*outcome) {
        firstShowing = std::move(**outcome);
        return Reducible::open(detached(std::move(*tidy)), manner);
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

  Status checkCommand(const Case &original) {
    Case empty = original;
    empty.kernelText.clear();
    Clock::time_point start = Clock::now();
    Result<std::vector<std::optional<Showing>>> showings = tester->testAll(
        std::array{Trial{original, {}, fullLimit()}, Trial{empty, {}, fullLimit()}});
    TILECHECK_TRY(showings);
    finding.duration = Clock::now() - start;
    if (showings->back())
      return badInput("--test",
                      "the command accepts an empty file too, so it tells nothing; it must "
                      "exit with 0 only for IR that shows the failure");
    isFirstAccepted = showings->front().has_value();
    return {};
  }

  Status checkSteady(const Case &original) {
    size_t repeats = finding.duration < quick ? 4 : 2;
    Result<std::vector<std::optional<Showing>>> showings = tester->testAll(
        std::vector<Trial>(repeats, {original, {PassChoice::IR::None}, confirmingLimit()}));
    TILECHECK_TRY(showings);
    size_t shown = isFirstAccepted +
                   llvm::count_if(*showings, [](const auto &each) { return each.has_value(); });
    if (shown == 0)
      TILECHECK_TRY(tester->test({original, {}, fullLimit(), /*mustShow=*/true}));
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
      return writeBest(settings.folder, finding, detached(search.best.source()), search.showing);
    };
    Trial trial{first.source(),
                {PassChoice::IR::None, finding.steps.empty() ? "" : finding.steps.back().key},
                limit};
    Clock::time_point searchStart = Clock::now();
    Search search(first, manner, trial, firstShowing, *tester, listener, [&] {
      isCutShort =
          settings.searchSeconds && Clock::now() - searchStart > Seconds(*settings.searchSeconds);
      return isCutShort || isInterrupted();
    });
    settings.onSearchStart();
    TILECHECK_TRY(listener(search, "reading"));
    TILECHECK_TRY(search.offer(finding.optimised, "use-compiler-output"));
    TILECHECK_TRY(search.run());

    summary.source = detached(search.best.source());
    // A recording and a command know the buffers by name.
    if (llvm::is_contained({Kind::WrongPass, Kind::WrongOnGpu, Kind::WrongInEmulator},
                           finding.kind))
      nameBuffers(summary.source);
    summary.opsAfter = search.best.size().ops;
    Outcome last = tester->test(
        {summary.source, {PassChoice::IR::Plain}, isInterrupted() ? limit : fullLimit()});
    TILECHECK_TRY(last);
    if (!*last)
      return false;
    summary.showing = std::move(**last);
    trial.source = summary.source;
    if (!summary.showing.steps.empty())
      TILECHECK_TRY(findPasses(trial, summary));
    if (manner.needs == Needs::Kernel)
      makeUpLaunch(summary.source);
    if (finding.kind != Kind::Command)
      summary.triton = finding.kind == Kind::WrongRecording
                           ? finding.source.recorded.value_or(Recording()).triton
                           : compiler.version();
    summary.hangSeconds = fullLimit().count();
    return true;
  }

  Status findPasses(Trial trial, Summary &summary) {
    Result<std::vector<Trace::Step>> passes = shortenPasses(summary.showing.steps, trial, *tester);
    TILECHECK_TRY(passes);
    summary.passes = std::move(*passes);
    trial.source.kernelText = summary.showing.verdict.field("ir_before");
    trial.passes = {PassChoice::IR::None, summary.passes.back().key, {summary.passes.back().key}};
    Outcome alone = tester->test(trial);
    TILECHECK_TRY(alone);
    summary.failsAlone = alone->has_value();
    return {};
  }

  Verdict describe(const Summary &summary) const {
    const Verdict &failure = summary.showing.verdict;
    auto seconds = static_cast<int64_t>(std::ceil(Seconds(Clock::now() - start).count()));
    Verdict verdict{.message =
                        concat(isInterrupted() ? "interrupted; " : "", "reduced ",
                               plural(summary.opsBefore, "op"), " to ", summary.opsAfter, " in ",
                               seconds, " s and ", plural(tester->testCount(), "test"), "; see ",
                               joinPath(settings.folder, reportFileName)),
                    .detail = concat(failure.message, "\n"),
                    .fields = findingFields(finding.kind, summary.source, failure)};
    verdict.fields["failure"] = verdict.fields["verdict"];
    verdict.fields["ops"] =
        json::Object{{"before", summary.opsBefore}, {"after", summary.opsAfter}};
    verdict.fields["tests"] = tester->testCount();
    if (failure.emulated)
      verdict.detail += concat("PTX: ", joinPath(settings.folder, ptxFileName), "\n");
    if (isCutShort)
      verdict.fields["cut_short"] = true;
    return verdict;
  }

  const Settings &settings;
  Notes &notes;
  Clock::time_point start = Clock::now();
  Compiler compiler;
  Finding finding;
  Manner manner;
  std::optional<Tester> tester;
  bool isFirstAccepted = true;
  bool isCutShort = false;
  Showing firstShowing;
};

} // namespace

Result<Verdict> reduceCase(const Settings &settings, Notes &notes) {
  return Reduction(settings, notes).run();
}

} // namespace tilecheck::reduce
