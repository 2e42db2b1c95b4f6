// `tilecheck diff`.
#include "compiler/Gpu.h"
#include "fuzz/replay/Replay.h"
#include "oracle/Emulation.h"
#include "oracle/Stages.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tilecheck {
namespace {

using Clock = std::chrono::steady_clock;

Result<std::unique_ptr<Executor>> openOther(const Options &options, Notes &notes) {
  if (options.against != "-" && !exists(options.against))
    return badInput("--against",
                    concat("`", options.against,
                           "` is neither gpu, recorded, emulator or passes, nor an IR file"));
  Result<Case> other =
      openCase({.input = options.against, .target = options.request.target}, notes);
  TILECHECK_TRY(other);
  return makeFileExecutor(std::move(*other));
}

/// What `--against` says or other flags imply. Empty if that is left open.
Result<std::string> askedAgainst(const Options &options) {
  const std::string &against = options.against, &compiled = options.gpu.compiledFolder;
  if (!compiled.empty() && !(options.request.target.empty() && options.request.options.empty()))
    return badInput("--compiled", "the folder fixes the target and the options; give --target and "
                                  "--option to `tilecheck compile`");
  bool hasPtx = !options.emulator.ptxFile.empty();
  if (hasPtx && !against.empty() && against != "emulator")
    return badInput("--against", "--ptx needs `--against emulator`");
  if (options.gpu.records && (hasPtx || (!against.empty() && against != "gpu")))
    return badInput("--against", "--record needs `--against gpu`: a recording is of hardware");
  if (!compiled.empty() && !llvm::is_contained({"", "gpu", "emulator"}, against))
    return badInput("--against", "--compiled needs `--against gpu` or `--against emulator`");
  if (!against.empty() || !(hasPtx || options.gpu.records || !compiled.empty()))
    return against;
  bool isEmulated =
      hasPtx || (!options.gpu.records && exists(joinPath(compiled, ptxFileName)) && !findDevice());
  return std::string(isEmulated ? "emulator" : "gpu");
}

Result<std::unique_ptr<Executor>> chooseExecutor(const Options &options, OpenCase &opened,
                                                 Notes &notes) {
  Result<std::string> asked = askedAgainst(options);
  TILECHECK_TRY(asked);
  std::string against = *asked;
  if (against.empty() && !opened.log) {
    const Case &source = opened.source;
    Result<Device> device = findDevice();
    Result<Target> target = parseTarget(options.request.target);
    if (device && (!target || target->runsOn(device->target)))
      against = "gpu";
    else if (hasOutputs(source) && !source.launchIsChanged && !target && !options.isBisecting)
      against = "recorded";
    else
      return makeCpuExecutor(options.compiler, options.emulator, notes);
  }

  if (against == "gpu")
    return makeGpuExecutor(options.compiler, options.gpu, notes);
  if (against == "emulator")
    return makeEmulatorExecutor(options.compiler, options.emulator, notes);
  if (against == "recorded")
    return makeRecordedExecutor();
  if (!against.empty() && against != "passes")
    return openOther(options, notes);
  return opened.log ? makeLogExecutor(std::move(*opened.log))
                    : makePassesExecutor(options.compiler, notes);
}

/// Another launch takes the place of the first only if it shows a bug, or a sign of one.
void tryOtherLaunches(Verdict &verdict, const Case &kernel, Executor &executor,
                      const Options &options, Clock::time_point start, Notes &notes) {
  constexpr std::chrono::seconds patience{15};
  CaseRequest request = options.request;
  for (request.seed = 1; request.seed < madeUpLaunches && verdict.kind == Verdict::Kind::Agree;
       ++request.seed) {
    if (Clock::now() - start > patience) {
      verdict.detail += concat("--seed ", request.seed,
                               " and later were not tried, as this kernel is slow to check\n");
      return;
    }
    Notes chosen;
    Result<Subject> subject = prepare(kernel, request, CaseBuffers::Keep, chosen);
    Verdict other =
        subject ? judge(*subject, executor, options.judging) : Verdict::of(subject.failure());
    if (!other.isBug() && !isSuspicious(other)) {
      verdict.detail +=
          concat("with --seed ", request.seed, ": ", other.name(),
                 other.kind == Verdict::Kind::Agree ? "" : ": " + other.message, "\n");
      continue;
    }
    notes.push_back(
        concat("that launch agrees, but the one from --seed ", request.seed, " does not"));
    llvm::append_range(notes, chosen);
    verdict = std::move(other);
    verdict.fields["seed"] = request.seed;
  }
}

Result<Verdict> diffOne(const Options &options, OpenCase opened, Notes &notes) {
  Result<std::unique_ptr<Executor>> chosen = chooseExecutor(options, opened, notes);
  TILECHECK_TRY(chosen);
  Executor &executor = **chosen;
  std::vector<Buffer> buffers = std::exchange(opened.source.buffers, {});
  Case kernelAlone = opened.source;
  opened.source.buffers = std::move(buffers);
  Result<Subject> subject =
      prepare(std::move(opened.source), options.request, CaseBuffers::Keep, notes);
  // No commit of Triton mends bad input.
  if (!subject && options.isBisecting && subject.failure().kind == Failure::Kind::Error)
    return subject.failure();
  if (!subject)
    return judgeUnrunnable(kernelAlone, subject.failure(), executor);

  Clock::time_point start = Clock::now();
  Verdict verdict = judge(*subject, executor, options.judging);
  if (subject->isMadeUp && !options.hasSeed && options.request.saveFolder.empty() &&
      executor.name() != "gpu")
    tryOtherLaunches(verdict, kernelAlone, executor, options, start, notes);
  if (executor.name() == "recorded" && !options.request.options.empty())
    verdict.warnings.push_back(
        {"--option", "the recording is judged as if it had been compiled with these options, which "
                     "may differ from the case's"});
  return verdict;
}

/// The gravest verdict stands for a log of several kernels, and the others are listed.
Result<Verdict> diffAll(const Options &options, std::vector<OpenCase> cases, Notes &notes) {
  if (!options.request.saveFolder.empty())
    return badInput("--save",
                    "the log holds several kernels; choose one with --entry, or use `run`");
  auto gravity = [](const Verdict &verdict) {
    return verdict.exitCode() == 0 ? 0 : 5 - verdict.exitCode();
  };
  std::optional<Verdict> gravest;
  std::string lines;
  json::Array list;
  for (OpenCase &opened : cases) {
    std::string name = opened.log.value().name;
    Result<Verdict> result = diffOne(options, std::move(opened), notes);
    Verdict verdict = result ? std::move(*result) : Verdict::of(result.failure());
    lines += concat("@", name, ": ", verdict.name(), ": ", verdict.message, "\n");
    list.push_back(json::Object{{"entry", jsonString(name)},
                                {"verdict", jsonString(verdict.name())},
                                {"message", jsonString(verdict.message)}});
    verdict.message = concat("@", name, ", one of ", cases.size(), " kernels: ", verdict.message);
    if (!gravest || gravity(verdict) > gravity(*gravest))
      gravest = std::move(verdict);
  }
  gravest.value().detail += lines;
  gravest->fields["kernels"] = std::move(list);
  return std::move(*gravest);
}

/// The IR around a guilty pass is too long for a terminal, and is wanted as files.
Status writeStages(Verdict &verdict, const Options &options, std::string &path) {
  if (!verdict.fields.get("ir_before") ||
      ((options.isJson || options.isBisecting) && options.output.empty()))
    return {};
  TILECHECK_TRY(makeFolderIfNone(path));
  OutputFolder folder(path);
  std::string lines;
  for (const auto &[side, name, text] : stageFilesOf(verdict)) {
    for (const std::string &input : {options.request.input, options.request.kernel})
      if (llvm::sys::fs::equivalent(joinPath(path, name), input))
        return badInput(input, "this file is the input; give -o another folder");
    TILECHECK_TRY(folder.add(name, text));
    lines += concat("IR ", side, " the pass: ", joinPath(path, name), "\n");
  }
  TILECHECK_TRY(folder.commit());
  verdict.detail += lines;
  return {};
}

/// A GPU's recording has the same name as the emulator's outputs, so none may be taken for one.
Status writeOutputs(Verdict &verdict, const std::string &folder) {
  std::string path = joinPath(folder, outputsFileName);
  if (exists(joinPath(folder, caseFileName)))
    return badInput(folder, "in a case's folder they would pass for a GPU's recording; give -o "
                            "another");
  for (const std::string &input : verdict.emulated->sourceFiles)
    if (llvm::sys::fs::equivalent(path, input))
      return badInput(input, "this file is an input; give -o another folder");
  if (!verdict.emulated->outputs) {
    std::ignore = llvm::sys::fs::remove(path);
    return {};
  }
  TILECHECK_TRY(saveOutputs(*verdict.emulated, path));
  verdict.detail += concat("emulated outputs: ", path, "\n");
  return {};
}

/// The finding matters more than its files, so a failure here is a warning.
void writeFiles(Verdict &verdict, const Options &options) {
  auto check = [&](const Status &written, const char *what) {
    if (!written)
      verdict.warnings.push_back(
          {written.failure().place, concat(what, " not written: ", written.failure().message)});
  };
  std::string folder = options.output;
  check(writeStages(verdict, options, folder), "the IR was");
  if (verdict.emulated && !options.output.empty()) {
    check(savePtx(verdict, folder), "the PTX was");
    check(writeOutputs(verdict, folder), "the emulated outputs were");
  }
  check(savePtxIfCited(verdict, options.output.empty() ? folder : ""), "the PTX was");
}

/// That of --signature, or else the case's own. With neither, any failure is the one.
Result<replay::Expectation> findExpectation(const Options &options, const Case &source) {
  Result<std::optional<replay::Expectation>> stored = replay::readExpectation(source.folder);
  TILECHECK_TRY(stored);
  replay::Expectation known = stored->value_or(replay::Expectation());
  if (options.signature.empty())
    return known;
  TILECHECK_TRY(replay::checkSignature(options.signature, "--signature"));
  return replay::Expectation{
      .signature = options.signature, .against = known.against, .target = known.target};
}

/// Fails for what is the same at every commit. Otherwise the field `bisect` says what the commit
/// is.
Result<Verdict> bisect(Options options, OpenCase opened, Notes &notes) {
  Result<replay::Expectation> known = findExpectation(options, opened.source);
  TILECHECK_TRY(known);
  if (options.against.empty() && !opened.log)
    options.against = known->against == "recorded" ? "gpu" : known->against;
  // The passes, to which the default may fall back, would call every commit good.
  if (options.against.empty() && !opened.log && !known->canShowIn("passes") &&
      known->canShowIn("emulator") && !(known->canShowIn("gpu") && findDevice()))
    options.against = "emulator";
  if (options.request.target.empty())
    options.request.target = options.compiler.target = known->target;
  if (options.against == "recorded" || options.gpu.records || !options.gpu.compiledFolder.empty() ||
      !options.emulator.ptxFile.empty() || !options.request.saveFolder.empty())
    return badInput("--git-bisect", "it does not go with --against recorded, --record, --compiled, "
                                    "--ptx or --save");
  if (options.against == "gpu") {
    Result<Target> target = parseTarget(options.request.target);
    Result<Device> device = findDevice(target ? std::optional(target->backend) : std::nullopt);
    TILECHECK_TRY(device);
    if (target && !target->runsOn(device->target))
      return badInput(
          "", concat("the GPU here (", device->name, ") does not run code for ", target->name()));
  }

  Case source = opened.source;
  Result<Verdict> verdict = diffOne(options, std::move(opened), notes);
  TILECHECK_TRY(verdict);
  Compiler compiler(options.compiler, notes);
  replay::compileIfNeeded(*verdict, *known, source, compiler);
  if (std::string way = verdict->field("against");
      verdict->exitCode() == 0 && llvm::is_contained({"passes", "emulator", "gpu"}, way) &&
      !known->canShowIn(way))
    return badInput("--git-bisect",
                    concat("`", known->describe(), "` shows only ",
                           !known->canShowIn("gpu")        ? "in the emulator"
                           : !known->canShowIn("emulator") ? "on a GPU"
                                                           : "on a GPU or in the emulator"));
  std::string mark = replay::isMended(*verdict) ? "good"
                     : known->isMetBy(*verdict) ? "bad"
                                                : "skip";
  verdict->fields["bisect"] = mark;
  verdict->detail += concat("git bisect: ", mark,
                            mark == "skip" && verdict->exitCode() == 1
                                ? concat(", as this is not `", known->describe(), "`")
                                : "",
                            "\n");
  return verdict;
}

} // namespace

Result<Verdict> diffCommand(const Options &options, Notes &notes) {
  Result<std::vector<OpenCase>> cases = openCases(options.request, notes);
  TILECHECK_TRY(cases);
  if (options.isBisecting && cases->size() > 1)
    return badInput("--git-bisect", "the log holds several kernels; choose one with --entry");
  Result<Verdict> verdict = options.isBisecting ? bisect(options, std::move(cases->front()), notes)
                            : cases->size() == 1
                                ? diffOne(options, std::move(cases->front()), notes)
                                : diffAll(options, std::move(*cases), notes);
  TILECHECK_TRY(verdict);
  writeFiles(*verdict, options);
  return verdict;
}

} // namespace tilecheck
