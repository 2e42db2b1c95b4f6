// What a check may use and spend. The commands differ in these, and not in their steps.
#pragma once

#include "compiler/triton/Worker.h"
#include "interp/Interpreter.h"
#include "ir/paste/Paste.h"

namespace tilecheck {

struct CompilerSettings {
  /// Empty means the case's, or else the GPU's own.
  std::string target;
  /// Empty means the usual search.
  std::string python;
  double compileSeconds = 45;
  /// What a trace keeps of the IR after each pass.
  PassChoice::IR ir = PassChoice::IR::WithLocations;
};

struct GpuSettings {
  double launchSeconds = 20;
  /// Whether to store the results in the case.
  bool records = false;
  /// Whether a launch that agrees is timed. The checkers of a process that do so take turns.
  bool profiles = false;
  /// Processes with the same file launch one at a time, and hold no context on the GPU in between.
  std::string turnFile;
};

/// PTX, or a code object for AMD.
struct CodeFile {
  Target::Backend backend = Target::Backend::Cuda;
  std::string path;
};

struct EmulatorSettings {
  /// Under a tight one, an endless loop costs only seconds.
  enum class Limit : uint8_t { Generous, Tight };

  /// What to run in place of a fresh compile.
  std::optional<CodeFile> code;
  /// For one launch. 0 means a limit that grows with the reference's work.
  uint64_t maxInstructions = 0;
  Limit limit = Limit::Generous;
};

enum class PassCoverage : uint8_t {
  Every,
  /// The IR at the start of the lowering and at its end, and the rest only if one of those is not
  /// right. This passes over a fault that a later pass has undone.
  Ends,
  /// Likewise, with only the IR at the end.
  Last,
};

struct CheckSettings {
  CompilerSettings compiler;
  GpuSettings gpu;
  EmulatorSettings emulator;
  RunSettings run;
  /// Whether a warning makes the kernel undefined.
  bool isStrict = false;
  PassCoverage passes = PassCoverage::Every;
  /// Whether code that fails below TTGIR is built in other ways, to split the blame: by other
  /// assemblers after NVIDIA's GPU, and with less optimisation for AMD.
  bool triesOtherBuilds = true;
  /// If not empty, a folder from `tilecheck compile` to run, so that Triton is not needed.
  std::string compiledFolder;
  /// For `Against::Log` and `Against::File`.
  std::optional<PastedKernel> log;
  std::optional<Case> otherKernel;

  /// Whether the code to run is the user's, so that no pass can be blamed for it.
  bool isCodeGiven() const { return !compiledFolder.empty() || emulator.code; }
};

} // namespace tilecheck
