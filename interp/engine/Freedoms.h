// What the options and the target of a compilation change about the results that are legal.
#pragma once

#include "support/Target.h"

namespace tilecheck {

struct Freedoms {
  /// A multiplication may be fused into an addition.
  bool mayFuse = true;
  /// A reduction or a scan may add all its terms in one chain, as no layout of Triton's does.
  bool maySumInOneChain = true;
  /// A conversion to fp8 may go through f16 and round ties away from zero, as before Hopper.
  bool mayConvertFloat8Coarsely = false;
  DotHardware dots = DotHardware::Unknown;
};

} // namespace tilecheck
