// Judges a kernel's PTX by running it in the emulator.
#pragma once

#include "oracle/check/EmulatorLaunch.h"
#include "oracle/check/Settings.h"
#include "oracle/reference/Reference.h"

namespace tilecheck {

using SharedKernel = std::shared_ptr<const CompiledKernel>;

/// A kernel that is decoded once, for any number of launches.
class Emulation {
public:
  /// `path` is where its PTX was read from, if anywhere.
  explicit Emulation(SharedKernel kernel, const std::string &path = {});

  /// A fault of the PTX is a mismatch, and a deadlock is a crash.
  Verdict judge(Reference &reference, const EmulatorSettings &settings) const;

  const SharedKernel kernel;

private:
  /// Leaves `summary` as it is unless the launch ends.
  Verdict judgeRun(Reference &reference, const emulator::Configuration &configuration,
                   emulator::Summary &summary) const;
  Verdict verdictOn(Failure failure, Reference &reference, Emulated &emulated) const;

  std::string name;
  Emulated::File file;
  double decodingSeconds = 0;
  Result<emulator::SharedProgram> program = Failure();
};

} // namespace tilecheck
