#include "compiler/gpu/Driver.h"
#include "support/Text.h"

#include <bit>
#include <cuda.h>

namespace tilecheck {
namespace {

Failure::Kind kindOf(CUresult code) {
  switch (code) {
  case CUDA_ERROR_OUT_OF_MEMORY:
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
  case CUDA_ERROR_INVALID_CLUSTER_SIZE: return Failure::Kind::Inconclusive;
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_TENSOR_MEMORY_LEAK: return Failure::Kind::Crash;
  default: return Failure::Kind::Error;
  }
}

class CudaDriver final : public Driver {
public:
  Result<Device> open() override {
    TILECHECK_TRY(library.status);
    std::string_view none = "CUDA finds no GPU",
                     cure = "; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    TILECHECK_TRY(check(cuInit(0), none, cure));
    TILECHECK_TRY(check(cuDeviceGet(&device, 0), none, cure));
    std::array<char, 256> name{};
    int major = 0, minor = 0;
    TILECHECK_TRY(check(cuDriverGetVersion(&driverVersion)));
    TILECHECK_TRY(check(cuDeviceGetName(name.data(), name.size() - 1, device)));
    TILECHECK_TRY(
        check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)));
    TILECHECK_TRY(
        check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)));
    return Device{name.data(), {Target::Backend::Cuda, concat(major, minor)}};
  }

  Result<Limits> load(const CompiledKernel &kernel) override {
    if (!context) {
      TILECHECK_TRY(check(cuDevicePrimaryCtxRetain(&context, device), "cannot use the GPU"));
      TILECHECK_TRY(check(cuCtxSetCurrent(context)));
      TILECHECK_TRY(check(cuCtxGetLimit(&firstStackBytes, CU_LIMIT_STACK_SIZE)));
    }
    TILECHECK_TRY(check(cuModuleLoadData(&module, kernel.binary.data()),
                        "the driver cannot load the binary",
                        "; it may be older than the CUDA version that this Triton compiles with"));
    TILECHECK_TRY(check(cuModuleGetFunction(&function, module, kernel.name.c_str()),
                        "the driver cannot load the kernel"));
    int threads = 0, shared = 0, taken = 0;
    TILECHECK_TRY(
        check(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function)));
    TILECHECK_TRY(check(cuFuncGetAttribute(&taken, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)));
    TILECHECK_TRY(check(cuDeviceGetAttribute(
        &shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device)));
    return Limits{static_cast<uint64_t>(threads), static_cast<uint64_t>(shared - taken)};
  }

  Result<DeviceAddress> allocate(size_t bytes) override {
    CUdeviceptr address = 0;
    TILECHECK_TRY(check(cuMemAlloc(&address, bytes), "the GPU cannot hold the buffers"));
    allocations.push_back(address);
    return address;
  }

  Status upload(DeviceAddress to, std::span<const std::byte> from) override {
    return check(cuMemcpyHtoD(to, from.data(), from.size()));
  }

  Status download(std::span<std::byte> to, DeviceAddress from) override {
    return check(cuMemcpyDtoH(to.data(), from, to.size()));
  }

  Result<ParameterValue> encodeTensorMap(const TensorMapLayout &layout,
                                         const DescribedTensor &tensor) override {
    if (!cuTensorMapEncodeTiled || (tensor.im2col && !cuTensorMapEncodeIm2col))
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

    static_assert(sizeof(CUtensorMap) == tensorMapBytes);
    ParameterValue map;
    auto *result = reinterpret_cast<CUtensorMap *>(map.bytes.data());
    auto type = static_cast<CUtensorMapDataType>(layout.dataType);
    auto swizzle = static_cast<CUtensorMapSwizzle>(layout.swizzle);
    auto fill = tensor.padsWithNaN ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                   : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
    void *base = std::bit_cast<void *>(tensor.base);
    CUresult code = CUDA_SUCCESS;
    if (const std::optional<Im2col> &im2col = tensor.im2col) {
      std::vector<int> lower(im2col->lowerCorner.rbegin(), im2col->lowerCorner.rend());
      std::vector<int> upper(im2col->upperCorner.rbegin(), im2col->upperCorner.rend());
      steps.assign(im2col->elementStrides.rbegin(), im2col->elementStrides.rend());
      code = cuTensorMapEncodeIm2col(result, type, sizes.size(), base, sizes.data(), &strides[1],
                                     lower.data(), upper.data(), box[0], box[1], steps.data(),
                                     CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                                     CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill);
    } else {
      code = cuTensorMapEncodeTiled(result, type, sizes.size(), base, sizes.data(), &strides[1],
                                    box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                                    swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill);
    }
    TILECHECK_TRY(check(code, "the driver refuses the descriptor",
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
          check(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   static_cast<int>(kernel.sharedBytes))));
    auto [x, y, z] = kernel.cluster;
    if (x * y * z > largestPortableCluster)
      TILECHECK_TRY(check(
          cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)));

    std::vector<CUlaunchAttribute> attributes;
    auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue & {
      return attributes.emplace_back(CUlaunchAttribute{id}).value;
    };
    if (x * y * z > 1) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {x, y, z};
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
          .clusterSchedulingPolicyPreference = CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
    }
    if (kernel.isCooperative)
      add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (kernel.isDependentLaunch)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig config{blocks[0], blocks[1], blocks[2],         kernel.threads,
                          1,         1,         kernel.sharedBytes};
    config.attrs = attributes.data();
    config.numAttrs = attributes.size();
    // A copy from pageable memory may still be under way when its call returns.
    TILECHECK_TRY(check(cuCtxSynchronize()));
    TILECHECK_TRY(record(before));
    TILECHECK_TRY(check(cuLaunchKernelEx(&config, function, parameters, nullptr),
                        "the GPU cannot launch the kernel"));
    TILECHECK_TRY(record(after));
    return check(cuCtxSynchronize(), "the kernel failed on the GPU");
  }

  Result<KernelUsage> usage() override {
    int registers = 0, local = 0, shared = 0;
    TILECHECK_TRY(check(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function)));
    TILECHECK_TRY(check(cuFuncGetAttribute(&local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)));
    TILECHECK_TRY(
        check(cuFuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)));
    return KernelUsage{static_cast<uint32_t>(registers), static_cast<uint32_t>(local),
                       static_cast<uint32_t>(shared)};
  }

  Status startTiming() override {
    if (!cuEventCreate || !cuEventDestroy || !cuEventRecord || !cuEventElapsedTime)
      return badInput("", "this driver has no events to time a launch with");
    TILECHECK_TRY(check(cuEventCreate(&before, CU_EVENT_DEFAULT)));
    return check(cuEventCreate(&after, CU_EVENT_DEFAULT));
  }

  Result<float> elapsedMilliseconds() override {
    float milliseconds = 0;
    TILECHECK_TRY(check(cuEventElapsedTime(&milliseconds, before, after)));
    return milliseconds;
  }

  Status release() override {
    for (DeviceAddress address : std::exchange(allocations, {}))
      TILECHECK_TRY(check(cuMemFree(address)));
    for (CUevent *event : {&before, &after})
      if (*event)
        TILECHECK_TRY(check(cuEventDestroy(std::exchange(*event, nullptr))));
    TILECHECK_TRY(check(cuModuleUnload(module)));
    // The driver grows the stack of every thread that the GPU can hold to what a kernel spills,
    // which can take gigabytes, and never shrinks it.
    size_t stackBytes = 0;
    TILECHECK_TRY(check(cuCtxGetLimit(&stackBytes, CU_LIMIT_STACK_SIZE)));
    return stackBytes > firstStackBytes ? check(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, firstStackBytes))
                                        : Status();
  }

private:
  Status record(CUevent event) const {
    return event ? check(cuEventRecord(event, nullptr), "the kernel failed on the GPU") : Status();
  }

  Status check(CUresult code, std::string_view what = "a call to the CUDA driver failed",
               std::string_view cure = "") const {
    if (code == CUDA_SUCCESS)
      return {};
    const char *name = nullptr, *words = nullptr;
    cuGetErrorName(code, &name);
    cuGetErrorString(code, &words);
    return Failure{kindOf(code), concat(what, ": ", words ? words : "unknown error", " (",
                                        name ? name : concat(static_cast<int>(code)), ")", cure)};
  }

  Library library{"TILECHECK_CUDA_LIBRARY", {"libcuda.so.1"}, "the NVIDIA driver"};
  TILECHECK_IMPORT(Required, cuInit);
  TILECHECK_IMPORT(Required, cuGetErrorName);
  TILECHECK_IMPORT(Required, cuGetErrorString);
  TILECHECK_IMPORT(Required, cuDriverGetVersion);
  TILECHECK_IMPORT(Required, cuDeviceGet);
  TILECHECK_IMPORT(Required, cuDeviceGetName);
  TILECHECK_IMPORT(Required, cuDeviceGetAttribute);
  TILECHECK_IMPORT(Required, cuDevicePrimaryCtxRetain);
  TILECHECK_IMPORT(Required, cuCtxSetCurrent);
  TILECHECK_IMPORT(Required, cuCtxSynchronize);
  TILECHECK_IMPORT(Required, cuCtxGetLimit);
  TILECHECK_IMPORT(Required, cuCtxSetLimit);
  TILECHECK_IMPORT(Required, cuModuleUnload);
  TILECHECK_IMPORT(Required, cuModuleLoadData);
  TILECHECK_IMPORT(Required, cuModuleGetFunction);
  TILECHECK_IMPORT(Required, cuFuncGetAttribute);
  TILECHECK_IMPORT(Required, cuFuncSetAttribute);
  TILECHECK_IMPORT(Required, cuMemAlloc);
  TILECHECK_IMPORT(Required, cuMemFree);
  TILECHECK_IMPORT(Required, cuMemcpyHtoD);
  TILECHECK_IMPORT(Required, cuMemcpyDtoH);
  TILECHECK_IMPORT(Required, cuLaunchKernelEx);
  TILECHECK_IMPORT(Optional, cuEventCreate);
  TILECHECK_IMPORT(Optional, cuEventDestroy);
  TILECHECK_IMPORT(Optional, cuEventRecord);
  TILECHECK_IMPORT(Optional, cuTensorMapEncodeTiled);
  TILECHECK_IMPORT(Optional, cuTensorMapEncodeIm2col);
  /// The header of CUDA 13 renames this one to a version that drivers before 12.8 lack.
  decltype(&::cuEventElapsedTime) cuEventElapsedTime =
      library.find<decltype(::cuEventElapsedTime)>("cuEventElapsedTime", Library::Need::Optional);

  int device = 0, driverVersion = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  size_t firstStackBytes = 0;
  std::vector<DeviceAddress> allocations;
  /// Events, if launches are timed.
  CUevent before = nullptr, after = nullptr;
};

} // namespace

std::unique_ptr<Driver> makeCudaDriver() { return std::make_unique<CudaDriver>(); }

} // namespace tilecheck
