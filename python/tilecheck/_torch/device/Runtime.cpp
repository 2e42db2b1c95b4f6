// What PyTorch's C++ asks of CUDA beside operators. All work is done at once, on the calling
// thread.
#include "Generator.h"
#include "HostCall.h"
#include "Unwritten.h"

#include <ATen/Context.h>
#include <ATen/SDPBackend.h>
#include <ATen/TensorIterator.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/native/Copy.h>
#include <ATen/native/transformers/attention.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/csrc/distributed/c10d/reducer_timer.hpp>

#include <atomic>
#include <bit>
#include <chrono>

namespace tilecheck::device {
namespace {

using c10::Device;
using c10::DeviceIndex;
using c10::Stream;
using Clock = std::chrono::steady_clock;

DeviceIndex deviceTotal = 1;
thread_local DeviceIndex currentIndex = 0;
thread_local std::array<c10::StreamId, std::numeric_limits<DeviceIndex>::max()> currentStreams{};

DeviceIndex resolve(DeviceIndex index) {
  TORCH_CHECK(index < deviceTotal, "CUDA error: invalid device ordinal ", +index,
              "; the last of tilecheck's devices is cuda:", deviceTotal - 1);
  return index < 0 ? currentIndex : index;
}

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return deviceTotal; }
  Device getDevice() const override { return {c10::kCUDA, currentIndex}; }
  Device exchangeDevice(Device device) const override {
    return {c10::kCUDA, std::exchange(currentIndex, resolve(device.index()))};
  }
  void setDevice(Device device) const override { currentIndex = resolve(device.index()); }
  void uncheckedSetDevice(Device device) const noexcept override { currentIndex = device.index(); }
  void synchronizeDevice(DeviceIndex) const override {}

  static Stream streamOf(Device device, c10::StreamId id) {
    return Stream(Stream::UNSAFE, {c10::kCUDA, resolve(device.index())}, id);
  }
  Stream getDefaultStream(Device device) const override { return streamOf(device, 0); }
  Stream getStream(Device device) const override {
    return streamOf(device, currentStreams[resolve(device.index())]);
  }
  Stream getNewStream(Device device, int) const override {
    static std::atomic<c10::StreamId> last;
    return streamOf(device, ++last);
  }
  Stream getStreamFromGlobalPool(Device device, bool) const override {
    return getNewStream(device, 0);
  }
  Stream exchangeStream(Stream stream) const override {
    c10::StreamId &current = currentStreams[resolve(stream.device_index())];
    return streamOf(stream.device(), std::exchange(current, stream.id()));
  }
  bool queryStream(const Stream &) const override { return true; }
  void synchronizeStream(const Stream &) const override {}
  // NOLINTBEGIN(modernize-use-override): only newer releases have these to override.
  void waitStream(const Stream &, const Stream &) const {}
  void *getStreamNativeHandle(Stream stream) const { return std::bit_cast<void *>(stream.id()); }
  // NOLINTEND(modernize-use-override)

  void record(void **event, const Stream &, DeviceIndex index, c10::EventFlag) const override {
    destroyEvent(*event, index);
    *event = new Clock::time_point(Clock::now());
  }
  void destroyEvent(void *event, DeviceIndex) const noexcept override {
    delete static_cast<Clock::time_point *>(event);
  }
  double elapsedTime(void *start, void *end, DeviceIndex) const override {
    TORCH_CHECK(start && end, "Both events must be recorded before calculating elapsed time.");
    auto time = *static_cast<Clock::time_point *>(end) - *static_cast<Clock::time_point *>(start);
    return std::chrono::duration<double, std::milli>(time).count();
  }
  void block(void *, const Stream &) const override {}
  bool queryEvent(void *) const override { return true; }
  void synchronizeEvent(void *) const override {}
};

struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  std::string showConfig() const override { return "  - CUDA is tilecheck's, on the CPU\n"; }
  DeviceIndex deviceCount() const override { return deviceTotal; }
  int getNumGPUs() const override { return deviceTotal; }
  DeviceIndex getCurrentDevice() const override { return currentIndex; }
  DeviceIndex current_device() const override { return currentIndex; }
  Device getDeviceFromPtr(void *) const override { return {c10::kCUDA, currentIndex}; }
  void deviceSynchronize(DeviceIndex) const override {}
  bool isPinnedPtr(const void *address) const override { return isPinned(address); }
  c10::Allocator *getPinnedMemoryAllocator() const override { return &pinnedAllocator(); }
  c10::Allocator *getCUDADeviceAllocator() const override { return &deviceAllocator(); }
  at::Generator getNewGenerator(DeviceIndex index) const override { return newGenerator(index); }
  const at::Generator &getDefaultGenerator(DeviceIndex index) const override {
    return defaultGenerator(resolve(index));
  }
};

void copy(at::TensorIterator &iterator, bool) {
  HostCall call;
  requireMemory(iterator.tensor(0).nbytes());
  at::Tensor to = call.toHost(iterator.tensor(0)), from = call.toHost(iterator.tensor(1));
  copyMarks(to.copy_(from), from);
}

/// The fused operators need far less memory than the plain formula, and round as a GPU's do.
int64_t chooseAttention(const at::Tensor &query, const at::Tensor &key, const at::Tensor &value,
                        const std::optional<at::Tensor> &mask, double dropout, bool isCausal,
                        std::optional<double>, bool mayGroup) {
  auto fits = [&](const at::Tensor &one) {
    return !one.is_nested() && one.dim() == 4 && one.sym_numel() != 0 &&
           one.scalar_type() != c10::kDouble && one.sym_size(0) == query.sym_size(0) &&
           one.sym_size(3) == query.sym_size(3);
  };
  auto backend = at::SDPBackend::math;
  const at::Context &context = at::globalContext();
  if (dropout == 0 && fits(query) && fits(key) && fits(value) &&
      key.sym_size(1) == value.sym_size(1)) {
    bool isGrouped = key.sym_size(1) != query.sym_size(1);
    if (context.userEnabledFlashSDP() && !mask &&
        (!isCausal || query.sym_size(2) == key.sym_size(2)) &&
        (!isGrouped || (mayGroup && query.sym_size(1) % key.sym_size(1) == 0)))
      backend = at::SDPBackend::flash_attention;
    else if (context.userEnabledMemEfficientSDP() && !isGrouped &&
             !(mask && (mask->requires_grad() || isCausal)))
      backend = at::SDPBackend::efficient_attention;
  }
  return static_cast<int64_t>(backend);
}

} // namespace

extern "C" {

void tilecheckInstall(int deviceCount, int64_t residentThreads) {
  deviceTotal = static_cast<DeviceIndex>(deviceCount);
  setResidentThreads(residentThreads);
  c10::impl::DeviceGuardImplRegistrar(c10::kCUDA, new Guard);
  installMemory();
  // PyTorch has made its hooks while it was imported, and offers no way to replace them.
  static_assert(sizeof(Hooks) == sizeof(at::CUDAHooksInterface));
  new (const_cast<at::CUDAHooksInterface *>(&at::detail::getCUDAHooks())) Hooks;
  // Kernels that serve all devices call these two with no dispatcher between.
  at::native::copy_stub.set_cuda_dispatch_ptr(&copy);
  at::native::_fused_sdp_choice_stub.set_cuda_dispatch_ptr(&chooseAttention);
}

/// `DistributedDataParallel` would time itself with the driver's events, and does without a timer.
void tilecheckDropTimer() {
  c10d::TimerRegistry()->Register(
      c10::kCUDA, [](Device) { return std::unique_ptr<c10d::Timer>(); }, c10::REGISTRY_PREFERRED);
}

/// Makes the generator of a `torch.Generator` the default one of its device.
void tilecheckSetDefaultGenerator(c10::GeneratorImpl *generator) {
  const_cast<at::Generator &>(defaultGenerator(generator->device().index())) =
      at::Generator(c10::intrusive_ptr<c10::GeneratorImpl>::reclaim_copy(generator));
}
}

} // namespace tilecheck::device
