#include "compiler/gpu/LaunchServer.h"

#include "case/TensorFile.h"
#include "compiler/gpu/Driver.h"
#include "compiler/gpu/GuardedMemory.h"
#include "compiler/gpu/LaunchRequest.h"
#include "compiler/kernel/Parameters.h"
#include "compiler/kernel/Resources.h"
#include "support/Text.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstdio>
#include <stdio_ext.h>

namespace tilecheck {
namespace {

bool report(Channel &channel, const Status &status) {
  std::fflush(stdout);
  channel.send(status ? "" : static_cast<char>(status.failure().kind) + status.failure().message);
  return static_cast<bool>(status);
}

/// One request.
class Session {
public:
  Session(Channel &channel, Driver &driver, const Device &device, const LaunchRequest &request)
      : channel(channel), driver(driver), device(device), kernel(request.kernel),
        signature(request.signature), launch(request.launch), memory(driver) {}

  bool run() {
    if (!report(channel, prepare()) || !report(channel, start()) ||
        !report(channel, memory.checkBands()))
      return false;
    for (size_t index = 0; index < bases.size(); ++index) {
      std::vector<std::byte> bytes(launch.buffers[index].bytes.size());
      if (!report(channel, bytes.empty() ? Status() : driver.download(bytes, bases[index])))
        return false;
      channel.send(bytes);
    }
    return true;
  }

  /// Launches once for each message, up to an empty one.
  bool profile() {
    if (!report(channel, prepare()) || !report(channel, driver.startTiming()) ||
        !sendValue(driver.usage()))
      return false;
    while (!channel.receive().value_or("").empty())
      if (!report(channel, restore()) || !report(channel, start()) ||
          !sendValue(driver.elapsedMilliseconds()))
        return false;
    return true;
  }

private:
  template <typename T>
  bool sendValue(const Result<T> &value) {
    return report(channel, value ? Status() : value.failure()) &&
           channel.send(std::as_bytes(std::span(&*value, 1)));
  }

  Status restore() {
    for (size_t index = 0; index < bases.size(); ++index)
      if (!launch.buffers[index].bytes.empty())
        TILECHECK_TRY(driver.upload(bases[index], launch.buffers[index].bytes));
    return {};
  }

  Status load() {
    if (!kernel.target.runsOn(device.target))
      return badInput("", concat("the kernel was compiled for ", kernel.target.name(), ", but the ",
                                 device.name, " needs --target ", device.target.name()));
    Driver::Limits limits = TILECHECK_GET(driver.load(kernel));
    uint64_t columns = tensorMemoryColumnsOf(device.target);
    for (auto [need, limit, what] :
         {std::tuple{kernel.sharedBytes, limits.sharedBytes, " bytes of shared memory"},
          {kernel.threads, limits.threads, " threads"},
          {kernel.tensorMemoryColumns, columns, " columns of tensor memory"}})
      if (need > limit)
        return inconclusive("", concat("the kernel needs ", need, what, ", but the ", device.name,
                                       " gives it ", limit,
                                       "; use smaller tiles, or fewer stages or warps"));
    return {};
  }

  Status prepare() {
    TILECHECK_TRY(load());
    for (size_t axis = 0; axis < blocks.size(); ++axis) {
      uint64_t count = uint64_t{launch.grid[axis]} * kernel.cluster[axis];
      if (count > maxGrid[axis])
        return inconclusive("", "the grid times the cluster is larger than a GPU can launch");
      blocks[axis] = count;
      blockCount *= count;
    }
    for (const Buffer &buffer : launch.buffers)
      bases.push_back(TILECHECK_GET(memory.add(printable(buffer.name), buffer.bytes)));
    parameters = TILECHECK_GET(packParameters(kernel, signature, launch, bases,
                                              std::bind_front(&Driver::encodeTensorMap, &driver)));
    for (uint64_t perBlock : kernel.scratchBytes)
      TILECHECK_TRY(addScratch(llvm::SaturatingMultiply(perBlock, blockCount)));
    return {};
  }

  Status addScratch(uint64_t size) {
    TILECHECK_TRY(checkBufferBytes(size, ""));
    DeviceAddress base =
        TILECHECK_GET(size == 0 ? DeviceAddress{0}
                                : memory.add("the scratch memory", std::vector<std::byte>(size)));
    parameters.push_back(parameterOf(base));
    return {};
  }

  Status start() {
    auto pointers = llvm::map_to_vector(
        parameters, [](ParameterValue &parameter) -> void * { return parameter.bytes.data(); });
    return blockCount == 0 ? Status() : driver.run(kernel, blocks, pointers.data());
  }

  Channel &channel;
  Driver &driver;
  const Device &device;
  const CompiledKernel &kernel;
  const Signature &signature;
  const Launch &launch;
  GuardedMemory memory;
  Grid blocks{};
  uint64_t blockCount = 1;
  std::vector<DeviceAddress> bases;
  std::vector<ParameterValue> parameters;
};

} // namespace

void serveLaunches(Channel &channel, Target::Backend backend) {
  // What the parent had yet to print is not ours to print.
  ::__fpurge(stdout);
  std::unique_ptr<Driver> driver =
      backend == Target::Backend::Cuda ? makeCudaDriver() : makeHipDriver();
  Result<Device> device = driver->open();
  if (!report(channel, device ? Status() : device.failure()) || !channel.send(device->name) ||
      !channel.send(device->target.arch))
    return;
  while (std::optional<LaunchRequest> request = receiveRequest(channel)) {
    Session session(channel, *driver, *device, *request);
    bool isDone =
        request->purpose == LaunchRequest::Purpose::Run ? session.run() : session.profile();
    if (!isDone || !report(channel, driver->release()))
      return;
  }
}

} // namespace tilecheck
