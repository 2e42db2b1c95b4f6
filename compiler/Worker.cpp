#include "compiler/Worker.h"

#include "compiler/Diagnosis.h"
#include "compiler/WorkerSource.h"
#include "support/Text.h"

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

/// Runs the first message as a program. `-c` puts the current folder first on the module path,
/// where a `triton` folder or a `json.py` of the user's would be imported.
constexpr const char *bootstrap = R"(import sys; sys.path = [p for p in sys.path if p]
channel = open(3, 'rb', closefd=False)
exec(compile(channel.read(int.from_bytes(channel.read(8), 'little')), 'worker.py', 'exec')))";

/// Every supported Triton compiles this for every target that it knows.
constexpr const char *trivialKernel = R"(module {
  tt.func public @trivial(%out: !tt.ptr<i32>) {
    %id = tt.get_program_id x : i32
    tt.store %out, %id : !tt.ptr<i32>
    tt.return
  }
})";

struct Answer {
  json::Object fields;
  std::string binary;
};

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

/// Stops a worker that gave no answer, and says what became of it.
Failure giveUp(ChildProcess &process, const std::string &python, std::string_view cure) {
  bool isLate = process.channel().isTimeUp();
  std::string ending = process.stop(Seconds(1));
  return {Failure::Kind::Error,
          concat("the Triton worker ", isLate ? "did not answer" : "ended with " + ending, cure),
          python, process.output()};
}

} // namespace

std::string findPython(const std::string &requested) {
  if (!requested.empty())
    return requested;
  if (const char *named = std::getenv("TILECHECK_PYTHON"); named && *named)
    return named;
  std::string made(setupPython());
  return exists(made) ? made : "python3";
}

Result<Worker> Worker::start(const std::string &python) {
  Worker worker(python);
  TILECHECK_TRY(worker.connect());
  return worker;
}

Status Worker::connect() {
  Result<ChildProcess> child = ChildProcess::spawn({python, "-B", "-u", "-c", bootstrap});
  if (!child)
    return badInput(python, concat(child.failure().message, pythonCure));
  Channel &channel = child->channel();
  channel.setTimeLimit(startLimit);
  std::optional<Answer> greeting =
      channel.send(workerSource()) ? receiveAnswer(channel) : std::nullopt;
  if (!greeting)
    return giveUp(*child, python, pythonCure);
  if (std::optional<llvm::StringRef> problem = greeting->fields.getString("problem"))
    return badInput(python, concat(printable(*problem), pythonCure));
  version = printable(greeting->fields.getString("triton").value_or(""));
  process.emplace(std::move(*child));
  return {};
}

Result<CompiledKernel> Worker::attempt(const CompileRequest &request) {
  if (!process)
    TILECHECK_TRY(connect());
  Channel &channel = process->channel();
  channel.setTimeLimit(request.timeLimit + lateness);
  json::Object fields{{"path", jsonString(request.path)},
                      {"entry", jsonString(request.entry)},
                      {"target", request.target.name()},
                      {"options", toJson(request.options)},
                      {"seconds", request.timeLimit.count()}};
  bool isSent = channel.send(jsonText(std::move(fields))) && channel.send(request.text);
  std::optional<Answer> answer = isSent ? receiveAnswer(channel) : std::nullopt;
  if (!answer) {
    Failure failure = giveUp(*process, python, "; try again");
    process.reset();
    return failure;
  }

  const json::Object *metadata = answer->fields.getObject("kernel");
  if (!metadata)
    return diagnose(answer->fields, request, version);
  Result<CompiledKernel> kernel = readLaunchMetadata(*metadata, "Triton " + version);
  TILECHECK_TRY(kernel);
  kernel->sourceHash = hashOf(request.text);
  kernel->binary = std::move(answer->binary);
  return kernel;
}

Result<CompiledKernel> Worker::compile(const CompileRequest &request) {
  Result<CompiledKernel> kernel = attempt(request);
  if (kernel || kernel.failure().kind != Failure::Kind::Crash)
    return kernel;

  // An unknown target, a bad option or a broken tool fails just as a compiler bug does. The
  // difference is that it fails on every kernel.
  Result<CompiledKernel> control =
      attempt({request.path, trivialKernel, {}, request.target, request.options});
  if (control)
    return kernel;
  return Failure{Failure::Kind::Error,
                 concat("not even a trivial kernel compiles, so check the target, the options and "
                        "the installation: ",
                        control.failure().message),
                 request.path, control.failure().detail};
}

} // namespace tilecheck
