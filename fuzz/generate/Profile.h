// What a seed decides before any op is written: the features, the target and the sizes.
#pragma once

#include "fuzz/generate/Random.h"
#include "fuzz/generate/Value.h"
#include "support/Target.h"

#include <array>
#include <bitset>
#include <map>

namespace tilecheck::generate {

enum class Feature : uint8_t {
  Arithmetic,
  Functions,
  Conversions,
  Shapes,
  Indexing,
  Reductions,
  Scans,
  Dots,
  ScaledDots,
  Loops,
  Nests,
  Unrolling,
  Pipelining,
  Specialization,
  While,
  Branches,
  Returns,
  Calls,
  Assumptions,
  Pointers,
  Aliasing,
  IndexMath,
  Masks,
  Hints,
  Descriptors,
  BlockPointers,
  Atomics,
  Debugging,
  Clusters,
  /// Ordinary floats, whose results are ranges.
  Rounding,
  /// TTGIR with explicit layouts.
  Layouts,
};
inline constexpr size_t featureCount = static_cast<size_t>(Feature::Layouts) + 1;

struct Profile {
  std::bitset<featureCount> features;
  Target target;
  /// Triton's compile options. A flag is 0 or 1.
  std::map<std::string, int64_t> options;
  std::string scheduleHint;
  std::array<int64_t, 3> grid{1, 1, 1};
  /// Tiles take their sizes and types from few, so that they meet.
  Shape sizes;
  std::vector<Scalar> types;
  /// How many ops are written before the results are stored.
  size_t length = 0;

  bool has(Feature feature) const { return features[static_cast<size_t>(feature)]; }
  bool isAmd() const { return !target.isCuda(); }
  int64_t warpSize() const { return target.info().warpSize; }
  int64_t warps() const { return options.at("num_warps"); }
  int64_t threads() const { return warps() * warpSize(); }
  int64_t programs() const { return grid[0] * grid[1] * grid[2]; }
  std::vector<Scalar> float8Types() const;
};

struct Settings;
/// `settings` must have passed `check`.
Profile drawProfile(Random &random, const Settings &settings);

} // namespace tilecheck::generate
