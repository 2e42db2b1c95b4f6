// Judges a kernel's generated code by running it in the emulator.
#pragma once

#include "oracle/check/Decoding.h"
#include "oracle/check/EmulatorLaunch.h"
#include "oracle/check/Settings.h"
#include "oracle/reference/Reference.h"

namespace tilecheck {

using SharedKernel = std::shared_ptr<const CompiledKernel>;

/// A kernel that is decoded once, for any number of launches.
class Emulation {
public:
  /// `path` is where its PTX or its code object was read from, if anywhere.
  explicit Emulation(SharedKernel kernel, const std::string &path = {});

  /// A fault of the code is a mismatch, and a deadlock is a crash.
  Verdict judge(Reference &reference, const EmulatorSettings &settings) const;

  const SharedKernel kernel;

private:
  /// Leaves `summary` as it is unless the launch ends.
  Verdict judgeRun(Reference &reference, const emulator::Configuration &configuration,
                   emulator::Summary &summary) const;
  Verdict verdictOn(Failure failure, Reference &reference, Emulated &emulated) const;

  /// Of the listing.
  std::string name;
  Emulated::File file = Emulated::File::None;
  bool isGiven;
  double decodingSeconds = 0;
  DecodedKernel decoded;
};

} // namespace tilecheck
