// Finds an approximate op that stands where the reference demands more precision.
#pragma once

#include "oracle/reference/Reference.h"

namespace tilecheck {

bool hasApproximations(const Plan &plan);

/// A mismatch that `plan`, whose legal results are `variant`, gives for `launch` when its
/// approximate ops err as far as they may. Fusing and regrouping widen ranges too, but give none.
std::optional<Verdict> findLostPrecision(Reference &reference, const Plan &plan,
                                         const Launch &launch, const LegalResults &variant);

} // namespace tilecheck
