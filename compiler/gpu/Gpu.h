// Running a compiled kernel on the GPU. The driver is loaded only in child processes, so a fault
// or a hang costs one launch. A child serves further launches, of any thread, until one fails.
#pragma once

#include "case/Launch.h"
#include "case/Signature.h"
#include "compiler/kernel/CompiledKernel.h"
#include "support/ChildProcess.h"

#include <optional>
#include <string>
#include <vector>

namespace tilecheck {

struct Device {
  /// Such as "NVIDIA H200".
  std::string name;
  Target target;
};

/// The first GPU that `backend` sees, or with none given the first of CUDA, then of HIP. The Error
/// says why there is none.
Result<Device> findDevice(std::optional<Target::Backend> backend = std::nullopt);

struct GpuRun {
  /// All of the launch's buffers afterwards, in its order.
  std::vector<Buffer> buffers;
  Device device;
};

/// `timeLimit` counts the kernel's run alone. The failure's kind is
/// - Crash for a fault, a hang, or a write into the guard band around a buffer. That is the
///   compiler's doing only if the launch is defined, which the caller must know;
/// - Inconclusive if the device cannot hold the kernel or its buffers;
/// - Error if there is no driver or GPU, or the kernel is for another GPU or another signature.
Result<GpuRun> launchOnGpu(const CompiledKernel &kernel, const Signature &signature,
                           const Launch &launch, Seconds timeLimit = Seconds(20));

/// Launches many times, each on the same inputs, and leaves out the first few. `timeLimit` is for
/// each launch. Fails as `launchOnGpu` does.
Result<GpuProfile> profileOnGpu(const CompiledKernel &kernel, const Signature &signature,
                                const Launch &launch, Seconds timeLimit = Seconds(20));

/// Ends the children that wait for a launch, which frees their contexts on the GPU.
void releaseGpu();

/// Of the children that have launched kernels, but for those that are at it now.
struct LaunchCpuTime {
  /// This is part of `endedChildrenCpuTime`.
  Seconds ended;
  Seconds waiting;
};
LaunchCpuTime launchCpuTime();

} // namespace tilecheck
