// The ops that unpack and scale the operands of a dot, where the target has no scaled dot, and
// those that scale and pack them.
#pragma once

#include "interp/lower/Builder.h"

namespace tilecheck::lower {

/// One row, in which the parts of `first` and `second` take turns. A part spans the dimensions from
/// `axis` on. The two have one type.
Register alternate(Builder &builder, Register first, Register second, size_t axis);

/// Bytes of `shape`, each made of two neighbours along `axis`. The first is the low nibble.
Register packNibbles(Builder &builder, Register nibbles, size_t axis, const Shape &shape);

} // namespace tilecheck::lower
