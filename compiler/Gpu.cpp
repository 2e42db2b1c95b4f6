#include "compiler/Gpu.h"

#include "case/TensorFile.h"
#include "compiler/Driver.h"
#include "compiler/GuardedMemory.h"
#include "compiler/Parameters.h"
#include "support/Text.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstdio>
#include <stdio_ext.h>

namespace tilecheck {
namespace {

/// For all that is not the kernel: starting the driver, and copying.
constexpr Seconds driverLimit{120};

/// The child reports after each step of its work: an empty message, or the failure's kind in one
/// byte and then its words.
bool report(Channel &channel, const Status &status) {
  std::fflush(stdout);
  channel.send(status ? "" : static_cast<char>(status.failure().kind) + status.failure().message);
  return static_cast<bool>(status);
}

/// The parent's side of one child.
class Supervisor {
public:
  explicit Supervisor(ChildProcess child) : child(std::move(child)) {}
  Supervisor(const Supervisor &) = delete;
  ~Supervisor() { child.stop(); }

  Status awaitDriver() {
    child.channel().setTimeLimit(driverLimit);
    std::optional<std::string> message = child.channel().receive();
    return message ? statusOf(*message) : driverFailure();
  }

  Status awaitKernel(Seconds limit) {
    child.channel().setTimeLimit(limit);
    if (std::optional<std::string> message = child.channel().receive())
      return statusOf(*message);
    if (child.channel().isTimeUp())
      return failure(Failure::Kind::Crash,
                     concat("the kernel hangs on the GPU: no end after ", limit.count(), " s"));
    // The HIP runtime aborts the process on a memory fault.
    return failure(Failure::Kind::Crash, "the kernel failed on the GPU: its process ended with " +
                                             child.stop(Seconds(1)));
  }

  Result<Device> awaitDevice(Target::Backend backend) {
    TILECHECK_TRY(awaitDriver());
    std::optional<std::string> name = child.channel().receive();
    std::optional<std::string> arch = child.channel().receive();
    if (!name || !arch)
      return driverFailure();
    return Device{printable(*name), {backend, printable(*arch)}};
  }

  Status receive(Buffer &buffer) {
    TILECHECK_TRY(awaitDriver());
    return child.channel().receive(buffer.bytes) ? Status() : driverFailure();
  }

  template <typename T>
  Status receiveValue(T &value) {
    TILECHECK_TRY(awaitDriver());
    return child.channel().receive(std::as_writable_bytes(std::span(&value, 1))) ? Status()
                                                                                 : driverFailure();
  }

  /// Has the child launch once more. Gives the milliseconds that this took.
  Result<float> timeLaunch(Seconds limit) {
    if (!child.channel().send("again"))
      return driverFailure();
    TILECHECK_TRY(awaitDriver()); // The inputs.
    TILECHECK_TRY(awaitKernel(limit));
    float milliseconds = 0;
    TILECHECK_TRY(receiveValue(milliseconds));
    return milliseconds;
  }

private:
  Failure failure(Failure::Kind kind, std::string message) const {
    return {kind, std::move(message), {}, child.output()};
  }

  Failure driverFailure() {
    return failure(Failure::Kind::Error,
                   child.channel().isTimeUp()
                       ? "the GPU driver does not answer; check the GPU"
                       : "the GPU driver ended with " + child.stop(Seconds(1)));
  }

  Status statusOf(const std::string &message) const {
    if (message.empty())
      return {};
    return failure(static_cast<Failure::Kind>(message[0]), message.substr(1));
  }

  ChildProcess child;
};

/// The child's side.
class Session {
public:
  Session(Channel &channel, Target::Backend backend)
      : channel(channel),
        driver(backend == Target::Backend::Cuda ? makeCudaDriver() : makeHipDriver()),
        memory(*driver) {
    // What the parent had yet to print is not ours to print.
    ::__fpurge(stdout);
  }

  bool open() {
    Result<Device> found = driver->open();
    if (!report(channel, found ? Status() : found.failure()))
      return false;
    device = *found;
    return channel.send(device.name) && channel.send(device.target.arch);
  }

  void run(const CompiledKernel &kernel, const Signature &signature, const Launch &launch) {
    if (!open() || !report(channel, prepare(kernel, signature, launch)) ||
        !report(channel, start(kernel)) || !report(channel, memory.checkBands()))
      return;
    for (size_t index = 0; index < bases.size(); ++index) {
      std::vector<std::byte> bytes(launch.buffers[index].bytes.size());
      if (!report(channel, bytes.empty() ? Status() : driver->download(bytes, bases[index])))
        return;
      channel.send(bytes);
    }
  }

  void profile(const CompiledKernel &kernel, const Signature &signature, const Launch &launch) {
    if (!open() || !report(channel, prepare(kernel, signature, launch)) ||
        !report(channel, driver->startTiming()) || !sendValue(driver->usage()))
      return;
    while (channel.receive() && report(channel, restore(launch)) &&
           report(channel, start(kernel)) && sendValue(driver->elapsedMilliseconds()))
      continue;
  }

private:
  template <typename T>
  bool sendValue(const Result<T> &value) {
    return report(channel, value ? Status() : value.failure()) &&
           channel.send(std::as_bytes(std::span(&*value, 1)));
  }

  Status restore(const Launch &launch) {
    for (size_t index = 0; index < bases.size(); ++index)
      if (!launch.buffers[index].bytes.empty())
        TILECHECK_TRY(driver->upload(bases[index], launch.buffers[index].bytes));
    return {};
  }

  Status load(const CompiledKernel &kernel) {
    if (!kernel.target.runsOn(device.target))
      return badInput("", concat("the kernel was compiled for ", kernel.target.name(), ", but the ",
                                 device.name, " needs --target ", device.target.name()));
    Result<Driver::Limits> limits = driver->load(kernel);
    TILECHECK_TRY(limits);
    uint64_t columns = device.target.arch == "107" ? 576 : 512;
    for (auto [need, limit, what] :
         {std::tuple{kernel.sharedBytes, limits->sharedBytes, " bytes of shared memory"},
          {kernel.threads, limits->threads, " threads"},
          {kernel.tensorMemoryColumns, columns, " columns of tensor memory"}})
      if (need > limit)
        return inconclusive("", concat("the kernel needs ", need, what, ", but the ", device.name,
                                       " gives it ", limit,
                                       "; use smaller tiles, or fewer stages or warps"));
    return {};
  }

  Status prepare(const CompiledKernel &kernel, const Signature &signature, const Launch &launch) {
    TILECHECK_TRY(load(kernel));
    for (size_t axis = 0; axis < blocks.size(); ++axis) {
      uint64_t count = uint64_t{launch.grid[axis]} * kernel.cluster[axis];
      if (count > maxGrid[axis])
        return inconclusive("", "the grid times the cluster is larger than a GPU can launch");
      blocks[axis] = count;
      blockCount *= count;
    }
    for (const Buffer &buffer : launch.buffers) {
      Result<DeviceAddress> base = memory.add(printable(buffer.name), buffer.bytes);
      TILECHECK_TRY(base);
      bases.push_back(*base);
    }
    auto packed = packParameters(kernel, signature, launch, bases, *driver);
    TILECHECK_TRY(packed);
    parameters = std::move(*packed);
    for (uint64_t perBlock : kernel.scratchBytes)
      TILECHECK_TRY(addScratch(llvm::SaturatingMultiply(perBlock, blockCount)));
    return {};
  }

  Status addScratch(uint64_t size) {
    TILECHECK_TRY(checkBufferBytes(size, ""));
    Result<DeviceAddress> base =
        size == 0 ? DeviceAddress{0}
                  : memory.add("the scratch memory", std::vector<std::byte>(size));
    TILECHECK_TRY(base);
    parameters.push_back(parameterOf(*base));
    return {};
  }

  Status start(const CompiledKernel &kernel) {
    std::vector<void *> pointers;
    pointers.reserve(parameters.size());
    for (ParameterValue &parameter : parameters)
      pointers.push_back(parameter.bytes.data());
    return blockCount == 0 ? Status() : driver->run(kernel, blocks, pointers.data());
  }

  Channel &channel;
  std::unique_ptr<Driver> driver;
  GuardedMemory memory;
  Device device;
  Grid blocks{};
  uint64_t blockCount = 1;
  std::vector<DeviceAddress> bases;
  std::vector<ParameterValue> parameters;
};

} // namespace

Result<Device> findDevice(std::optional<Target::Backend> backend) {
  if (backend) {
    Result<ChildProcess> child =
        ChildProcess::fork([&](Channel &channel) { Session(channel, *backend).open(); });
    TILECHECK_TRY(child);
    return Supervisor(std::move(*child)).awaitDevice(*backend);
  }
  Result<Device> nvidia = findDevice(Target::Backend::Cuda);
  if (nvidia)
    return nvidia;
  Result<Device> amd = findDevice(Target::Backend::Hip);
  if (amd)
    return amd;
  return badInput("", concat("there is no GPU to launch on. NVIDIA: ", nvidia.failure().message,
                             ". AMD: ", amd.failure().message));
}

Result<GpuRun> launchOnGpu(const CompiledKernel &kernel, const Signature &signature,
                           const Launch &launch, Seconds timeLimit) {
  Result<ChildProcess> child = ChildProcess::fork([&](Channel &channel) {
    Session(channel, kernel.target.backend).run(kernel, signature, launch);
  });
  TILECHECK_TRY(child);
  Supervisor supervisor(std::move(*child));
  Result<Device> device = supervisor.awaitDevice(kernel.target.backend);
  TILECHECK_TRY(device);
  TILECHECK_TRY(supervisor.awaitDriver()); // Memory and parameters.
  TILECHECK_TRY(supervisor.awaitKernel(timeLimit));
  TILECHECK_TRY(supervisor.awaitDriver()); // The guard bands.
  GpuRun run{launch.buffers, *device};
  for (Buffer &buffer : run.buffers)
    TILECHECK_TRY(supervisor.receive(buffer));
  return run;
}

Result<GpuProfile> profileOnGpu(const CompiledKernel &kernel, const Signature &signature,
                                const Launch &launch, Seconds timeLimit) {
  // A slow kernel gets fewer launches.
  constexpr size_t mostWarmUps = 5, leastSamples = 3, mostSamples = 51;
  constexpr float warmUpMilliseconds = 100, sampleMilliseconds = 1000;
  if (std::ranges::count(launch.grid, 0U) > 0)
    return inconclusive("", "an empty grid is not launched");
  Result<ChildProcess> child = ChildProcess::fork([&](Channel &channel) {
    Session(channel, kernel.target.backend).profile(kernel, signature, launch);
  });
  TILECHECK_TRY(child);
  Supervisor supervisor(std::move(*child));
  TILECHECK_TRY(supervisor.awaitDevice(kernel.target.backend));
  TILECHECK_TRY(supervisor.awaitDriver()); // Memory and parameters.
  TILECHECK_TRY(supervisor.awaitDriver()); // The events.
  GpuProfile profile;
  TILECHECK_TRY(supervisor.receiveValue(profile.usage));
  profile.usage.sharedBytes += kernel.sharedBytes;

  auto measure = [&](size_t least, size_t most, float budget) -> Result<std::vector<float>> {
    std::vector<float> times;
    while (times.size() < least || (times.size() < most && budget > 0)) {
      Result<float> time = supervisor.timeLaunch(timeLimit);
      TILECHECK_TRY(time);
      times.push_back(*time);
      budget -= *time;
    }
    return times;
  };
  TILECHECK_TRY(measure(1, mostWarmUps, warmUpMilliseconds));
  Result<std::vector<float>> times = measure(leastSamples, mostSamples, sampleMilliseconds);
  TILECHECK_TRY(times);
  std::ranges::sort(*times);
  size_t count = times->size();
  profile.microseconds = 1000 * (double{(*times)[(count - 1) / 2]} + (*times)[count / 2]) / 2;
  profile.launches = count;
  return profile;
}

} // namespace tilecheck
