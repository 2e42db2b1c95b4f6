// What Triton compiles for, such as `cuda:90` or `hip:gfx942`, and all that tilecheck knows of it.
#pragma once

#include "support/Result.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck {

/// What a target's dots lose, beyond the truncation that every tensor core may have.
enum class DotHardware : uint8_t {
  /// Whatever any of the others does.
  Unknown,
  /// Nothing.
  Plain,
  /// Sums of fp8 products keep 13 bits, in blocks of 16.
  Ada,
  /// They do in blocks of 32, but only in `wgmma`, and for `maxNumImpreciseAcc` products in a row.
  Hopper,
  /// A tile that is too small for MFMA takes `v_dot2`, which flushes subnormal 16-bit factors.
  Cdna,
  /// MFMA flushes them too.
  Cdna2,
};

/// A row of the table in Target.cpp.
struct TargetInfo {
  /// The instruction set in which tilecheck can run its code.
  enum class Emulator : uint8_t { None, Ptx, Amdgcn };

  enum Feature : uint8_t {
    Tf32 = 1 << 0,
    /// The fp8 formats that Triton takes beside f8E5M2.
    F8E4M3FN = 1 << 1,
    F8Fnuz = 1 << 2,
    /// A conversion to fp8 goes through f16, and rounds ties away from zero.
    CoarseF8Conversion = 1 << 3,
    /// Every supported Triton compiles for it, and it is tried where no target is named.
    Common = 1 << 4,
    /// Its emulator has not been held against such a GPU.
    Unconfirmed = 1 << 5,
  };

  std::string_view name;
  unsigned warpSize = 0;
  /// The most that one block can have.
  uint32_t sharedKiB = 0;
  /// The most blocks in a cluster.
  unsigned maxCtas = 1;
  /// As `#ttg.amd_mfma` numbers them, or 0.
  unsigned mfmaVersion = 0;
  DotHardware dots = DotHardware::Unknown;
  Emulator emulator = Emulator::None;
  uint8_t features = 0;

  uint32_t sharedBytes() const { return sharedKiB << 10; }
  bool has(Feature feature) const { return (features & feature) != 0; }
};

struct Target {
  enum class Backend : uint8_t { Cuda, Hip };

  /// The default, where nothing names a target.
  Backend backend = Backend::Cuda;
  /// `90` or `gfx942`.
  std::string arch = "90";

  static constexpr unsigned maxThreads = 1024;

  std::string name() const { return (isCuda() ? "cuda:" : "hip:") + arch; }
  bool operator==(const Target &) const = default;

  bool isCuda() const { return backend == Backend::Cuda; }
  /// 90 for `cuda:90`, and 0 for AMD.
  unsigned capability() const;
  /// Its row. A target that has none takes that of the last architecture before it.
  const TargetInfo &info() const;
  bool isEmulated() const { return info().emulator != TargetInfo::Emulator::None; }
  bool isCommon() const { return info().has(TargetInfo::Common) && info().name == name(); }
  /// Whether a GPU of kind `device` runs binaries that were compiled for this target.
  bool runsOn(const Target &device) const;
};

/// Checks the spelling. Whether the installed Triton knows the target shows when it compiles.
Result<Target> parseTarget(std::string_view text, const SourceLoc &place = "--target");
/// For a name that has passed `parseTarget`, or is empty.
std::optional<Target> targetNamed(std::string_view name);

/// The common targets, the default first.
std::vector<Target> commonTargets();
/// The first common one of `backend`.
Target defaultTarget(Target::Backend backend);

} // namespace tilecheck
