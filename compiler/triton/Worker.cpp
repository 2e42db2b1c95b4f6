#include "compiler/triton/Worker.h"

#include "compiler/triton/Diagnosis.h"
#include "support/Progress.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <Embedded.h>
#include <cstdlib>

namespace tilecheck {
namespace {

/// Importing Triton takes a fraction of a second, but much longer from a cold network disk.
constexpr Seconds startLimit{120};
/// The worker keeps the time limit itself. It is given up when it is this much later.
constexpr Seconds lateness{30};

constexpr std::string_view pythonCure =
    "; pass --python, or set TILECHECK_PYTHON, to a Python with Triton 3.3 or later (`pip install "
    "triton`)";

/// Runs the modules in the first message as a package. `-c` puts the current folder first on the
/// module path, where a `triton` folder or a `json.py` of the user's would be imported.
constexpr const char *bootstrap = R"(import sys; sys.path = [p for p in sys.path if p]
import json
channel = open(3, 'rb', closefd=False)
sys.modules['tilecheck_worker'] = type(sys)('tilecheck_worker')
for name, source in json.loads(channel.read(int.from_bytes(channel.read(8), 'little'))):
    module = sys.modules['tilecheck_worker.' + name] = type(sys)('tilecheck_worker.' + name)
    module.__package__ = 'tilecheck_worker'
    exec(compile(source, name + '.py', 'exec'), vars(module))
module.main())";

/// Every supported Triton compiles this for every target that it knows.
constexpr const char *trivialKernel = R"(module {
  tt.func public @trivial(%out: !tt.ptr<i32>) {
    %id = tt.get_program_id x : i32
    tt.store %out, %id : !tt.ptr<i32>
    tt.return
  }
})";

using Answer = Worker::Answer;

std::optional<Answer> receiveAnswer(Channel &channel) {
  std::optional<std::string> text = channel.receive();
  std::optional<std::string> binary = text ? channel.receive() : std::nullopt;
  if (!text || !binary)
    return std::nullopt;
  Result<JsonDocument> document = parseJson(*text, "");
  if (!document)
    return std::nullopt;
  return Answer{std::move(document->object), std::move(*binary)};
}

bool isDone(const Answer &answer) { return answer.fields.getObject("kernel") != nullptr; }

/// Stops a worker that gave no answer, and says what became of it.
Failure giveUp(ChildProcess &process, const std::string &python, std::string_view cure) {
  bool isLate = process.channel().isTimeUp();
  std::string ending = process.stop(Seconds(1)).text();
  return {Failure::Kind::Error,
          concat("the Triton worker ", isLate ? "did not answer" : "ended with " + ending, cure),
          python, process.output(), Cause::Environment};
}

/// The passes take targets and options that LLVM or ptxas refuse. A missing linker is let pass,
/// since the passes need none.
Status checkLastStages(Worker &worker, const CompileRequest &request) {
  Result<CompiledKernel> kernel =
      worker.compile({request.path, trivialKernel, {}, request.target, request.options});
  return !kernel && kernel.failure().cause != Cause::Other ? kernel.failure() : Status();
}

/// What the worker needs of the target's row.
json::Object describe(const Target &target) {
  return json::Object{{"name", target.name()},
                      {"warp_size", target.info().warpSize},
                      {"max_ctas", target.info().maxCtas},
                      {"max_threads", Target::maxThreads}};
}

} // namespace

std::string findPython(const std::string &requested) {
  if (!requested.empty())
    return requested;
  if (const char *named = std::getenv("TILECHECK_PYTHON"); named && *named)
    return named;
  return exists(SETUP_PYTHON) ? SETUP_PYTHON : "python3";
}

Result<Worker> Worker::start(const std::string &python) {
  Worker worker(python);
  TILECHECK_TRY(worker.connect());
  return worker;
}

Status Worker::connect() {
  ProgressStep step("starting Triton");
  Result<ChildProcess> child = ChildProcess::spawn({python, "-B", "-u", "-c", bootstrap});
  if (!child && isFolder(python))
    return badInput(python,
                    concat("this is a folder; name the program in it, such as ",
                           joinPath(python, llvm::StringRef(python).rtrim('/').ends_with("bin")
                                                ? "python"
                                                : "bin/python")));
  if (!child)
    return brokenEnvironment(python, concat(child.failure().message, pythonCure));
  Channel &channel = child->channel();
  channel.setTimeLimit(startLimit);
  json::Array modules;
  for (auto [file, source] : embedded::all)
    modules.push_back(json::Array{llvm::StringRef(file).split('.').first, jsonString(source)});
  std::optional<Answer> greeting =
      channel.send(jsonText(std::move(modules))) ? receiveAnswer(channel) : std::nullopt;
  if (!greeting)
    return giveUp(*child, python, pythonCure);
  if (std::optional<llvm::StringRef> problem = greeting->fields.getString("problem"))
    return brokenEnvironment(python, concat(printable(*problem), pythonCure));
  version = printable(greeting->fields.getString("triton").value_or(""));
  folder = TemporaryPath(greeting->fields.getString("folder").value_or("").str());
  process.emplace(std::move(*child));
  return {};
}

Result<Answer> Worker::ask(const char *job, const CompileRequest &request) {
  if (!process)
    TILECHECK_TRY(connect());
  ProgressStep step("Triton is compiling");
  Channel &channel = process->channel();
  channel.setTimeLimit(request.timeLimit + lateness);
  constexpr std::array irNames{"none", "nameless", "plain", "located"};
  constexpr std::array optimisationNames{"full", "ir", "none"};
  const PassChoice &passes = request.passes;
  json::Object fields{
      {"job", job},
      {"passes", json::Object{{"ir", irNames[static_cast<size_t>(passes.ir)]},
                              {"last", passes.last},
                              {"only", json::Array(passes.only)}}},
      {"stack", request.expectsFault},
      {"path", jsonString(request.path)},
      {"cited_path", jsonString(request.citedPath.empty() ? request.path : request.citedPath)},
      {"optimisation", optimisationNames[static_cast<size_t>(request.optimisation)]},
      {"entry", jsonString(request.entry)},
      {"target", describe(request.target)},
      {"other_vendor", describe(defaultTarget(request.target.isCuda() ? Target::Backend::Hip
                                                                      : Target::Backend::Cuda))},
      {"options", toJson(request.options)},
      {"first_stage", jsonString(request.firstStage)},
      {"seconds", request.timeLimit.count()}};
  bool isSent = channel.send(jsonText(std::move(fields))) && channel.send(request.text);
  std::optional<Answer> answer = isSent ? receiveAnswer(channel) : std::nullopt;
  if (!answer) {
    Failure failure = giveUp(*process, python, "; try again");
    process.reset();
    folder = {};
    return failure;
  }
  if (!request.expectsFault && !isDone(*answer) && needsStack(answer->fields)) {
    CompileRequest again = request;
    again.expectsFault = true;
    if (Result<Answer> second = ask(job, again); second && second->fields.get("frames"))
      answer->fields["frames"] = std::move(second->fields["frames"]);
  }
  return std::move(*answer);
}

Status Worker::outcomeOf(const Answer &answer, const char *job, const CompileRequest &request) {
  if (isDone(answer))
    return {};
  Failure failure = diagnose(answer.fields, request, version);
  if (failure.kind != Failure::Kind::Crash)
    return failure;

  // An unknown target, a bad option or a broken tool fails just as a compiler bug does. The
  // difference is that it fails on every kernel.
  std::string setup = concat(job, request.target.name(), jsonText(toJson(request.options)));
  if (soundSetups.contains(setup))
    return failure;
  CompileRequest trivial{request.path, trivialKernel, {}, request.target, request.options};
  Result<Answer> control = ask(job, trivial);
  if (control && isDone(*control)) {
    soundSetups.insert(std::move(setup));
    return failure;
  }
  failure = control ? diagnose(control->fields, trivial, version) : control.failure();
  return Failure{Failure::Kind::Error,
                 concat("not even a trivial kernel compiles, so check the target, the options and "
                        "the installation: ",
                        failure.message),
                 request.path, failure.explanation(),
                 failure.cause == Cause::Environment ? failure.cause : Cause::Setup};
}

Result<CompileOptions> Worker::resolveOptions(const Target &target, const CompileOptions &options) {
  Answer answer = TILECHECK_GET(ask("options", {.target = target, .options = options}));
  if (!isDone(answer))
    return badInput("", printable(answer.fields.getString("message").value_or("")));
  CompileOptions all;
  for (const auto &[name, value] : *answer.fields.getObject("kernel"))
    all.emplace(name.str(), value);
  return all;
}

Result<std::vector<AssembledPtx>> Worker::assemble(const CompiledKernel &kernel, Seconds limit) {
  CompileRequest request{
      ptxFileName, kernel.ptx, {}, kernel.target, statedOptions({}, kernel.options), limit};
  Answer answer = TILECHECK_GET(ask("assemble", request));
  if (!isDone(answer))
    return diagnose(answer.fields, request, version);
  std::vector<AssembledPtx> made;
  for (const json::Value &value : *answer.fields.getObject("kernel")->getArray("assemblies")) {
    const json::Object &fields = *value.getAsObject();
    auto text = [&](const char *key) { return fields.getString(key).value_or(""); };
    made.push_back({printable(text("version")), printable(text("path")), fields.getInteger("level"),
                    llvm::fromHex(text("binary")), printable(text("problem"))});
  }
  return made;
}

Status Worker::checkSetup(const Target &target, const CompileOptions &options) {
  CompileRequest trivial{"", trivialKernel, {}, target, options};
  Trace result = TILECHECK_GET(trace(trivial));
  TILECHECK_TRY(result.ending);
  return checkLastStages(*this, trivial);
}

Result<Reading> Worker::read(const CompileRequest &request) {
  Answer answer = TILECHECK_GET(ask("read", request));
  if (answer.fields.getString("outcome") == "layouts")
    return Reading::OtherLayouts;
  bool isUnread = answer.fields.getString("stage") == "parse" &&
                  !llvm::is_contained({"error", "environment"},
                                      answer.fields.getString("outcome").value_or(""));
  return isUnread ? Reading::OtherSyntax : Reading::Accepted;
}

Result<std::string> Worker::genericForm(const CompileRequest &request) {
  Answer answer = TILECHECK_GET(ask("generic", request));
  TILECHECK_TRY(outcomeOf(answer, "generic", request));
  return answer.fields.getObject("kernel")->getString("ir").value_or("").str();
}

Result<CompiledKernel> Worker::compile(const CompileRequest &request) {
  auto start = std::chrono::steady_clock::now();
  Answer answer = TILECHECK_GET(ask("compile", request));
  TILECHECK_TRY(outcomeOf(answer, "compile", request));
  CompiledKernel kernel =
      TILECHECK_GET(readLaunchMetadata(*answer.fields.getObject("kernel"), "Triton " + version));
  kernel.sourceHash = hashOf(request.text);
  kernel.binary = std::move(answer.binary);
  kernel.ptx = answer.fields.getString("ptx").value_or("");
  kernel.compileSeconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return kernel;
}

Result<Trace> Worker::trace(const CompileRequest &request) {
  Answer answer = TILECHECK_GET(ask("trace", request));
  Trace trace{.ending = outcomeOf(answer, "trace", request), .triton = version};
  if (std::string setup = request.target.name();
      trace.ending && !request.target.isCommon() && !soundSetups.contains(setup)) {
    trace.ending = checkLastStages(*this, request);
    if (trace.ending)
      soundSetups.insert(std::move(setup));
  }
  if (const json::Array *steps = answer.fields.getArray("steps"))
    for (const json::Value &value : *steps)
      if (const json::Object *step = value.getAsObject())
        trace.steps.push_back(
            {step->getString("pass").value_or("").str(), step->getString("ir").value_or("").str(),
             step->getString("stage") == "llir", 1, step->getString("key").value_or("").str(),
             step->getString("spelling").value_or("").str()});
  return trace;
}

} // namespace tilecheck
