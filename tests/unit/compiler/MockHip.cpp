// A HIP runtime for tests, built on HIP's own headers. It runs real code objects in the emulator.
#include "tests/unit/compiler/EmulatedGpu.h"
#include "tests/unit/compiler/MockGpu.h"

#include <bit>
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

struct ihipEvent_t {
  double time = 0;
};

namespace {

using tilecheck::MockGpu;

tilecheck::EmulatedGpu device;
MockGpu gpu{.onHost = [](uint64_t address) { return device.onHost(address); }};

/// HIP logs the details of a failure.
bool succeeds(const tilecheck::Status &status) {
  if (!status)
    std::fprintf(stderr, "%s\n", status.failure().message.c_str());
  return static_cast<bool>(status);
}

hipError_t launch(tilecheck::Grid grid, unsigned threads, unsigned sharedBytes, bool isCooperative,
                  void **parameters) {
  if (!device.hasImage()) {
    gpu.launch = {grid[0], grid[1], grid[2], threads, sharedBytes, isCooperative, 1, 0};
    gpu.run(parameters);
  } else if (!std::getenv("MOCK_IDLE")) {
    gpu.hasFaulted = !succeeds(
        device.run({.grid = grid, .threads = threads, .sharedBytes = sharedBytes}, parameters));
  }
  return hipSuccess;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
hipError_t hipInit(unsigned) { return std::getenv("MOCK_NO_GPU") ? hipErrorNoDevice : hipSuccess; }
const char *hipGetErrorName(hipError_t) { return "mock error"; }
hipError_t hipDeviceSynchronize() { return gpu.hasFaulted ? hipErrorIllegalAddress : hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int) {
  Dl_info library{};
  bool tellsPath = std::getenv("MOCK_TELLS_PATH") && ::dladdr(&gpu, &library);
  std::snprintf(properties->name, sizeof properties->name, "%s",
                tellsPath ? library.dli_fname : "Mock GPU");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "gfx942:sramecc+:xnack-");
  properties->maxThreadsPerBlock = MockGpu::threads;
  properties->sharedMemPerBlock = MockGpu::sharedBytes;
  return hipSuccess;
}

// From HIP 6 on, the headers give that function this name.
#ifndef hipGetDeviceProperties
extern "C" hipError_t hipGetDevicePropertiesR0600(void *, int) { return hipErrorNotSupported; }
#endif

hipError_t hipModuleLoadData(hipModule_t *, const void *image) {
  if (!std::string_view(static_cast<const char *>(image)).starts_with(llvm::ELF::ElfMagic))
    return gpu.load(image) ? hipSuccess : hipErrorInvalidImage;
  device.setImage(image);
  ++gpu.held;
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t) {
  if (--gpu.held == 0)
    device = {};
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *, hipModule_t, const char *name) {
  gpu.kernel = name;
  return !device.hasImage() || succeeds(device.choose(name)) ? hipSuccess : hipErrorNotFound;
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
  if (bytes > MockGpu::memoryBytes)
    return hipErrorOutOfMemory;
  ++gpu.held;
  *address = std::bit_cast<void *>(device.allocate(bytes + MockGpu::skew) + MockGpu::skew);
  return hipSuccess;
}

hipError_t hipFree(void *) {
  --gpu.held;
  return hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind) {
  if (kind == hipMemcpyHostToDevice)
    std::memcpy(device.onHost(std::bit_cast<uint64_t>(to)), from, bytes);
  else
    std::memcpy(to, device.onHost(std::bit_cast<uint64_t>(from)), bytes);
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned x, unsigned y, unsigned z,
                                 unsigned threads, unsigned, unsigned, unsigned sharedBytes,
                                 hipStream_t, void **parameters, void **) {
  return launch({x, y, z}, threads, sharedBytes, /*isCooperative=*/false, parameters);
}

extern "C" hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned x, unsigned y,
                                                       unsigned z, unsigned threads, unsigned,
                                                       unsigned, unsigned sharedBytes, hipStream_t,
                                                       void **parameters) {
  return launch({x, y, z}, threads, sharedBytes, /*isCooperative=*/true, parameters);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
