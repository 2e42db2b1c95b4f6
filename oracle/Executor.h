// The things that the reference is compared with. Each takes a case, and holds what it makes of it
// against the legal results.
#pragma once

#include "ir/paste/Paste.h"
#include "oracle/Reference.h"

#include <memory>

namespace tilecheck {

class Executor {
public:
  virtual ~Executor() = default;

  /// As `--against` spells it.
  virtual std::string_view name() const = 0;
  /// Says how the results will have been compiled. Fails if the executor cannot serve this case,
  /// before any time is spent on it.
  virtual Result<Compilation> prepare(const Subject &subject) = 0;
  /// Gives its buffers to `reference.examine`: once, or after each pass.
  virtual Result<Verdict> execute(Reference &reference) = 0;
  /// For a kernel that cannot be interpreted, or is undefined: a compiler may not crash even so.
  virtual std::optional<Verdict> findCrash(const Case &) { return std::nullopt; }
};

/// The outputs that the case's folder holds.
std::unique_ptr<Executor> makeRecordedExecutor();

struct CompilerSettings {
  /// Empty means the case's, or else the GPU's own.
  std::string target;
  /// Empty means the usual search.
  std::string python;
  double compileSeconds = 45;
};

struct GpuSettings {
  /// If not empty, a folder from `tilecheck compile` to launch, so that Triton is not needed.
  std::string compiledFolder;
  /// Whether to store the results in the case.
  bool records = false;
  double launchSeconds = 20;
};

struct EmulatorSettings {
  /// If not empty, the PTX to run: a file, or that of a folder from `tilecheck compile`.
  std::string ptxFile;
  std::string compiledFolder;
  /// For one launch. 0 means a limit that grows with the reference's work.
  uint64_t maxInstructions = 0;
  /// Whether that limit is so low that an endless loop costs only seconds.
  bool isHurried = false;
};

// These keep `notes`, to say what they assume or translate.

/// Real Triton and a real GPU.
std::unique_ptr<Executor> makeGpuExecutor(CompilerSettings compiler, GpuSettings settings,
                                          Notes &notes);
/// The IR after each pass of real Triton.
std::unique_ptr<Executor> makePassesExecutor(CompilerSettings settings, Notes &notes);

/// Real Triton's PTX, on the CPU.
std::unique_ptr<Executor> makeEmulatorExecutor(CompilerSettings compiler, EmulatorSettings settings,
                                               Notes &notes);
/// The passes, and then the emulator if it can serve the kernel. Its name is that of the one whose
/// verdict it gave last.
std::unique_ptr<Executor> makeCpuExecutor(CompilerSettings compiler, EmulatorSettings settings,
                                          Notes &notes);

/// The IR after each pass, as a dump log has it.
std::unique_ptr<Executor> makeLogExecutor(PastedKernel log);
/// Another kernel with the same parameters.
std::unique_ptr<Executor> makeFileExecutor(Case other);

} // namespace tilecheck
