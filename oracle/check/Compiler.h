// The installed Triton, handed each kernel in the syntax that it reads.
#pragma once

#include "ir/module/Print.h"
#include "oracle/check/Build.h"

namespace tilecheck {

class Compiler {
public:
  /// Keeps `notes`, to say when it translates a kernel.
  Compiler(CompilerSettings settings, Notes &notes) : settings(std::move(settings)), notes(notes) {}
  Compiler(const Compiler &) = delete;

  /// Starts Triton, unless it is running. The other members do that by themselves.
  Status start();
  /// These three only once it has started. The worker is for kernels that need no translation.
  Worker &worker() { return running.value(); }
  const std::string &version() const { return running.value().tritonVersion(); }
  Release release() const;
  Seconds cpuTime() const { return running ? running->cpuTime() : Seconds(); }

  /// `statedOptions` for this Triton, in this environment. If Triton does not start or refuses the
  /// options, they are the case's own: a compilation will say why.
  CompileOptions optionsInEffect(const Case &source, const Target &target);

  /// It lasts until another kernel is asked for, since one kernel may be tried on many launches.
  Build &buildOf(const Case &source, const Target &target);
  /// So that a failure can be confirmed.
  void forgetBuild() { last.reset(); }

  Result<CompiledKernel> compile(const Case &source, const Target &target, Seconds limit,
                                 Optimisation optimisation = Optimisation::Full);
  Result<Trace> trace(const Case &source, const Target &target, Seconds limit);
  /// With the kernel as this Triton reads it.
  Result<CompileRequest> requestFor(const Case &source, const Target &target);
  /// With the kernel as it is.
  CompileRequest plainRequest(const Case &source, const Target &target) const;

  const CompilerSettings settings;

private:
  Status translate(CompileRequest &request, const Case &source, PrintSettings printing);

  Notes &notes;
  std::optional<Worker> running;
  std::optional<Build> last;
};

} // namespace tilecheck
