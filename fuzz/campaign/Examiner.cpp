#include "fuzz/campaign/Examiner.h"

#include "fuzz/campaign/Fingerprint.h"
#include "fuzz/campaign/Ledger.h"
#include "fuzz/generate/Random.h"
#include "fuzz/reduce/Output.h"
#include "interp/lower/Lower.h"
#include "oracle/reference/FurtherLaunches.h"

#include "llvm/Support/SaveAndRestore.h"

#include <filesystem>

namespace tilecheck::campaign {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = Verdict::Kind;

bool hangs(const Status &ending) { return !ending && ending.failure().signature.isHang(); }

bool isSettled(const Task &task, const BugSignature &signature, const Outcome &outcome) {
  std::set<std::string> traits(outcome.traits.begin(), outcome.traits.end());
  return llvm::any_of(task.settled, [&](const Settled &each) {
    return each.signature == signature && covers(traits, each.fingerprint);
  });
}

/// The launch with the greatest of these speaks for its program. A launch that stores nothing does
/// not take away from one that agrees.
auto rankOf(const Verdict &verdict) {
  bool isSilent = verdict.kind == Kind::Inconclusive && !verdict.isSuspicious;
  return std::pair(isSilent ? -1 : severityOf(verdict.kind), verdict.kind == Kind::Mismatch);
}

bool isFatal(const Failure &failure) { return failure.cause == Cause::Environment; }

void countPasses(const Trace &trace, Outcome &outcome) {
  bool isObserved = true;
  for (const Trace::Step &step : trace.steps) {
    if (step.pass.empty())
      continue;
    isObserved &= !llvm::StringRef(step.pass).contains("gpu-to-llvm");
    ++outcome.passesRun[step.pass];
    if (!isObserved)
      ++outcome.passesUnobserved[step.pass];
    else if (!step.text.empty())
      ++outcome.passesChanged[step.pass];
  }
}

CheckSettings forTests(CheckSettings check, std::string gpuTurn) {
  check.compiler.ir = PassChoice::IR::Nameless;
  check.gpu.turnFile = std::move(gpuTurn);
  return check;
}

Status write(const std::string &folder, const Case &source, const Verdict &verdict) {
  return reduce::writeReproduction(folder, verdict.against, source, {verdict});
}

} // namespace

Examiner::Examiner(const Settings &settings, const Setup &setup, std::string gpuTurn)
    : settings(settings), setup(setup),
      checker(forTests(settings.check, std::move(gpuTurn)), ignoredNotes) {}

Outcome Examiner::test(const Task &task) {
  Outcome outcome;
  if (Status status = examine(task, outcome); !status) {
    // A crash of Triton comes as a verdict, with a case.
    Verdict verdict = Verdict::of(status.failure());
    outcome.verdict = verdict.isBug() ? Ending::Error : endingOf(verdict.kind);
    outcome.message = status.failure().summary();
    outcome.isFatal = isFatal(status.failure());
  }
  ignoredNotes.clear();
  return outcome;
}

Result<generate::Program> Examiner::makeProgram(uint64_t seed) const {
  generate::Settings generating = settings.generating;
  generating.target = setup.target;
  if (setup.against != Against::Emulator || !setup.target.empty())
    return settings.source(seed, generating);
  // The generator has the first streams of the seed.
  constexpr unsigned stream = 1000;
  bool isAmpere = generate::Random(seed, stream).percent(35);
  generating.target = isAmpere ? "cuda:80" : "cuda:90";
  Result<generate::Program> program = settings.source(seed, generating);
  if (program || program.failure().kind != Failure::Kind::Error)
    return program;
  // The kernels that are mutated may all be for the other one.
  generating.target = isAmpere ? "cuda:90" : "cuda:80";
  return settings.source(seed, generating);
}

Status Examiner::examine(const Task &task, Outcome &outcome) {
  Result<generate::Program> program = makeProgram(task.seed);
  if (!program)
    return program.failure().within("no program was made: ");
  for (Case &each : program->launches) {
    each.kernelPath = kernelFileName(each);
    each.folder.clear();
  }
  const Case &first = program->launches.front();
  Census census = TILECHECK_GET(takeCensus(first.kernelText, first.target));
  outcome.target = first.target;
  outcome.features = program->features;
  outcome.size = census.size;
  llvm::append_range(outcome.ops, census.ops);
  llvm::append_range(outcome.traits, census.traits);

  TILECHECK_TRY(checker.compiler.start());
  CompileOptions options =
      checker.compiler.optionsInEffect(first, targetNamed(first.target).value());
  for (Case &each : program->launches)
    each.options = options;
  Compiled compiled = TILECHECK_GET(compileInTime(first, task, outcome));
  if (compiled.against == Against::Passes || compiled.against == Against::PassesAndEmulator)
    countPasses(*buildOf(first).trace(), outcome);
  std::vector<LaunchVerdict> verdicts = TILECHECK_GET(judge(program->launches, compiled));
  outcome.launches = verdicts.size() - !compiled.ending;
  outcome.unemulated = compiled.unemulated;
  if (auto unblamed = llvm::find_if(
          verdicts,
          [](const Verdict &each) { return each.against == Against::Gpu && each.isBug(); });
      unblamed != verdicts.end())
    TILECHECK_TRY(keepUnblamed(program->launches[unblamed->launch], *unblamed, task.seed));

  // A known bug does not hide a new one in the same program.
  auto isNew = [&](const Verdict &each) {
    return each.isBug() && !isSettled(task, each.signature, outcome);
  };
  const LaunchVerdict &chosen = *std::ranges::max_element(
      verdicts, {}, [&](const Verdict &each) { return std::pair(isNew(each), rankOf(each)); });
  outcome.verdict = chosen.isSuspicious ? Ending::Suspicious : endingOf(chosen.kind);
  // Only a finding keeps its code, and its detail has the line.
  outcome.message = reasonOf(chosen);
  outcome.signature = chosen.signature;
  outcome.pass = chosen.blame.pass();
  outcome.against = chosen.against;
  return isNew(chosen) ? confirm(program->launches[chosen.launch], chosen, task, outcome)
                       : Status();
}

Build &Examiner::buildOf(const Case &source) {
  return checker.compiler.buildOf(source, targetNamed(source.target).value());
}

/// Afresh, and only what the launches need.
Result<Examiner::Compiled> Examiner::compile(const Case &source, Seconds limit) {
  checker.compiler.forgetBuild();
  Build &build = buildOf(source);
  // The trace that explains a wrong result later gets the full time.
  llvm::SaveAndRestore hurry(build.timeLimit, limit);
  bool isBoth = setup.against == Against::PassesAndEmulator;
  Compiled compiled;
  if (setup.against != Against::Passes && !isBoth) {
    Result<SharedKernel> binary = build.binary();
    if (binary)
      return Compiled{setup.against};
    if (binary.failure().kind != Failure::Kind::Crash)
      return binary.failure();
    compiled.ending = binary.failure();
  }
  const Result<Trace> &trace = build.trace();
  TILECHECK_TRY(trace);
  if (!trace->ending && (trace->steps.empty() || isFatal(trace->ending.failure())))
    return trace->ending.failure();
  if (!trace->ending)
    compiled.ending = trace->ending;
  if (!isBoth || !compiled.ending || !build.target.isEmulated())
    return compiled;

  Result<SharedKernel> binary = build.binary();
  if (binary)
    compiled.against = setup.against;
  else if (isFatal(binary.failure()))
    return binary.failure();
  else if (binary.failure().kind == Failure::Kind::Crash)
    compiled.ending = binary.failure();
  else
    compiled.unemulated = binary.failure().message;
  return compiled;
}

/// Only the full time proves a hang, but a hang that is common would then take all of a campaign's.
Result<Examiner::Compiled> Examiner::compileInTime(const Case &source, const Task &task,
                                                   Outcome &outcome) {
  Seconds full(settings.check.compiler.compileSeconds);
  Seconds quick = std::min(std::max(Seconds(3), 12 * usualTime), full);
  Clock::time_point start = Clock::now();
  Result<Compiled> compiled = compile(source, quick);
  TILECHECK_TRY(compiled);
  if (!hangs(compiled->ending)) {
    usualTime += (Clock::now() - start - usualTime) / 8;
    return compiled;
  }
  if (quick == full)
    return compiled;
  const BugSignature &signature = compiled->ending.failure().signature;
  if (!task.waitsForCompiler || isSettled(task, signature, outcome)) {
    std::string cause =
        concat("the compiler was slow, and was not waited for: perhaps a ", signature);
    if (setup.against != Against::PassesAndEmulator || !buildOf(source).trace()->ending)
      return inconclusive("", cause);
    compiled->unemulated = cause;
    compiled->ending = {};
    return compiled;
  }
  start = Clock::now();
  compiled = compile(source, full);
  outcome.waitingSeconds = Seconds(Clock::now() - start).count();
  return compiled;
}

Result<std::vector<Examiner::LaunchVerdict>> Examiner::judge(std::span<Case> launches,
                                                             Compiled &compiled) {
  std::vector<LaunchVerdict> verdicts;
  auto add = [&](Verdict verdict, size_t launch) {
    verdict.against = verdict.against.value_or(Against::Passes);
    verdicts.push_back({std::move(verdict), launch});
  };
  if (!compiled.ending)
    add(Verdict::of(compiled.ending.failure()), 0);
  const Case &first = launches.front();
  Result<Plan> plan = planKernel(kernelOf(first));
  if (!plan && !compiled.ending)
    return verdicts;
  TILECHECK_TRY(plan);
  Subject subject{first, std::move(*plan)};
  for (auto [index, source] : llvm::enumerate(launches)) {
    Launch bound = TILECHECK_GET(bind(source, subject.plan.signature));
    subject.source = source;
    subject.launch = std::move(bound);
    Result<Reference> reference =
        Reference::find(subject, {source.options, source.target}, checker.settings.run);
    // Other floats for one of a program's launches are enough.
    Verdict verdict = !reference   ? Verdict::of(reference.failure())
                      : index == 0 ? checker.judge(*reference, compiled.against)
                                   : checker.examine(*reference, compiled.against);
    requireChecked(verdict);
    if (std::optional<FurtherLaunch> further = std::exchange(verdict.source.further, {}))
      source.buffers = further->source->buffers;
    SharedVerdict passes = std::exchange(verdict.grounds.passes, nullptr);
    if (const Verdict &last = passes && verdict.isBug() ? *passes : verdict;
        last.cause == Cause::Environment)
      return last.failure.value();
    if (const SharedVerdict &emulated = verdict.grounds.emulator;
        verdict.against == Against::Passes && emulated && !emulated->judgesResults())
      compiled.unemulated = reasonOf(*emulated);
    // A pass that is to blame tells bugs apart, and lets this one be reduced without a launch.
    verdict.checked.passes.reset();
    add(passes && passes->kind == Kind::Mismatch ? *passes : verdict, index);
  }
  return verdicts;
}

Status Examiner::confirm(Case &source, const Verdict &verdict, const Task &task, Outcome &outcome) {
  // A hang has shown twice by now, unless the first try had the full time.
  if (!outcome.signature.isHang() || outcome.waitingSeconds == 0) {
    Result<Compiled> compiled = compile(source, Seconds(settings.check.compiler.compileSeconds));
    Result<std::vector<LaunchVerdict>> again =
        compiled ? judge(std::span(&source, 1), *compiled) : compiled.failure();
    if (!again && isFatal(again.failure()))
      return again.failure();
    if (!again || llvm::none_of(*again, [&](const Verdict &each) {
          return each.kind == verdict.kind &&
                 each.signature.withoutAssembler() == verdict.signature.withoutAssembler();
        })) {
      outcome.verdict = Ending::Unconfirmed;
      outcome.message = outcome.signature.text();
      return {};
    }
  }
  TILECHECK_TRY(write(joinPath(settings.folder, task.output), source, verdict));
  outcome.hasCase = true;
  return {};
}

/// Any other failure can be had again from its seed, on any machine.
Status Examiner::keepUnblamed(const Case &source, const Verdict &verdict, uint64_t seed) const {
  namespace fs = std::filesystem;
  constexpr ptrdiff_t mostKept = 1000;
  std::string parent = joinPath(settings.folder, "unblamed"), name = concat(seed);
  std::string draft = joinPath(settings.folder, concat(workFolderName, "/unblamed-", seed));
  std::error_code error;
  fs::create_directory(parent, error);
  if (exists(joinPath(parent, name)) ||
      std::distance(fs::directory_iterator(parent, error), {}) >= mostKept)
    return {};
  TILECHECK_TRY(write(draft, source, verdict));
  fs::rename(draft, joinPath(parent, name), error);
  return error ? cannotWrite(parent, error.value()) : Status();
}

} // namespace tilecheck::campaign
