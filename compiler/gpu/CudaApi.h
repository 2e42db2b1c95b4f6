// The part of the CUDA driver API that tilecheck calls. It is declared here so that the build
// needs no CUDA toolkit; the tests run it against a driver that is built on NVIDIA's cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tilecheck::cuda {

enum Code : int {
  Success = 0,
  OutOfMemory = 2,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchTimeout = 702,
  Assert = 710,
  HardwareStackError = 714,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidProgramCounter = 718,
  LaunchFailed = 719,
  CooperativeLaunchTooLarge = 720,
  TensorMemoryLeak = 721,
  InvalidClusterSize = 912,
};

enum class DeviceAttribute : int {
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  MaxSharedBytesOptIn = 97,
};

enum class FunctionAttribute : int {
  MaxThreads = 0,
  StaticSharedBytes = 1,
  LocalBytes = 3,
  Registers = 4,
  MaxDynamicSharedBytes = 8,
  AllowNonPortableCluster = 14,
};

enum class Limit : int { StackBytes = 0 };

struct LaunchAttribute {
  enum Id : int { Cooperative = 2, Cluster = 4, ClusterPolicy = 5, DependentLaunch = 6 };
  static constexpr unsigned spreadPolicy = 1;

  Id id;
  alignas(8) std::array<unsigned, 16> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned sharedBytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
};

constexpr int noInterleave = 0;
constexpr int promoteL2By128 = 2;
constexpr int fillWithZero = 0;
constexpr int fillWithNaN = 1;

struct Api {
  Code (*init)(unsigned flags);
  Code (*getErrorName)(Code, const char **);
  Code (*getErrorString)(Code, const char **);
  Code (*driverGetVersion)(int *);
  Code (*deviceGet)(int *device, int ordinal);
  Code (*deviceGetName)(char *, int length, int device);
  Code (*deviceGetAttribute)(int *, DeviceAttribute, int device);
  Code (*primaryContextRetain)(void **context, int device);
  Code (*contextSetCurrent)(void *context);
  Code (*contextSynchronize)();
  Code (*contextGetLimit)(size_t *, Limit);
  Code (*contextSetLimit)(Limit, size_t);
  Code (*moduleUnload)(void *module);
  Code (*moduleLoadData)(void **module, const void *image);
  Code (*moduleGetFunction)(void **function, void *module, const char *name);
  Code (*functionGetAttribute)(int *, FunctionAttribute, void *function);
  Code (*functionSetAttribute)(void *function, FunctionAttribute, int);
  Code (*memoryAllocate)(uint64_t *address, size_t bytes);
  Code (*memoryFree)(uint64_t address);
  Code (*copyToDevice)(uint64_t to, const void *from, size_t bytes);
  Code (*copyToHost)(void *to, uint64_t from, size_t bytes);
  Code (*launchKernelEx)(const LaunchConfig *, void *function, void **parameters, void **extra);
  Code (*eventCreate)(void **event, unsigned flags);
  Code (*eventDestroy)(void *event);
  Code (*eventRecord)(void *event, void *stream);
  Code (*eventElapsedTime)(float *milliseconds, void *start, void *end);
  Code (*tensorMapEncodeTiled)(void *map, unsigned dataType, uint32_t rank, uint64_t base,
                               const uint64_t *sizes, const uint64_t *byteStrides,
                               const uint32_t *box, const uint32_t *elementStrides, int interleave,
                               unsigned swizzle, int l2Promotion, int fill);
};

} // namespace tilecheck::cuda
