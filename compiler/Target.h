// What Triton compiles for: `cuda:90`, `hip:gfx942`.
#pragma once

#include "support/Result.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace tilecheck {

struct Target {
  enum class Backend : uint8_t { Cuda, Hip };

  Backend backend = Backend::Cuda;
  /// `90` or `gfx942`.
  std::string arch;

  std::string name() const { return (backend == Backend::Cuda ? "cuda:" : "hip:") + arch; }
  bool operator==(const Target &) const = default;

  /// Whether a GPU of kind `device` runs binaries that were compiled for this target.
  bool runsOn(const Target &device) const;
};

/// Checks the spelling. Whether the installed Triton knows the target shows when it compiles.
Result<Target> parseTarget(std::string_view text, const std::string &place = "--target");

/// 90 for `cuda:90`, and 0 for what is not a CUDA target.
unsigned capabilityOf(std::string_view target);

} // namespace tilecheck
