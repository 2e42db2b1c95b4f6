// The real Triton compiler, in a Python process that lives as long as its Worker.
#pragma once

#include "compiler/kernel/CompiledKernel.h"
#include "support/ChildProcess.h"
#include "support/Cleanup.h"

#include <optional>
#include <set>
#include <string>

namespace tilecheck {

/// `requested` (from `--python`) if it is not empty, then $TILECHECK_PYTHON, then the Python that
/// set-up made if it is still there, then `python3`.
std::string findPython(const std::string &requested = {});

/// What a trace runs and keeps. Passes are named by the `key` of their steps.
struct PassChoice {
  /// Plain has no locations. Nameless has numbers for the names of values too, and is the fastest.
  enum class IR : uint8_t { None, Nameless, Plain, WithLocations };

  IR ir = IR::WithLocations;
  /// If not empty, the trace ends after this pass.
  std::string last;
  /// If not empty, all other passes are left out, and the kernel may start at any of these.
  std::vector<std::string> only;
};

/// What LLVM does for AMD, where it has passes on its IR and then a code generator.
enum class Optimisation : uint8_t { Full, OnlyOfIr, None };

struct CompileRequest {
  /// Names the IR in messages.
  std::string path;
  /// TTIR, which goes through the TTIR stage too, or TTGIR, which is told by its layouts.
  std::string text;
  /// Empty means the only public function.
  std::string entry;
  Target target;
  CompileOptions options;
  Seconds timeLimit{45};
  /// `ttgir` starts there, and skips the conversion for TTGIR. `glir` takes Gluon's ttgir stage in
  /// place of Triton's. Otherwise the layouts decide.
  std::string firstStage;
  PassChoice passes;
  /// A crash that says too little is run again to find its stack. This saves the first run.
  bool expectsFault = false;
  /// Where the IR has no locations, generated code cites the lines of `text`. This names it there,
  /// if `path` would not be true.
  std::string citedPath;
  Optimisation optimisation = Optimisation::Full;
};

/// What Triton makes of a text, before any pass.
enum class Reading : uint8_t { Accepted, OtherSyntax, OtherLayouts };

/// The compiler's work on a kernel, up to the end of the lowering to LLVM.
struct Trace {
  struct Step {
    /// As triton-opt spells it.
    std::string pass;
    /// The IR after it. Empty if the pass changed nothing, failed, or works on the LLVM dialect.
    std::string text;
    /// Whether it belongs to the lowering to LLVM.
    bool isLowering = false;
    /// Where the text starts, if it comes from a log.
    size_t line = 1;
    /// Tells it from other runs of the same pass.
    std::string key;
    /// With its options, as a pipeline has it.
    std::string spelling;
  };

  /// The first has no pass, and holds the input as Triton prints it. None if Triton cannot read it.
  std::vector<Step> steps;
  /// What stopped the pipeline after those steps, as for `Worker::compile`.
  Status ending;
  /// The version that printed the IR, if it is known.
  std::string triton;
};

/// A kernel's PTX, as one assembler has made it at one level.
struct AssembledPtx {
  /// Of the ptxas. Both are empty for the driver's own, whose `binary` is PTX.
  std::string version;
  std::string path;
  std::optional<int64_t> level;
  /// Empty if there is a `problem`.
  std::string binary;
  std::string problem;
};

/// One thread may use a Worker at a time. Any number of Workers may run side by side.
class Worker {
public:
  /// Starts `python` and imports Triton. An Error if either is missing, or Triton is too old.
  static Result<Worker> start(const std::string &python);

  const std::string &tritonVersion() const { return version; }
  /// Of its present process, with all the requests that that has served.
  Seconds cpuTime() const { return process ? process->cpuTime() : Seconds(); }

  /// All options as they would take effect, and the switches of the environment that are set.
  Result<CompileOptions> resolveOptions(const Target &target, const CompileOptions &options);

  /// Success if a trivial kernel compiles.
  Status checkSetup(const Target &target, const CompileOptions &options);

  /// Whatever becomes of one request, the next is served. The failure's kind is
  /// - Crash if the compiler failed or hung on IR that it had accepted; `pass` is set where known,
  ///   and `detail` holds its output;
  /// - Inconclusive if it declined something that the target lacks;
  /// - Error for a bad option or target, a missing tool, or IR that this Triton cannot read.
  Result<CompiledKernel> compile(const CompileRequest &request);

  /// Assembles the kernel's PTX with Triton's flags: at each other level, with each other ptxas at
  /// hand, and for the driver. The first describes Triton's own assembly, and has no binary.
  Result<std::vector<AssembledPtx>> assemble(const CompiledKernel &kernel, Seconds limit);

  /// Runs the passes one at a time. Fails only if the worker itself does.
  Result<Trace> trace(const CompileRequest &request);
  Result<Reading> read(const CompileRequest &request);
  /// The request's IR in MLIR's generic form, which can be parsed without knowing its ops.
  Result<std::string> genericForm(const CompileRequest &request);

  struct Answer {
    json::Object fields;
    std::string binary;
  };

private:
  explicit Worker(std::string python) : python(std::move(python)) {}

  Status connect();
  Result<Answer> ask(const char *job, const CompileRequest &request);
  Status outcomeOf(const Answer &answer, const char *job, const CompileRequest &request);

  std::string python;
  std::string version;
  /// Where the process compiles. It removes that itself, unless it is killed.
  TemporaryPath folder;
  std::optional<ChildProcess> process;
  /// The jobs, targets and options with which a trivial kernel has compiled.
  std::set<std::string> soundSetups;
};

} // namespace tilecheck
