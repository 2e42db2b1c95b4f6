// A float format as the numbers that rules compute with.
#pragma once

#include "support/FloatFormat.h"

namespace tilecheck {

struct Limits {
  Scalar type;
  bool hasInfinity;
  int precision;
  double max;
  double leastNormal;
  /// The ulp of 1.
  double epsilon;

  static const Limits &of(Scalar type);
};

/// For the loops that are compiled for f32 apart.
inline constexpr Limits singleLimits{Scalar::F32, true, 24, 0x1.fffffep127, 0x1p-126, 0x1p-23};

} // namespace tilecheck
