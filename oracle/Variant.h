// Holds another kernel, which should compute the same, against the reference.
#pragma once

#include "oracle/Reference.h"

namespace tilecheck {

/// Runs `plan` on the reference's launch. It is a mismatch if its results are not legal, if it is
/// undefined, or if it leaves open an element that the reference determines. The message says
/// which, and can follow the name of what made the variant. Fails if the parameters differ.
Result<Verdict> examineVariant(Reference &reference, const Plan &plan);

} // namespace tilecheck
