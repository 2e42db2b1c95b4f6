// `tilecheck diff`.
#include "fuzz/replay/Bisect.h"
#include "oracle/check/Files.h"
#include "oracle/check/Launches.h"
#include "oracle/check/Strict.h"
#include "support/File.h"
#include "support/Progress.h"
#include "tools/cli/Commands.h"

#include "llvm/Support/FileSystem.h"

namespace tilecheck {
namespace {

/// What `--against` says or other flags imply. None if that is left open.
Result<std::optional<Against>> askedAgainst(const DiffOptions &options) {
  using enum Against;
  const std::optional<Against> &against = options.against;
  const std::string &compiled = options.check.compiledFolder;
  if (!compiled.empty() && !(options.request.target.empty() && options.request.options.empty()))
    return badInput("--compiled", "the folder fixes the target and the options; give --target and "
                                  "--option to `tilecheck compile`");
  const std::optional<CodeFile> &code = options.check.emulator.code;
  bool records = options.check.gpu.records;
  if (code && against.value_or(Emulator) != Emulator)
    return badInput("--against",
                    concat(codeNamesOf(code->backend).flag, " needs `--against emulator`"));
  if (records && (code || against.value_or(Gpu) != Gpu))
    return badInput("--against", "--record needs `--against gpu`: a recording is of hardware");
  if (!compiled.empty() && against && against != Gpu && against != Emulator)
    return badInput("--against", "--compiled needs `--against gpu` or `--against emulator`");
  if (against == Recorded)
    TILECHECK_TRY(refuseCompilerFlags(options.request, options.check));
  if (against || !(records || options.check.isCodeGiven()))
    return against;
  auto lacksOnlyGpu = [&](Target::Backend backend) {
    return exists(joinPath(compiled, codeNamesOf(backend).givenFile)) && !findDevice(backend);
  };
  bool isEmulated =
      code ||
      (!records && (lacksOnlyGpu(Target::Backend::Cuda) || lacksOnlyGpu(Target::Backend::Hip)));
  return std::optional(isEmulated ? Emulator : Gpu);
}

/// `known` is the failure that is being bisected, if one is.
Result<Verdict> diffOne(const DiffOptions &options, OpenCase opened, const Expectation *known,
                        Notes &notes) {
  std::optional<Against> asked = TILECHECK_GET(askedAgainst(options));
  std::optional<Target> target = targetNamed(options.request.target);
  Against against =
      chooseAgainst({.asked = asked,
                     .target = target,
                     .hasLog = opened.log && !namesCompiler(options.request, options.check),
                     .hasRecording = !known && hasRecording(opened.source),
                     .wantsCompiler = !known && namesCompiler(options.request, options.check),
                     .known = known});
  // No commit of Triton brings a GPU, which a recording's failure needs too.
  if (known && (against == Against::Gpu || against == Against::Recorded))
    TILECHECK_TRY(findGpuFor(target));
  CheckSettings settings = options.check;
  settings.compiler.target = options.request.target;
  settings.log = std::move(opened.log);
  if (against == Against::File) {
    settings.otherKernel = TILECHECK_GET(
        openCase({.input = options.otherKernel, .target = options.request.target}, notes));
  }

  Checker checker(std::move(settings), notes);
  // A case that is saved from here on is compiled and judged alike in any environment.
  if (!llvm::is_contained({Against::Recorded, Against::File, Against::Log}, against) &&
      !checker.settings.isCodeGiven())
    if (Result<Target> chosen = checker.targets.choose(opened.source, against))
      opened.source.options = checker.compiler.optionsInEffect(opened.source, *chosen);
  Case kernel = opened.source.withoutBuffers();
  LaunchBudget budget{.time = Seconds(15), .isStrict = options.check.isStrict};
  if (options.hasSeed || !options.request.saveFolder.empty() || against == Against::Gpu)
    budget.count = 1;
  Result<Verdict> launched = checkLaunches(
      std::move(opened.source), options.request, budget,
      [&](const Subject &subject) { return checker.check(subject, against); }, notes);
  // No commit of Triton mends bad input.
  if (!launched && known && launched.failure().kind == Failure::Kind::Error)
    return launched;
  if (launched && against == Against::Recorded && !options.request.options.empty())
    launched->warnings.push_back(
        {"--option", "the recording is judged as if it had been compiled with these options, which "
                     "may differ from the case's"});
  Verdict verdict = launched ? std::move(*launched)
                             : checker.checkUnrunnable(kernel, launched.failure(), against);
  if (known)
    replay::compileIfNeeded(verdict, *known, kernel, checker);
  return verdict;
}

/// The files of a verdict. The finding matters more than they do, so a failure is a warning.
class FileWriter {
public:
  FileWriter(Verdict &verdict, const DiffOptions &options) : verdict(verdict), options(options) {}

  /// Gives a line for each file. The IR is written unless the JSON has it, or a script is asking.
  std::string write(bool isJson) {
    std::string folder = options.output, stages, outputs;
    if (!verdict.blame.irBefore.empty() && !(folder.empty() && (isJson || options.isBisecting)))
      check(writeStages(folder, stages), "the IR was");
    if (verdict.source.further && !(folder.empty() && options.isBisecting))
      check(writeLaunch(folder), "the launch was");
    if (!verdict.emulated)
      return stages;
    std::string codeWas = concat("the ", verdict.emulated->names().language, " was");
    if (!options.output.empty()) {
      check(saveCode(verdict, folder), codeWas);
      check(writeOutputs(folder, outputs), "the emulated outputs were");
    }
    check(saveCodeIfCited(verdict, options.output.empty() ? folder : ""), codeWas);
    return stages + savedCodeLine(verdict) + outputs;
  }

private:
  void check(const Status &written, std::string_view what) {
    if (!written)
      verdict.warnings.push_back(
          {written.failure().place, concat(what, " not written: ", written.failure().message)});
  }

  Status writeLaunch(std::string &folder) {
    TILECHECK_TRY(makeFolderIfNone(folder));
    return saveFurtherLaunch(verdict, folder);
  }

  Status writeStages(std::string &path, std::string &written) const {
    TILECHECK_TRY(makeFolderIfNone(path));
    OutputFolder folder(path);
    std::string lines;
    for (const auto &[side, name, text] : stageFilesOf(verdict.blame)) {
      for (const std::string &input : {options.request.input, options.request.kernel})
        if (llvm::sys::fs::equivalent(joinPath(path, name), input))
          return badInput(input, "this file is the input; give -o another folder");
      TILECHECK_TRY(folder.add(name, text));
      lines += concat("IR ", side, " the pass: ", joinPath(path, name), "\n");
    }
    TILECHECK_TRY(folder.commit());
    written = lines;
    return {};
  }

  /// A GPU's recording has the same name as the emulator's outputs, so none may be taken for one.
  Status writeOutputs(const std::string &folder, std::string &written) const {
    std::string path = joinPath(folder, outputsFileName);
    if (exists(joinPath(folder, caseFileName)))
      return badInput(folder,
                      "in a case's folder they would pass for a GPU's recording; give -o another");
    for (const std::string &input : verdict.emulated->sourceFiles)
      if (llvm::sys::fs::equivalent(path, input))
        return badInput(input, "this file is an input; give -o another folder");
    if (!verdict.emulated->completion) {
      std::ignore = llvm::sys::fs::remove(path);
      return {};
    }
    TILECHECK_TRY(saveOutputs(*verdict.emulated->completion, path));
    written = concat("emulated outputs: ", path, "\n");
    return {};
  }

  Verdict &verdict;
  const DiffOptions &options;
};

/// `lines` go between the verdict's own and those on its files.
Answer finish(Verdict verdict, const std::string &lines, const DiffOptions &options,
              Output &output) {
  std::string files = FileWriter(verdict, options).write(output.isJson);
  if (options.check.isStrict)
    refuseWarnings(verdict);
  if (verdict.kind != Verdict::Kind::Error &&
      !llvm::is_contained({Against::Recorded, Against::File, Against::Log}, verdict.against))
    output.notes.compareWithReport(verdict.blame.pass());
  Answer answer = render(verdict);
  answer.detail += lines + files;
  return answer;
}

/// The gravest verdict stands for a log of several kernels, and the others are listed.
Result<Answer> diffAll(const DiffOptions &options, std::vector<OpenCase> cases, Output &output) {
  if (options.isBisecting)
    return badInput("--git-bisect", "the log holds several kernels; choose one with --entry");
  if (!options.request.saveFolder.empty())
    return badInput("--save",
                    "the log holds several kernels; choose one with --entry, or use `run`");
  std::optional<Verdict> gravest;
  std::string gravestName, lines;
  json::Array list;
  for (OpenCase &opened : cases) {
    std::string name = opened.log.value().name;
    Verdict verdict = Verdict::of(diffOne(options, std::move(opened), nullptr, output.notes));
    std::string message = messageOf(verdict);
    lines += concat("@", name, ": ", nameOf(verdict.kind), ": ", message, "\n");
    list.push_back(json::Object{{"entry", jsonString(name)},
                                {"verdict", jsonString(nameOf(verdict.kind))},
                                {"message", jsonString(message)}});
    if (!gravest || severityOf(verdict.kind) > severityOf(gravest->kind)) {
      gravest = std::move(verdict);
      gravestName = name;
    }
  }
  Answer answer = finish(std::move(gravest).value(), lines, options, output);
  answer.message =
      concat("@", gravestName, ", one of ", cases.size(), " kernels: ", answer.message);
  answer.json["kernels"] = std::move(list);
  return answer;
}

/// Fails for what is the same at every commit.
Result<Answer> bisect(DiffOptions options, OpenCase opened, Output &output) {
  // That of --signature, or else the case's own. With neither, any failure is the one.
  std::optional<Expectation> stored = TILECHECK_GET(readExpectation(opened.source.folder));
  Expectation known = stored.value_or(Expectation());
  if (options.signature)
    known = {.signature = options.signature, .against = known.against, .target = known.target};
  if (options.request.target.empty())
    options.request.target = known.target;
  if (options.against == Against::Recorded || options.check.gpu.records ||
      options.check.isCodeGiven() || !options.request.saveFolder.empty())
    return badInput(
        "--git-bisect",
        "it does not go with --against recorded, --record, --compiled, --ptx, --hsaco or --save");

  Verdict verdict = TILECHECK_GET(diffOne(options, std::move(opened), &known, output.notes));
  replay::Commit commit = TILECHECK_GET(replay::classify(verdict, known));
  constexpr std::array<std::pair<const char *, int>, 3> marks{
      {{"good", 0}, {"bad", 1}, {"skip", 125}}};
  auto [mark, exitCode] = marks[static_cast<size_t>(commit)];
  bool isOtherBug = commit == replay::Commit::Skip && verdict.isBug();
  std::string line =
      concat("git bisect: ", mark,
             isOtherBug ? concat(", as this is not `", known.describe(), "`") : "", "\n");
  Answer answer = finish(std::move(verdict), line, options, output);
  answer.json["bisect"] = mark;
  answer.exitCode = exitCode;
  return answer;
}

} // namespace

Result<Answer> perform(DiffOptions options, Output &output) {
  options.check.run.progress = TaskProgress::countPrograms;
  std::vector<OpenCase> cases = TILECHECK_GET(openCases(options.request, output.notes));
  if (cases.size() > 1)
    return diffAll(options, std::move(cases), output);
  if (options.isBisecting)
    return bisect(options, std::move(cases.front()), output);
  Verdict verdict =
      TILECHECK_GET(diffOne(options, std::move(cases.front()), nullptr, output.notes));
  return finish(std::move(verdict), "", options, output);
}

} // namespace tilecheck
