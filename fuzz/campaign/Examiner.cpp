#include "fuzz/campaign/Examiner.h"

#include "compiler/Gpu.h"
#include "fuzz/campaign/Fingerprint.h"
#include "fuzz/campaign/Ledger.h"
#include "fuzz/generate/Random.h"
#include "fuzz/reduce/Output.h"
#include "interp/lower/Lower.h"
#include "support/Text.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>

namespace tilecheck::campaign {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = Verdict::Kind;

bool hangs(const Status &ending) { return !ending && isHang(ending.failure().signature); }

bool isSettled(const Task &task, const std::string &signature, const Outcome &outcome) {
  std::set<std::string> traits(outcome.traits.begin(), outcome.traits.end());
  return llvm::any_of(task.settled, [&](const Settled &each) {
    return each.signature == signature && covers(traits, each.fingerprint);
  });
}

/// The launch with the greatest of these speaks for its program. A launch that stores nothing does
/// not take away from one that agrees.
int weightOf(const Verdict &verdict) {
  switch (verdict.kind) {
  case Kind::Mismatch: return 6;
  case Kind::Crash: return 5;
  case Kind::Error: return 4;
  case Kind::Undefined: return 3;
  case Kind::Agree: return 1;
  default: return isSuspicious(verdict) ? 2 : 0;
  }
}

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

/// As `followPasses`, which it calls unless the IR is right at the start of the lowering and at its
/// last step that can be read. It passes over only a fault that a later pass has undone.
Verdict checkEnds(Reference &reference, const Trace &trace, StagePlans &plans) {
  // A crash would hide that the ends are not clear.
  Trace ends{std::vector<Trace::Step>(trace.steps.size()), {}, trace.triton};
  std::set<bool> phases;
  for (auto [kept, step] : llvm::zip(llvm::reverse(ends.steps), llvm::reverse(trace.steps)))
    if (step.pass.empty() || (!step.text.empty() && phases.insert(step.isLowering).second))
      kept = step;
  Verdict verdict = Verdict::of(followPasses(reference, ends, {}, &plans));
  const json::Object *passes = verdict.fields.getObject("passes");
  bool isClear = verdict.kind == Kind::Agree && passes &&
                 passes->getInteger("compared") == static_cast<int64_t>(phases.size());
  if (!isClear)
    return Verdict::of(followPasses(reference, trace, {}, &plans));
  return trace.ending ? verdict : describeEnding(trace);
}

} // namespace

bool isFatal(const Failure &failure) {
  llvm::StringRef message = failure.message;
  return failure.kind == Failure::Kind::Error &&
         llvm::any_of(std::array{"cannot write it", "$TMPDIR", "cannot start a process",
                                 "the Triton worker", "pass --python, or set", "the GPU driver"},
                      [&](const char *words) { return message.contains(words); });
}

Examiner::Examiner(const Settings &settings, const Setup &setup, std::string gpuTurn)
    : settings(settings), setup(setup), gpuTurn(std::move(gpuTurn)),
      compiler(settings.compiler, unheard) {}

Seconds Examiner::tritonTime() { return hasStarted ? compiler.direct().cpuTime() : Seconds(); }

Outcome Examiner::test(const Task &task) {
  Outcome outcome;
  if (Status status = examine(task, outcome); !status) {
    // A crash of Triton comes as a sighting, with a case.
    Verdict verdict = Verdict::of(status.failure());
    outcome.verdict = verdict.isBug() ? "error" : verdict.name();
    outcome.message = status.failure().summary();
    outcome.isFatal = isFatal(status.failure());
  }
  return outcome;
}

Result<generate::Program> Examiner::makeProgram(uint64_t seed) const {
  generate::Settings generating = settings.generating;
  generating.target = setup.target;
  if (setup.against != "emulator" || !setup.target.empty())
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
  if (!program) {
    Failure failure = program.failure();
    failure.message = concat("no program was made: ", failure.message);
    return failure;
  }
  for (Case &each : program->launches) {
    each.kernelPath = kernelFileName(each);
    each.folder.clear();
  }
  const Case &first = program->launches.front();
  Result<Census> census = takeCensus(first.kernelText, first.target);
  TILECHECK_TRY(census);
  outcome.target = first.target;
  outcome.features = program->features;
  outcome.size = census->size;
  llvm::append_range(outcome.ops, census->ops);
  llvm::append_range(outcome.traits, census->traits);

  TILECHECK_TRY(compiler.start());
  hasStarted = true;
  Result<Compiled> compiled = compileInTime(first, task, outcome);
  TILECHECK_TRY(compiled);
  if (compiled->trace)
    countPasses(*compiled->trace, outcome);
  Result<std::vector<Sighting>> sightings = judge(program->launches, *compiled);
  TILECHECK_TRY(sightings);
  outcome.launches = sightings->size() - !compiled->ending;
  outcome.unemulated = compiled->unemulated;
  if (auto unblamed = llvm::find_if(
          *sightings,
          [](const Sighting &each) { return each.against == "gpu" && each.verdict.isBug(); });
      unblamed != sightings->end())
    TILECHECK_TRY(keepUnblamed(program->launches[unblamed->launch], *unblamed, task.seed));

  // A known bug does not hide a new one in the same program.
  auto isNew = [&](const Sighting &each) {
    return each.verdict.isBug() && !isSettled(task, each.verdict.field("signature"), outcome);
  };
  const Sighting &chosen = *std::ranges::max_element(*sightings, {}, [&](const Sighting &each) {
    return std::pair(isNew(each), weightOf(each.verdict));
  });
  outcome.verdict = isSuspicious(chosen.verdict) && !chosen.verdict.isBug() ? "suspicious"
                                                                            : chosen.verdict.name();
  // Only a finding keeps its PTX, and its detail has the line.
  outcome.message = causeOf(chosen.verdict);
  outcome.signature = chosen.verdict.field("signature");
  outcome.pass = chosen.verdict.field("pass");
  outcome.against = chosen.against;
  return isNew(chosen) ? confirm(program->launches[chosen.launch], chosen, task, outcome)
                       : Status();
}

Result<CompiledKernel> Examiner::compileWhole(const Case &source, const Target &target,
                                              Seconds limit) {
  Result<CompileRequest> request = compiler.requestFor(source, target);
  TILECHECK_TRY(request);
  request->timeLimit = limit;
  return compiler.direct().compile(*request);
}

Result<Examiner::Compiled> Examiner::compile(const Case &source, Seconds limit) {
  Result<Target> target = parseTarget(source.target);
  TILECHECK_TRY(target);
  Compiled compiled;
  if (setup.against == "gpu" || setup.against == "emulator") {
    Result<CompiledKernel> binary = compileWhole(source, *target, limit);
    if (binary) {
      compiled.binary = std::make_shared<const CompiledKernel>(std::move(*binary));
      return compiled;
    }
    if (binary.failure().kind != Failure::Kind::Crash)
      return binary.failure();
    // Only a trace names the pass as a reduction will.
    compiled.ending = binary.failure();
  }
  Result<Trace> trace = compiler.trace(source, *target, {PassChoice::IR::Nameless}, limit);
  TILECHECK_TRY(trace);
  if (!trace->ending && (trace->steps.empty() || isFatal(trace->ending.failure())))
    return trace->ending.failure();
  if (!trace->ending)
    compiled.ending = trace->ending;
  compiled.trace = std::move(*trace);
  if (setup.against != bothOnCpu || !compiled.ending || !checkEmulated(*target))
    return compiled;

  Result<CompiledKernel> binary = compileWhole(source, *target, limit);
  if (binary)
    compiled.binary = std::make_shared<const CompiledKernel>(std::move(*binary));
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
  Seconds full(settings.compiler.compileSeconds);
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
  const std::string &signature = compiled->ending.failure().signature;
  if (!task.isPatient || isSettled(task, signature, outcome)) {
    std::string cause =
        concat("the compiler was slow, and was not waited for: perhaps a ", signature);
    if (setup.against != bothOnCpu || !compiled->trace.value().ending)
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

Result<Verdict> Examiner::launch(Reference &reference, const CompiledKernel &binary,
                                 std::optional<GpuOutputs> &wrong) {
  FileHandle turn(gpuTurn.empty() ? -1
                                  : ::open(gpuTurn.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (turn)
    ::flock(turn.get(), LOCK_EX);
  Result<GpuRun> run = launchOnGpu(binary, reference.subject.plan.signature,
                                   reference.subject.launch, Seconds(settings.gpu.launchSeconds));
  if (turn)
    releaseGpu();
  turn.close();
  if (run) {
    Result<Verdict> verdict = reference.examine(run->buffers);
    if (verdict && verdict->kind == Kind::Mismatch)
      wrong = {{binary.target.name(), binary.triton, run->device.name}, std::move(run->buffers)};
    return verdict;
  }
  if (run.failure().kind != Failure::Kind::Crash)
    return run.failure();
  Verdict verdict = Verdict::of(run.failure());
  verdict.fields["signature"] = "failure on the GPU";
  reference.withholdBlame(verdict);
  return verdict;
}

Result<Examiner::Sighting> Examiner::judgeOne(Reference &reference, Compiled &compiled,
                                              const Emulation *emulation, StagePlans &plans) {
  std::optional<Verdict> passes;
  if (compiled.trace && (!compiled.binary || setup.against == bothOnCpu)) {
    passes = settings.checksEveryPass
                 ? Verdict::of(followPasses(reference, *compiled.trace, {}, &plans))
                 : checkEnds(reference, *compiled.trace, plans);
    if (!compiled.binary || passes->isBug())
      return Sighting{std::move(*passes)};
  }

  Sighting sighting{.against = emulation ? "emulator" : "gpu"};
  Result<Verdict> launched = emulation ? emulation->judge(reference, {.isHurried = true})
                                       : launch(reference, *compiled.binary, sighting.outputs);
  if (!launched && isFatal(launched.failure()))
    return launched.failure();
  sighting.verdict = Verdict::of(std::move(launched));
  if (passes && isUnserved(sighting.verdict))
    compiled.unemulated = causeOf(sighting.verdict);
  if (passes && passesSayMore(*passes, sighting.verdict))
    return Sighting{std::move(*passes)};
  if (!sighting.verdict.isBug())
    return sighting;

  // A pass that is to blame tells bugs apart, and lets this one be reduced without a launch.
  if (!compiled.trace) {
    Result<Trace> trace = compiler.trace(reference.subject.source, compiled.binary->target,
                                         {PassChoice::IR::Nameless});
    TILECHECK_TRY(trace);
    compiled.trace = std::move(*trace);
  }
  Verdict blame = Verdict::of(followPasses(reference, *compiled.trace, {}, &plans));
  return blame.kind == Kind::Mismatch ? Sighting{std::move(blame)} : std::move(sighting);
}

Result<std::vector<Examiner::Sighting>> Examiner::judge(Launches launches, Compiled &compiled) {
  std::vector<Sighting> sightings;
  if (!compiled.ending)
    sightings.push_back({Verdict::of(compiled.ending.failure())});
  const Case &first = launches.front();
  Result<Plan> plan = planKernel(first.kernelText, first.kernelPath, first.entry, first.target);
  if (!plan && !compiled.ending)
    return sightings;
  TILECHECK_TRY(plan);
  Subject subject{first, std::move(*plan)};
  StagePlans plans;
  std::optional<Emulation> emulation;
  if (compiled.binary && setup.against != "gpu")
    emulation.emplace(compiled.binary);
  for (auto [index, source] : llvm::enumerate(launches)) {
    Result<Launch> bound = bind(source, subject.plan.signature);
    TILECHECK_TRY(bound);
    subject.source = source;
    subject.launch = std::move(*bound);
    Result<Reference> reference =
        Reference::find(subject, {source.options, source.target}, {.maxSteps = campaignSteps});
    Result<Sighting> sighting =
        reference ? judgeOne(*reference, compiled, emulation ? &*emulation : nullptr, plans)
                  : Sighting{Verdict::of(reference.failure())};
    TILECHECK_TRY(sighting);
    sighting->launch = index;
    sightings.push_back(std::move(*sighting));
  }
  return sightings;
}

Status Examiner::confirm(const Case &source, const Sighting &sighting, const Task &task,
                         Outcome &outcome) {
  // A hang has shown twice by now, unless the first try had the full time.
  if (!isHang(outcome.signature) || outcome.waitingSeconds == 0) {
    Result<Compiled> compiled = compile(source, Seconds(settings.compiler.compileSeconds));
    Result<std::vector<Sighting>> again =
        compiled ? judge(Launches(&source, 1), *compiled) : compiled.failure();
    if (!again && isFatal(again.failure()))
      return again.failure();
    if (!again || llvm::none_of(*again, [&](const Sighting &each) {
          return each.verdict.kind == sighting.verdict.kind &&
                 each.verdict.field("signature") == outcome.signature;
        })) {
      outcome.verdict = "unconfirmed";
      outcome.message = outcome.signature;
      return {};
    }
  }
  TILECHECK_TRY(write(joinPath(settings.folder, task.output), source, sighting));
  outcome.hasCase = true;
  return {};
}

/// Any other failure can be had again from its seed, on any machine.
Status Examiner::keepUnblamed(const Case &source, const Sighting &sighting, uint64_t seed) const {
  namespace fs = std::filesystem;
  constexpr ptrdiff_t mostKept = 1000;
  std::string parent = joinPath(settings.folder, "unblamed"), name = concat(seed);
  std::string draft = joinPath(settings.folder, concat(workFolderName, "/unblamed-", seed));
  std::error_code error;
  fs::create_directory(parent, error);
  if (exists(joinPath(parent, name)) ||
      std::distance(fs::directory_iterator(parent, error), {}) >= mostKept)
    return {};
  TILECHECK_TRY(write(draft, source, sighting));
  fs::rename(draft, joinPath(parent, name), error);
  return error ? badInput(parent, concat("cannot write it: ", systemError(error.value())))
               : Status();
}

Status Examiner::write(const std::string &folder, const Case &source, const Sighting &sighting) {
  reduce::Showing showing{sighting.verdict};
  if (sighting.outputs) {
    showing.outputs = sighting.outputs->buffers;
    showing.origin = sighting.outputs->origin;
  }
  using Way = reduce::Finding::Kind;
  Way way = sighting.against == "gpu"              ? Way::WrongOnGpu
            : sighting.against == "emulator"       ? Way::WrongInEmulator
            : sighting.verdict.kind == Kind::Crash ? Way::Crash
                                                   : Way::WrongPass;
  return reduce::writeShowing(folder, way, source, showing);
}

} // namespace tilecheck::campaign
