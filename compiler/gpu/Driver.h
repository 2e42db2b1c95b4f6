// What a launch needs from CUDA or HIP. A Driver exists only in a child process, whose exit frees
// all that it holds.
#pragma once

#include "compiler/gpu/Gpu.h"
#include "compiler/kernel/Parameters.h"

#include <memory>
#include <span>

namespace tilecheck {

class Driver {
public:
  struct Limits {
    uint64_t threads = 0;
    uint64_t sharedBytes = 0;
  };

  virtual ~Driver() = default;

  /// Loads the library and finds its first GPU.
  virtual Result<Device> open() = 0;
  /// Loads the binary, and says how large a block of it may be.
  virtual Result<Limits> load(const CompiledKernel &kernel) = 0;
  virtual Result<DeviceAddress> allocate(size_t bytes) = 0;
  virtual Status upload(DeviceAddress to, std::span<const std::byte> from) = 0;
  virtual Status download(std::span<std::byte> to, DeviceAddress from) = 0;
  virtual Result<ParameterValue> encodeTensorMap(const TensorMapLayout &layout,
                                                 const DescribedTensor &tensor) = 0;
  /// Launches `blocks` and waits for them.
  virtual Status run(const CompiledKernel &kernel, Grid blocks, void **parameters) = 0;
  /// Of the loaded kernel, with its static shared memory only.
  virtual Result<KernelUsage> usage() = 0;
  /// From now on, `run` records an event before and after its launch.
  virtual Status startTiming() = 0;
  /// Between the last run's events.
  virtual Result<float> elapsedMilliseconds() = 0;
  /// Frees the binary, the memory and the events, so that another kernel can be loaded.
  virtual Status release() = 0;
};

std::unique_ptr<Driver> makeCudaDriver();
std::unique_ptr<Driver> makeHipDriver();

/// A shared library that stays loaded.
class Library {
public:
  /// The oldest release that will do, and a function that is new in it.
  struct Release {
    const char *name;
    const char *function;
  };

  /// The file that the environment variable `variable` names, or else the first of `names` that is
  /// found and is not older than `oldest`.
  Library(const char *variable, std::vector<std::string> names, std::string_view what,
          std::optional<Release> oldest = {});

  enum class Need : uint8_t { Required, Optional };
  /// Null if the library lacks the function.
  template <typename Function>
  Function *find(const char *name, Need need) {
    return reinterpret_cast<Function *>(symbol(name, need));
  }

  /// A failure if the library could not be loaded, or lacks a required function.
  Status status;

private:
  void *symbol(const char *name, Need need);

  void *handle = nullptr;
  std::string path;
};

/// Declares a member that stands in for the vendor's function `name`, from the member `library`.
/// The headers rename a function by a macro when its types change, so the name is expanded first.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator.
#define TILECHECK_IMPORT(need, name)                                                               \
  decltype(&::name) name =                                                                         \
      library.find<decltype(::name)>(TILECHECK_QUOTE(name), Library::Need::need)
// NOLINTEND(bugprone-macro-parentheses)
#define TILECHECK_QUOTE(name) #name

} // namespace tilecheck
