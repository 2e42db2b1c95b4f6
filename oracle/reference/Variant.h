// Holds another kernel, which should compute the same, against the reference.
#pragma once

#include "oracle/reference/Reference.h"

namespace tilecheck {

/// The launch of `subject`, for a kernel with `signature`. Where a target has no TMA, a pass takes
/// a descriptor apart into its base, i64 sizes and strides, and flags.
Result<Launch> launchFor(const Signature &signature, const Subject &subject);

/// What is asked of a variant whose one result is legal, and which leaves nothing open but
/// rounding.
enum class Scrutiny : uint8_t {
  Result,
  /// Also whether its ranges are wider: it may have lost precision, or made exact elements inexact.
  Ranges,
};

/// Runs `plan` on the reference's launch. It is a mismatch if its results are not legal, if it is
/// undefined, if it synchronises less, or if it leaves open an element that the reference
/// determines. Fails if the parameters differ.
Result<Verdict> examineVariant(Reference &reference, const Plan &plan,
                               Scrutiny scrutiny = Scrutiny::Ranges);

} // namespace tilecheck
