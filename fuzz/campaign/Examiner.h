// Tests one program after another, with a Triton of its own.
#pragma once

#include "fuzz/campaign/Settings.h"
#include "fuzz/campaign/Task.h"
#include "oracle/Compiler.h"
#include "oracle/GpuExecutor.h"
#include "oracle/Stages.h"

namespace tilecheck::campaign {

/// A pass may make a loop endless, and a campaign cannot wait as long as one comparison may.
inline constexpr uint64_t campaignSteps = 3'000'000;

class Examiner {
public:
  /// Keeps both. Examiners with the same `gpuTurn`, a file, launch one at a time, and hold no
  /// context on the GPU in between. It may be empty.
  Examiner(const Settings &settings, const Setup &setup, std::string gpuTurn);

  Outcome test(const Task &task);

  /// Of the running Triton.
  Seconds tritonTime();

private:
  /// The verdict on one launch, or on the program's compilation.
  struct Sighting {
    Verdict verdict;
    size_t launch = 0;
    std::string_view against = "passes";
    /// Kept only for a wrong result on the GPU.
    std::optional<GpuOutputs> outputs;
  };
  /// What Triton made of a program. A launch needs the trace only to explain a failure.
  struct Compiled {
    std::optional<Trace> trace;
    std::shared_ptr<const CompiledKernel> binary;
    Status ending;
    /// As for an outcome.
    std::string unemulated;
  };
  using Launches = std::span<const Case>;

  Result<generate::Program> makeProgram(uint64_t seed) const;
  Status examine(const Task &task, Outcome &outcome);
  Result<CompiledKernel> compileWhole(const Case &source, const Target &target, Seconds limit);
  Result<Compiled> compile(const Case &source, Seconds limit);
  Result<Compiled> compileInTime(const Case &source, const Task &task, Outcome &outcome);
  Result<std::vector<Sighting>> judge(Launches launches, Compiled &compiled);
  Result<Sighting> judgeOne(Reference &reference, Compiled &compiled, const Emulation *emulation,
                            StagePlans &plans);
  Result<Verdict> launch(Reference &reference, const CompiledKernel &binary,
                         std::optional<GpuOutputs> &wrong);
  Status confirm(const Case &source, const Sighting &sighting, const Task &task, Outcome &outcome);
  Status keepUnblamed(const Case &source, const Sighting &sighting, uint64_t seed) const;
  static Status write(const std::string &folder, const Case &source, const Sighting &sighting);

  const Settings &settings;
  const Setup &setup;
  std::string gpuTurn;
  Notes unheard;
  Compiler compiler;
  bool hasStarted = false;
  /// A running mean, of the compilations that have ended in time.
  Seconds usualTime{0.5};
};

/// Whether `failure` is the machine's, as a full disk is, so that no other program would fare
/// better.
bool isFatal(const Failure &failure);

} // namespace tilecheck::campaign
