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

} // namespace tilecheck
