// Makes a run with ranges follow one way of rounding, so that its ranges cannot feed on themselves.
#pragma once

#include "support/Scalar.h"

#include <cstdint>

namespace tilecheck {

class Frame;
struct Instruction;

/// Which end of its range a float takes wherever it can pass from one trip of a loop to the next.
struct Perturbation {
  enum class End : uint8_t {
    /// Neither: it keeps the value that `interpret` gives it.
    Neither,
    Smaller,
    Larger,
    Low,
    High,
    Random,
    /// A random end, and as far again beyond it, so that a near threshold is crossed.
    Beyond,
  };

  End end = End::Random;
  uint64_t seed = 0;

  /// Otherwise atomic additions are not rounded until the end, as if a warp had joined them.
  bool addsInTurn() const { return end >= End::Random; }
  /// Whether a reduction or a scan takes one order, in place of a range for all. The range of a
  /// sum in 32 bits or more is narrow enough as it is.
  static bool picksOrder(bool isFloatSum, Scalar type) {
    return !isFloatSum || bitWidth(type) < 32;
  }
  /// Call it when `instruction` has set its results.
  void apply(Frame &frame, const Instruction &instruction) const;
};

} // namespace tilecheck
