// The values that a lane of either kind may legally have, and their bit patterns.
#pragma once

#include "interp/range/IntRange.h"
#include "interp/range/Interval.h"

#include <variant>

namespace tilecheck {

using Legal = std::variant<Interval, IntRange>;

/// The one value that has these bits.
Legal legalPoint(uint64_t bits, Scalar type);
Legal legalAnything(Scalar type);
bool isPoint(const Legal &legal);
/// Both must be of one kind.
Legal hull(const Legal &a, const Legal &b);

/// The bit patterns that the floats of `x` have. A NaN may have any payload and either sign.
IntRange bitsOf(const Interval &x, Scalar type);
/// The floats that the bit patterns of `x` stand for.
Interval floatsOf(const IntRange &x, Scalar type);
/// The same bits, read as another type of that width.
Legal bitcast(const Legal &legal, Scalar from, Scalar to);

} // namespace tilecheck
