// A HIP runtime for tests, built on HIP's own headers.
#include "tests/unit/compiler/MockGpu.h"

#include <hip/hip_runtime_api.h>

struct ihipEvent_t {
  double time = 0;
};

namespace {

using tilecheck::MockGpu;

MockGpu gpu;

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
hipError_t hipInit(unsigned) { return std::getenv("MOCK_NO_GPU") ? hipErrorNoDevice : hipSuccess; }
const char *hipGetErrorName(hipError_t) { return "mock error"; }
hipError_t hipDeviceSynchronize() { return gpu.hasFaulted ? hipErrorIllegalAddress : hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int) {
  std::snprintf(properties->name, sizeof properties->name, "Mock GPU");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "gfx942:sramecc+:xnack-");
  properties->maxThreadsPerBlock = MockGpu::threads;
  properties->sharedMemPerBlock = MockGpu::sharedBytes;
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *, const void *image) {
  return gpu.load(image) ? hipSuccess : hipErrorInvalidImage;
}

hipError_t hipModuleUnload(hipModule_t) {
  --gpu.held;
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *, hipModule_t, const char *name) {
  gpu.kernel = name;
  return hipSuccess;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t) {
  switch (attribute) {
  case HIP_FUNC_ATTRIBUTE_NUM_REGS: *value = gpu.registers(); return hipSuccess;
  case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = MockGpu::localBytes; return hipSuccess;
  case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = 0; return hipSuccess;
  default: return hipErrorInvalidValue;
  }
}

hipError_t hipEventCreate(hipEvent_t *event) {
  *event = new ihipEvent_t;
  ++gpu.held;
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  --gpu.held;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  event->time = gpu.clock;
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  *milliseconds = static_cast<float>(end->time - start->time);
  return hipSuccess;
}

hipError_t hipMalloc(void **address, size_t bytes) {
  *address = gpu.allocate(bytes);
  return *address ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipFree(void *address) {
  gpu.free(address);
  return hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned x, unsigned y, unsigned z,
                                 unsigned threads, unsigned, unsigned, unsigned sharedBytes,
                                 hipStream_t, void **parameters, void **) {
  gpu.launch = {x, y, z, threads, sharedBytes, 0, 1, 0};
  gpu.run(parameters);
  return hipSuccess;
}

extern "C" hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned x, unsigned y,
                                                       unsigned z, unsigned threads, unsigned,
                                                       unsigned, unsigned sharedBytes, hipStream_t,
                                                       void **parameters) {
  gpu.launch = {x, y, z, threads, sharedBytes, 1, 1, 0};
  gpu.run(parameters);
  return hipSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
