// What others need of Loose-inl.h.
#pragma once

#include "interp/range/Interval.h"

namespace tilecheck {

enum class End : uint8_t { Low, High };

namespace loose {

/// `x` with its ends rounded outward to numbers of `type`.
Interval enclose(const Interval &x, Scalar type);

} // namespace loose
} // namespace tilecheck
