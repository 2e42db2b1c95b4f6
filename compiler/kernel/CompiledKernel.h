// A kernel as Triton compiled it, with all that a launch needs. It can be saved to a folder and
// launched on a machine that has no Triton.
#pragma once

#include "case/Case.h"
#include "support/GeneratedCode.h"
#include "support/Result.h"
#include "support/Target.h"

#include <string>
#include <string_view>
#include <vector>

namespace tilecheck {

inline constexpr const char *compiledFileName = "kernel.json";
inline constexpr const char *ptxFileName = codeNamesOf(Target::Backend::Cuda).listingFile;
inline constexpr uint64_t maxPtxBytes = uint64_t{256} << 20;

/// How a descriptor that is passed as a CUtensorMap is encoded, in the CUDA driver's terms.
struct TensorMapLayout {
  uint32_t dataType = 0;
  uint32_t elementBytes = 0;
  uint32_t swizzle = 0;
  std::vector<uint32_t> box;
  bool isPaddedFp4 = false;
};

struct CompiledKernel {
  std::string name;
  Target target;
  /// The version that compiled it.
  std::string triton;
  /// Every option as it took effect, defaults included. `enable_fp_fusion`, `enable_reflect_ftz`
  /// (CUDA) and `allow_flush_denorm` (HIP) change which results are legal.
  CompileOptions options;
  /// `hashOf` the IR that it was compiled from.
  std::string sourceHash;
  /// A cubin or an hsaco.
  std::string binary;
  /// What the cubin was assembled from. Empty for HIP, and if a folder lacks it or it was edited.
  std::string ptx;
  /// On the clock. 0 if it was loaded.
  double compileSeconds = 0;

  uint32_t threads = 0;
  uint32_t sharedBytes = 0;
  uint32_t tensorMemoryColumns = 0;
  /// The blocks that make up one program.
  Grid cluster{1, 1, 1};
  bool isCooperative = false;
  bool isDependentLaunch = false;
  /// The size of each parameter of the binary, before the hidden ones.
  std::vector<uint32_t> parameterBytes;
  /// For each hidden pointer that follows them, the scratch memory that one block needs.
  std::vector<uint32_t> scratchBytes;
  /// One for each descriptor parameter, or none if descriptors are passed as pointer and sizes.
  std::vector<TensorMapLayout> tensorMaps;
};

/// What a loaded kernel takes of the GPU.
struct KernelUsage {
  /// These two are for one thread. Local memory holds its spills and its stack.
  uint32_t registers = 0;
  uint32_t localBytes = 0;
  /// For one block, static and dynamic.
  uint32_t sharedBytes = 0;
};

struct GpuProfile {
  KernelUsage usage;
  /// The median over `launches` launches, by the device's events.
  double microseconds = 0;
  uint32_t launches = 0;
};

/// What a case must state to be compiled and judged alike elsewhere, when `given` has led to `all`:
/// those that were given, as they took effect, and those that a release or the environment has
/// chosen. The other defaults are left out, since another release would refuse their names.
CompileOptions statedOptions(CompileOptions given, const CompileOptions &all);

/// SHA-256, in hexadecimal.
std::string hashOf(std::string_view bytes);

Status saveCompiledKernel(const CompiledKernel &kernel, const std::string &folder);

/// Refuses a folder that is damaged, or was compiled from other IR than `sourceText`.
Result<CompiledKernel> loadCompiledKernel(const std::string &folder, std::string_view sourceText);

/// Reads what kernel.json and the worker's answer share: all but the binary and the hashes.
Result<CompiledKernel> readLaunchMetadata(const json::Object &fields, const std::string &place);

} // namespace tilecheck
