// A CUDA driver for tests. Every name, type and number in it comes from NVIDIA's cuda.h.
#include "tests/unit/compiler/MockGpu.h"

#include <bit>
#include <cuda.h>

struct CUevent_st {
  double time = 0;
};

namespace {

using tilecheck::MockGpu;

/// Its memory is the host's.
MockGpu gpu{.onHost = [](uint64_t address) { return std::bit_cast<char *>(address); }};
unsigned allowedSharedBytes = 0, largestCluster = 0;

CUresult validIf(bool condition) { return condition ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

template <typename T>
CUresult give(T *to, const std::type_identity_t<T> &value) {
  *to = value;
  return CUDA_SUCCESS;
}

CUresult copy(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) {
  return std::getenv("MOCK_NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult, const char **name) { return give(name, nullptr); }
CUresult cuGetErrorString(CUresult, const char **words) { return give(words, "mock error"); }
CUresult cuDriverGetVersion(int *version) { return give(version, 13000); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceGetName(char *name, int, CUdevice) { return copy(name, "Mock GPU", 9); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) { return give(context, nullptr); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return gpu.hasFaulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return give(value, 9);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return give(value, 0);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return give(value, MockGpu::sharedBytes);
  default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuModuleLoadData(CUmodule *, const void *image) {
  allowedSharedBytes = 48 << 10;
  largestCluster = 8;
  return gpu.load(image) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleUnload(CUmodule) { return validIf(gpu.held-- > 0); }

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
  return limit == CU_LIMIT_STACK_SIZE ? give(value, gpu.stackBytes) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return limit == CU_LIMIT_STACK_SIZE ? give(&gpu.stackBytes, value) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *name) {
  return give(&gpu.kernel, name);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    return give(value, MockGpu::threads);
  if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS)
    return give(value, gpu.registers());
  if (attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    return give(value, MockGpu::localBytes);
  *value = 0;
  return validIf(attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute attribute, int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    return give(&allowedSharedBytes, value);
  largestCluster = 16;
  return validIf(attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  *event = new CUevent_st;
  ++gpu.held;
  return validIf(flags == CU_EVENT_DEFAULT);
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return validIf(gpu.held-- > 0);
}

CUresult cuEventRecord(CUevent event, CUstream) { return give(&event->time, gpu.clock); }

#undef cuEventElapsedTime // Drivers keep this name, which the header of CUDA 13 hides.
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return give(milliseconds, static_cast<float>(end->time - start->time));
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  if (bytes > MockGpu::memoryBytes)
    return CUDA_ERROR_OUT_OF_MEMORY;
  ++gpu.held;
  return give(address,
              std::bit_cast<CUdeviceptr>(std::malloc(bytes + MockGpu::skew)) + MockGpu::skew);
}

CUresult cuMemFree(CUdeviceptr address) {
  std::free(gpu.onHost(address - MockGpu::skew));
  return validIf(gpu.held-- > 0);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return copy(std::bit_cast<void *>(to), from, bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return copy(to, std::bit_cast<void *>(from), bytes);
}

/// The map of a matrix is its own arguments, with the second word all ones.
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *base, const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  *map = {{std::bit_cast<cuuint64_t>(base), ~cuuint64_t{0}, type, sizes[0], sizes[1], strides[0],
           box[0], box[1], swizzle, fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA}};
  return validIf(std::bit_cast<uintptr_t>(map) % 64 == 0 && rank == 2 && strides[0] % 16 == 0 &&
                 steps[0] == 1 && steps[1] == 1 && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
                 promotion == CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
}

/// Likewise for a tensor with two dimensions of space.
CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType, cuuint32_t rank, void *base,
                                 const cuuint64_t *sizes, const cuuint64_t *strides,
                                 const int *lower, const int *upper, cuuint32_t channels,
                                 cuuint32_t pixels, const cuuint32_t *steps, CUtensorMapInterleave,
                                 CUtensorMapSwizzle, CUtensorMapL2promotion,
                                 CUtensorMapFloatOOBfill) {
  auto word = [](int number) { return static_cast<cuuint64_t>(number); };
  *map = {{std::bit_cast<cuuint64_t>(base), 0, sizes[0], sizes[3], strides[0], strides[2],
           word(lower[0]), word(lower[1]), word(upper[0]), word(upper[1]), channels, pixels,
           steps[1], steps[2]}};
  return validIf(rank == 4);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction, void **parameters, void **) {
  unsigned cluster = 1;
  bool isCooperative = false, isDependent = false, isSpread = false;
  for (unsigned index = 0; index < config->numAttrs; ++index) {
    const CUlaunchAttributeValue &value = config->attrs[index].value;
    switch (config->attrs[index].id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: isCooperative = value.cooperative != 0; break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      isDependent = value.programmaticStreamSerializationAllowed != 0;
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      cluster = value.clusterDim.x * value.clusterDim.y * value.clusterDim.z;
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      isSpread = value.clusterSchedulingPolicyPreference == CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
      break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
  }
  if (config->sharedMemBytes > allowedSharedBytes || cluster > largestCluster ||
      isSpread != (cluster > 1))
    return CUDA_ERROR_INVALID_VALUE;
  gpu.launch = {config->gridDimX,       config->gridDimY, config->gridDimZ, config->blockDimX,
                config->sharedMemBytes, isCooperative,    cluster,          isDependent};
  gpu.run(parameters);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
