#include "compiler/gpu/Driver.h"
#include "compiler/gpu/HipSearch.h"
#include "support/Text.h"

#include "llvm/ADT/StringRef.h"

#include <bit>
#include <hip/hip_runtime_api.h>

namespace tilecheck {
namespace {

Failure::Kind kindOf(hipError_t code) {
  switch (code) {
  case hipErrorOutOfMemory:
  case hipErrorLaunchOutOfResources:
  case hipErrorCooperativeLaunchTooLarge: return Failure::Kind::Inconclusive;
  case hipErrorIllegalAddress:
  case hipErrorLaunchTimeOut:
  case hipErrorAssert:
  case hipErrorLaunchFailure: return Failure::Kind::Crash;
  default: return Failure::Kind::Error;
  }
}

class HipDriver final : public Driver {
public:
  Result<Device> open() override {
    TILECHECK_TRY(library.status);
    // A newer runtime may fill in more fields than these headers know.
    struct {
      hipDeviceProp_t properties;
      std::array<std::byte, 4096> room;
    } device{};
    std::string_view none = "HIP finds no GPU", cure = "; check rocminfo and HIP_VISIBLE_DEVICES";
    TILECHECK_TRY(check(hipInit(0), none, cure));
    TILECHECK_TRY(check(hipGetDeviceProperties(&device.properties, 0), none, cure));
    limits = {static_cast<uint64_t>(device.properties.maxThreadsPerBlock),
              device.properties.sharedMemPerBlock};
    // Features follow the architecture: gfx942:sramecc+:xnack-.
    llvm::StringRef arch = llvm::StringRef(device.properties.gcnArchName).split(':').first;
    return Device{device.properties.name, {Target::Backend::Hip, arch.str()}};
  }

  Result<Limits> load(const CompiledKernel &kernel) override {
    TILECHECK_TRY(check(hipModuleLoadData(&module, kernel.binary.data()),
                        "the HIP runtime cannot load the binary",
                        "; it may be older than this Triton needs"));
    TILECHECK_TRY(check(hipModuleGetFunction(&function, module, kernel.name.c_str()),
                        "the HIP runtime cannot load the kernel"));
    return limits;
  }

  Result<DeviceAddress> allocate(size_t bytes) override {
    void *address = nullptr;
    TILECHECK_TRY(check(hipMalloc(&address, bytes), "the GPU cannot hold the buffers"));
    allocations.push_back(address);
    return std::bit_cast<DeviceAddress>(address);
  }

  Status upload(DeviceAddress to, std::span<const std::byte> from) override {
    return check(
        hipMemcpy(std::bit_cast<void *>(to), from.data(), from.size(), hipMemcpyHostToDevice));
  }

  Status download(std::span<std::byte> to, DeviceAddress from) override {
    return check(
        hipMemcpy(to.data(), std::bit_cast<void *>(from), to.size(), hipMemcpyDeviceToHost));
  }

  Result<ParameterValue> encodeTensorMap(const TensorMapLayout &,
                                         const DescribedTensor &) override {
    return inconclusive("", "tilecheck cannot pass hardware descriptors to an AMD GPU");
  }

  Status run(const CompiledKernel &kernel, Grid blocks, void **parameters) override {
    auto [x, y, z] = blocks;
    if (kernel.cluster != Grid{1, 1, 1})
      return inconclusive("", "tilecheck cannot launch clusters on an AMD GPU; use num_ctas=1");
    if (uint64_t{x} * kernel.threads > UINT32_MAX)
      return inconclusive("", "the grid has more threads along x than HIP can launch");
    if (kernel.isCooperative && !launchCooperative)
      return badInput("", "this HIP runtime has no cooperative launch; install a newer version");
    TILECHECK_TRY(record(before));
    TILECHECK_TRY(
        check(kernel.isCooperative
                  ? launchCooperative(function, x, y, z, kernel.threads, 1, 1, kernel.sharedBytes,
                                      nullptr, parameters)
                  : hipModuleLaunchKernel(function, x, y, z, kernel.threads, 1, 1,
                                          kernel.sharedBytes, nullptr, parameters, nullptr),
              "the GPU cannot launch the kernel"));
    TILECHECK_TRY(record(after));
    return check(hipDeviceSynchronize(), "the kernel failed on the GPU");
  }

  Result<KernelUsage> usage() override {
    if (!hipFuncGetAttribute)
      return badInput("", "this HIP runtime does not tell a kernel's registers");
    int registers = 0, local = 0, shared = 0;
    TILECHECK_TRY(check(hipFuncGetAttribute(&registers, HIP_FUNC_ATTRIBUTE_NUM_REGS, function)));
    TILECHECK_TRY(
        check(hipFuncGetAttribute(&local, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)));
    TILECHECK_TRY(
        check(hipFuncGetAttribute(&shared, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)));
    return KernelUsage{static_cast<uint32_t>(registers), static_cast<uint32_t>(local),
                       static_cast<uint32_t>(shared)};
  }

  Status startTiming() override {
    if (!hipEventCreate || !hipEventDestroy || !hipEventRecord || !hipEventElapsedTime)
      return badInput("", "this HIP runtime has no events to time a launch with");
    TILECHECK_TRY(check(hipEventCreate(&before)));
    return check(hipEventCreate(&after));
  }

  Result<float> elapsedMilliseconds() override {
    float milliseconds = 0;
    TILECHECK_TRY(check(hipEventElapsedTime(&milliseconds, before, after)));
    return milliseconds;
  }

  Status release() override {
    for (void *address : std::exchange(allocations, {}))
      TILECHECK_TRY(check(hipFree(address)));
    for (hipEvent_t *event : {&before, &after})
      if (*event)
        TILECHECK_TRY(check(hipEventDestroy(std::exchange(*event, nullptr))));
    return check(hipModuleUnload(module));
  }

private:
  Status record(hipEvent_t event) const {
    return event ? check(hipEventRecord(event, nullptr), "the kernel failed on the GPU") : Status();
  }

  Status check(hipError_t code, std::string_view what = "a call to the HIP runtime failed",
               std::string_view cure = "") const {
    if (code == hipSuccess)
      return {};
    return Failure{kindOf(code), concat(what, ": ", hipGetErrorName(code), cure)};
  }

  /// An old runtime is told by a function, since it states its version only if it knows the GPU.
  Library library{"TILECHECK_HIP_LIBRARY", hipCandidates(), "the HIP runtime",
                  Library::Release{"HIP 6, which Triton needs", "hipGetDevicePropertiesR0600"}};
  TILECHECK_IMPORT(Required, hipInit);
  TILECHECK_IMPORT(Required, hipGetErrorName);
  TILECHECK_IMPORT(Required, hipGetDeviceProperties);
  TILECHECK_IMPORT(Required, hipModuleLoadData);
  TILECHECK_IMPORT(Required, hipModuleGetFunction);
  TILECHECK_IMPORT(Required, hipFree);
  TILECHECK_IMPORT(Required, hipModuleUnload);
  TILECHECK_IMPORT(Required, hipMemcpy);
  TILECHECK_IMPORT(Required, hipModuleLaunchKernel);
  TILECHECK_IMPORT(Required, hipDeviceSynchronize);
  TILECHECK_IMPORT(Optional, hipFuncGetAttribute);
  TILECHECK_IMPORT(Optional, hipEventCreate);
  TILECHECK_IMPORT(Optional, hipEventDestroy);
  TILECHECK_IMPORT(Optional, hipEventRecord);
  TILECHECK_IMPORT(Optional, hipEventElapsedTime);
  /// The headers overload this one with a template.
  using Malloc = hipError_t(void **, size_t);
  Malloc *hipMalloc = library.find<Malloc>("hipMalloc", Library::Need::Required);
  /// The headers of HIP 5.2, which Debian 12 has, predate this one.
  using LaunchCooperative = hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned,
                                       unsigned, unsigned, unsigned, hipStream_t, void **);
  LaunchCooperative *launchCooperative =
      library.find<LaunchCooperative>("hipModuleLaunchCooperativeKernel", Library::Need::Optional);

  Limits limits;
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  std::vector<void *> allocations;
  /// If launches are timed.
  hipEvent_t before = nullptr, after = nullptr;
};

} // namespace

std::unique_ptr<Driver> makeHipDriver() { return std::make_unique<HipDriver>(); }

} // namespace tilecheck
