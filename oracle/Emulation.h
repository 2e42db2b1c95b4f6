// Judges a kernel's PTX by running it in the emulator, and keeps the files that the verdict cites.
#pragma once

#include "oracle/EmulatorLaunch.h"
#include "oracle/Executor.h"

namespace tilecheck {

/// A kernel that is decoded once, for any number of launches.
class Emulation {
public:
  /// `path` is where its PTX was read from, if anywhere.
  explicit Emulation(std::shared_ptr<const CompiledKernel> kernel, const std::string &path = {});

  /// A fault of the PTX is a mismatch, and a deadlock is a crash.
  Verdict judge(Reference &reference, const EmulatorSettings &settings) const;

  std::shared_ptr<const CompiledKernel> kernel;

private:
  Verdict describeFailure(Failure failure, const Reference &reference) const;

  std::string name;
  bool isSaved;
  double decodingSeconds = 0;
  Result<emulator::Kernel> program = Failure();
};

/// Whether the emulator could not serve, so that `verdict` says nothing about the results.
bool isUnserved(const Verdict &verdict);
/// Of two verdicts on one launch, whether that of the passes, which is no bug, says more.
bool passesSayMore(const Verdict &passes, const Verdict &emulator);
/// The message of an emulator's verdict, without the line of PTX.
std::string causeOf(const Verdict &verdict);
/// Whether it is one of those in emulator/Fault.h.
inline bool isPtxFault(std::string_view signature) { return signature.ends_with(" in the PTX"); }

/// Gives an empty `folder` the path of a new temporary one.
Status makeFolderIfNone(std::string &folder);
/// Writes the PTX of an emulator's verdict into `folder`, and has the verdict cite it there.
Status savePtx(Verdict &verdict, const std::string &folder);
/// The same, only if `verdict` cites a line that is in no file yet. An empty `folder` means a new
/// one.
Status savePtxIfCited(Verdict &verdict, std::string folder = {});
/// `emulated` must have outputs.
Status saveOutputs(const Emulated &emulated, const std::string &path);

} // namespace tilecheck
