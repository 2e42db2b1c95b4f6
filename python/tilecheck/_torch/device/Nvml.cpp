// The part of NVIDIA's management library through which programs such as vLLM find a GPU. It is a
// library of its own, and its callers take a function that it lacks for one of a later driver.
#include <cstdint>
#include <cstdio>
#include <string>

namespace {

enum class Status : int { Success = 0, InvalidArgument = 2, NotFound = 6, InsufficientSize = 7 };

struct Gpus {
  unsigned count;
  std::string name, uuid;
  int major, minor;
  uint64_t memory;
} gpus;

/// One more than the device's index, since null is no handle.
using Handle = uintptr_t;

Status copyText(const std::string &text, char *buffer, unsigned size) {
  std::snprintf(buffer, size, "%s", text.c_str());
  return text.size() < size ? Status::Success : Status::InsufficientSize;
}

template <typename T>
Status give(T *place, T value) {
  *place = value;
  return Status::Success;
}

} // namespace

extern "C" {

void tilecheckDescribe(unsigned count, const char *name, const char *uuid, int major, int minor,
                       uint64_t memory) {
  gpus = {count, name, std::string("GPU-") + uuid, major, minor, memory};
}

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
Status nvmlInit() { return Status::Success; }
Status nvmlInit_v2() { return Status::Success; }
Status nvmlInitWithFlags(unsigned) { return Status::Success; }
Status nvmlShutdown() { return Status::Success; }
const char *nvmlErrorString(Status) { return "tilecheck's device cannot answer this"; }

Status nvmlDeviceGetCount_v2(unsigned *count) { return give(count, gpus.count); }
Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle *handle) {
  return index < gpus.count ? give(handle, Handle{index} + 1) : Status::InvalidArgument;
}
Status nvmlDeviceGetHandleByUUID(const char *uuid, Handle *handle) {
  return uuid == gpus.uuid ? give(handle, Handle{1}) : Status::NotFound;
}
Status nvmlDeviceGetIndex(Handle handle, unsigned *index) {
  return give(index, static_cast<unsigned>(handle - 1));
}
Status nvmlDeviceGetName(Handle, char *name, unsigned size) {
  return copyText(gpus.name, name, size);
}
Status nvmlDeviceGetUUID(Handle, char *uuid, unsigned size) {
  return copyText(gpus.uuid, uuid, size);
}
Status nvmlDeviceGetCudaComputeCapability(Handle, int *major, int *minor) {
  *major = gpus.major;
  return give(minor, gpus.minor);
}

struct MemoryInfo {
  uint64_t total, free, used;
};
Status nvmlDeviceGetMemoryInfo(Handle, MemoryInfo *info) {
  return give(info, {gpus.memory, gpus.memory, 0});
}
// NOLINTEND(readability-identifier-naming)
}
