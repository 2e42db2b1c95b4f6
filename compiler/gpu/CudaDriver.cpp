#include "compiler/gpu/CudaApi.h"
#include "compiler/gpu/Driver.h"
#include "support/Text.h"

#include <algorithm>

namespace tilecheck {
namespace {

using namespace cuda;

Failure::Kind kindOf(Code code) {
  switch (code) {
  case OutOfMemory:
  case LaunchOutOfResources:
  case CooperativeLaunchTooLarge:
  case InvalidClusterSize: return Failure::Kind::Inconclusive;
  case IllegalAddress:
  case LaunchTimeout:
  case Assert:
  case HardwareStackError:
  case IllegalInstruction:
  case MisalignedAddress:
  case InvalidAddressSpace:
  case InvalidProgramCounter:
  case LaunchFailed:
  case TensorMemoryLeak: return Failure::Kind::Crash;
  default: return Failure::Kind::Error;
  }
}

class CudaDriver final : public Driver {
public:
  Result<Device> open() override {
    TILECHECK_TRY(loadLibrary());
    std::string_view none = "CUDA finds no GPU",
                     cure = "; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    TILECHECK_TRY(check(api.init(0), none, cure));
    TILECHECK_TRY(check(api.deviceGet(&device, 0), none, cure));
    std::array<char, 256> name{};
    int major = 0, minor = 0;
    TILECHECK_TRY(check(api.driverGetVersion(&driverVersion)));
    TILECHECK_TRY(check(api.deviceGetName(name.data(), name.size() - 1, device)));
    TILECHECK_TRY(check(api.deviceGetAttribute(&major, DeviceAttribute::CapabilityMajor, device)));
    TILECHECK_TRY(check(api.deviceGetAttribute(&minor, DeviceAttribute::CapabilityMinor, device)));
    return Device{name.data(), {Target::Backend::Cuda, concat(major, minor)}};
  }

  Result<Limits> load(const CompiledKernel &kernel) override {
    if (!context) {
      TILECHECK_TRY(check(api.primaryContextRetain(&context, device), "cannot use the GPU"));
      TILECHECK_TRY(check(api.contextSetCurrent(context)));
      TILECHECK_TRY(check(api.contextGetLimit(&firstStackBytes, Limit::StackBytes)));
    }
    TILECHECK_TRY(check(api.moduleLoadData(&module, kernel.binary.data()),
                        "the driver cannot load the binary",
                        "; it may be older than the CUDA version that this Triton compiles with"));
    TILECHECK_TRY(check(api.moduleGetFunction(&function, module, kernel.name.c_str()),
                        "the driver cannot load the kernel"));
    int threads = 0, shared = 0, taken = 0;
    TILECHECK_TRY(
        check(api.functionGetAttribute(&threads, FunctionAttribute::MaxThreads, function)));
    TILECHECK_TRY(
        check(api.functionGetAttribute(&taken, FunctionAttribute::StaticSharedBytes, function)));
    TILECHECK_TRY(
        check(api.deviceGetAttribute(&shared, DeviceAttribute::MaxSharedBytesOptIn, device)));
    return Limits{static_cast<uint64_t>(threads), static_cast<uint64_t>(shared - taken)};
  }

  Result<DeviceAddress> allocate(size_t bytes) override {
    DeviceAddress address = 0;
    TILECHECK_TRY(check(api.memoryAllocate(&address, bytes), "the GPU cannot hold the buffers"));
    allocations.push_back(address);
    return address;
  }

  Status upload(DeviceAddress to, std::span<const std::byte> from) override {
    return check(api.copyToDevice(to, from.data(), from.size()));
  }

  Status download(std::span<std::byte> to, DeviceAddress from) override {
    return check(api.copyToHost(to.data(), from, to.size()));
  }

  Result<ParameterValue> encodeTensorMap(const TensorMapLayout &layout,
                                         const DescribedTensor &tensor) override {
    if (!api.tensorMapEncodeTiled)
      return badInput("", "descriptors need a driver for CUDA 12 or later");
    // The driver counts dimensions from the innermost, and takes no stride for that one.
    std::vector<uint64_t> sizes(tensor.sizes.rbegin(), tensor.sizes.rend());
    std::vector<uint64_t> strides(tensor.strides.rbegin(), tensor.strides.rend());
    std::vector<uint32_t> box(layout.box.rbegin(), layout.box.rend()), steps(box.size(), 1);
    if (layout.isPaddedFp4)
      sizes[0] *= 2;
    uint64_t extent = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      strides[axis] *= layout.elementBytes;
      extent += (sizes[axis] - 1) * strides[axis];
    }
    strides.push_back(sizes.back() * strides.back());

    ParameterValue map;
    TILECHECK_TRY(
        check(api.tensorMapEncodeTiled(map.bytes.data(), layout.dataType, sizes.size(), tensor.base,
                                       sizes.data(), &strides[1], box.data(), steps.data(),
                                       noInterleave, layout.swizzle, promoteL2By128,
                                       tensor.padsWithNaN ? fillWithNaN : fillWithZero),
              "the driver refuses the descriptor",
              "; its sizes must be positive, and its base and outer strides multiples of "
              "16 bytes"));
    // Drivers up to CUDA 13.1 set bit 85 wrongly for a tensor under 128 KiB. Newer Triton
    // launchers clear it too, following CUTLASS.
    if (driverVersion <= 13010 && extent < (128 << 10))
      map.bytes[85 / 8] &= ~std::byte{1 << 85 % 8};
    return map;
  }

  Status run(const CompiledKernel &kernel, Grid blocks, void **parameters) override {
    constexpr unsigned sharedBytesWithoutOptIn = 48 << 10, largestPortableCluster = 8;
    if (kernel.sharedBytes > sharedBytesWithoutOptIn)
      TILECHECK_TRY(
          check(api.functionSetAttribute(function, FunctionAttribute::MaxDynamicSharedBytes,
                                         static_cast<int>(kernel.sharedBytes))));
    auto [x, y, z] = kernel.cluster;
    if (x * y * z > largestPortableCluster)
      TILECHECK_TRY(
          check(api.functionSetAttribute(function, FunctionAttribute::AllowNonPortableCluster, 1)));

    std::vector<LaunchAttribute> attributes;
    if (x * y * z > 1)
      attributes = {{LaunchAttribute::Cluster, {x, y, z}},
                    {LaunchAttribute::ClusterPolicy, {LaunchAttribute::spreadPolicy}}};
    if (kernel.isCooperative)
      attributes.push_back({LaunchAttribute::Cooperative, {1}});
    if (kernel.isDependentLaunch)
      attributes.push_back({LaunchAttribute::DependentLaunch, {1}});
    LaunchConfig config{blocks,  {kernel.threads, 1, 1}, kernel.sharedBytes,
                        nullptr, attributes.data(),      static_cast<unsigned>(attributes.size())};
    // A copy from pageable memory may still be under way when its call returns.
    TILECHECK_TRY(check(api.contextSynchronize()));
    TILECHECK_TRY(record(before));
    TILECHECK_TRY(check(api.launchKernelEx(&config, function, parameters, nullptr),
                        "the GPU cannot launch the kernel"));
    TILECHECK_TRY(record(after));
    return check(api.contextSynchronize(), "the kernel failed on the GPU");
  }

  Result<KernelUsage> usage() override {
    int registers = 0, local = 0, shared = 0;
    TILECHECK_TRY(
        check(api.functionGetAttribute(&registers, FunctionAttribute::Registers, function)));
    TILECHECK_TRY(check(api.functionGetAttribute(&local, FunctionAttribute::LocalBytes, function)));
    TILECHECK_TRY(
        check(api.functionGetAttribute(&shared, FunctionAttribute::StaticSharedBytes, function)));
    return KernelUsage{static_cast<uint32_t>(registers), static_cast<uint32_t>(local),
                       static_cast<uint32_t>(shared)};
  }

  Status startTiming() override {
    if (!api.eventCreate || !api.eventDestroy || !api.eventRecord || !api.eventElapsedTime)
      return badInput("", "this driver has no events to time a launch with");
    TILECHECK_TRY(check(api.eventCreate(&before, 0)));
    return check(api.eventCreate(&after, 0));
  }

  Result<float> elapsedMilliseconds() override {
    float milliseconds = 0;
    TILECHECK_TRY(check(api.eventElapsedTime(&milliseconds, before, after)));
    return milliseconds;
  }

  Status release() override {
    for (DeviceAddress address : std::exchange(allocations, {}))
      TILECHECK_TRY(check(api.memoryFree(address)));
    for (void **event : {&before, &after})
      if (*event)
        TILECHECK_TRY(check(api.eventDestroy(std::exchange(*event, nullptr))));
    TILECHECK_TRY(check(api.moduleUnload(module)));
    // The driver grows the stack of every thread that the GPU can hold to what a kernel spills,
    // which can take gigabytes, and never shrinks it.
    size_t stackBytes = 0;
    TILECHECK_TRY(check(api.contextGetLimit(&stackBytes, Limit::StackBytes)));
    return stackBytes > firstStackBytes
               ? check(api.contextSetLimit(Limit::StackBytes, firstStackBytes))
               : Status();
  }

private:
  Status record(void *event) const {
    return event ? check(api.eventRecord(event, nullptr), "the kernel failed on the GPU")
                 : Status();
  }

  Status loadLibrary() {
    Library library;
    TILECHECK_TRY(
        library.open("TILECHECK_CUDA_LIBRARY", std::array{"libcuda.so.1"}, "the NVIDIA driver"));
    library.require(api.init, "cuInit");
    library.require(api.getErrorName, "cuGetErrorName");
    library.require(api.getErrorString, "cuGetErrorString");
    library.require(api.driverGetVersion, "cuDriverGetVersion");
    library.require(api.deviceGet, "cuDeviceGet");
    library.require(api.deviceGetName, "cuDeviceGetName");
    library.require(api.deviceGetAttribute, "cuDeviceGetAttribute");
    library.require(api.primaryContextRetain, "cuDevicePrimaryCtxRetain");
    library.require(api.contextSetCurrent, "cuCtxSetCurrent");
    library.require(api.contextSynchronize, "cuCtxSynchronize");
    library.require(api.contextGetLimit, "cuCtxGetLimit");
    library.require(api.contextSetLimit, "cuCtxSetLimit");
    library.require(api.moduleUnload, "cuModuleUnload");
    library.require(api.moduleLoadData, "cuModuleLoadData");
    library.require(api.moduleGetFunction, "cuModuleGetFunction");
    library.require(api.functionGetAttribute, "cuFuncGetAttribute");
    library.require(api.functionSetAttribute, "cuFuncSetAttribute");
    library.require(api.memoryAllocate, "cuMemAlloc_v2");
    library.require(api.memoryFree, "cuMemFree_v2");
    library.require(api.copyToDevice, "cuMemcpyHtoD_v2");
    library.require(api.copyToHost, "cuMemcpyDtoH_v2");
    library.require(api.launchKernelEx, "cuLaunchKernelEx");
    library.find(api.eventCreate, "cuEventCreate");
    library.find(api.eventDestroy, "cuEventDestroy_v2");
    library.find(api.eventRecord, "cuEventRecord");
    library.find(api.eventElapsedTime, "cuEventElapsedTime");
    library.find(api.tensorMapEncodeTiled, "cuTensorMapEncodeTiled");
    return library.checkComplete();
  }

  Status check(Code code, std::string_view what = "a call to the CUDA driver failed",
               std::string_view cure = "") const {
    if (code == Success)
      return {};
    const char *name = nullptr, *words = nullptr;
    api.getErrorName(code, &name);
    api.getErrorString(code, &words);
    return Failure{kindOf(code), concat(what, ": ", words ? words : "unknown error", " (",
                                        name ? name : concat(static_cast<int>(code)), ")", cure)};
  }

  Api api{};
  int device = 0, driverVersion = 0;
  void *context = nullptr, *module = nullptr, *function = nullptr;
  size_t firstStackBytes = 0;
  std::vector<DeviceAddress> allocations;
  /// Events, if launches are timed.
  void *before = nullptr, *after = nullptr;
};

} // namespace

std::unique_ptr<Driver> makeCudaDriver() { return std::make_unique<CudaDriver>(); }

} // namespace tilecheck
