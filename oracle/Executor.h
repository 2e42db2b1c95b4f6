// The things that the reference is compared with. Each takes a case and gives its buffers
// afterwards, or a failure.
#pragma once

#include "oracle/Subject.h"

#include <memory>

namespace tilecheck {

struct Execution {
  /// All of the launch's buffers, in its order.
  std::vector<Buffer> buffers;
  /// What made them, as far as it is known.
  Recording origin;
};

/// How a kernel was compiled, as far as that changes what is legal.
struct Compilation {
  CompileOptions options;
  /// Empty if it is not known.
  std::string target;
};

class Executor {
public:
  virtual ~Executor() = default;

  /// As `--against` spells it.
  virtual std::string_view name() const = 0;
  /// Says how the results will have been compiled. Fails if the executor cannot serve this case,
  /// before any time is spent on it.
  virtual Result<Compilation> prepare(const Subject &subject) = 0;
  /// Only for a kernel that is known to be defined.
  virtual Result<Execution> execute(const Subject &subject) = 0;
  /// Whether the last `execute` got as far as running the kernel, which may then share the blame
  /// for a failure.
  virtual bool hasLaunched() const { return false; }
};

/// The outputs that the case's folder holds.
std::unique_ptr<Executor> makeRecordedExecutor();

struct GpuSettings {
  /// Empty means the GPU's own.
  std::string target;
  /// Empty means the usual search.
  std::string python;
  /// If not empty, a folder from `tilecheck compile` to launch, so that Triton is not needed.
  std::string compiledFolder;
  /// Whether to store the results in the case.
  bool records = false;
  double compileSeconds = 45;
  double launchSeconds = 20;
};

/// Real Triton and a real GPU.
std::unique_ptr<Executor> makeGpuExecutor(GpuSettings settings);

} // namespace tilecheck
