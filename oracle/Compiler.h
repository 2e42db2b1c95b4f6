// The installed Triton, handed each kernel in the syntax that it reads.
#pragma once

#include "compiler/Worker.h"
#include "ir/Release.h"
#include "oracle/Executor.h"

namespace tilecheck {

class Compiler {
public:
  /// Keeps `notes`, to say when it translates a kernel.
  Compiler(CompilerSettings settings, Notes &notes) : settings(std::move(settings)), notes(notes) {}

  /// Starts Triton, unless it is running. The other members do that by themselves.
  Status start();
  /// Only once it has started.
  const std::string &version() const { return worker.value().tritonVersion(); }
  Release release() const;

  /// The settings', then the case's, then its recording's, then the GPU's. None if none has one.
  Result<std::optional<Target>> findTarget(const Case &source) const;

  /// As `findTarget`, or else cuda:90.
  Result<Target> chooseTarget(const Case &source);

  Result<CompiledKernel> compile(const Case &source, const Target &target);
  /// The verdict on a whole compilation, if it crashes.
  std::optional<Verdict> findCrash(const Case &source, const Target &target);
  /// `limit` replaces that of the settings.
  Result<Trace> trace(const Case &source, const Target &target, const PassChoice &passes = {},
                      std::optional<Seconds> limit = std::nullopt);
  /// These keep their last answer, since one kernel may be tried on many launches. A failure is not
  /// kept, so that it can be confirmed.
  Result<std::shared_ptr<const CompiledKernel>> compileOnce(const Case &source,
                                                            const Target &target);
  Result<std::shared_ptr<const Trace>> traceOnce(const Case &source, const Target &target);
  /// With the kernel as this Triton reads it.
  Result<CompileRequest> requestFor(const Case &source, const Target &target);
  /// Only once it has started. For kernels that need no translation.
  Worker &direct() { return worker.value(); }

  const CompilerSettings settings;

private:
  template <typename T>
  struct Kept {
    std::tuple<std::string, std::string, std::string, std::string, CompileOptions, Target> input;
    std::shared_ptr<const T> value;

    Result<std::shared_ptr<const T>> get(const Case &source, const Target &target, auto make);
  };

  CompileRequest plainRequest(const Case &source, const Target &target) const;
  Status translate(CompileRequest &request, const Case &source, bool dropsLayouts);

  Notes &notes;
  std::optional<Worker> worker;
  Kept<CompiledKernel> lastKernel;
  Kept<Trace> lastTrace;
};

} // namespace tilecheck
