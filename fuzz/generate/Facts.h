// What follows for an op's result from the facts of its operands.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

Facts factsOf(double number);
/// A divisor must be of one sign, and a shift must be in range.
Facts applyFacts(Op op, Scalar type, const Facts &left, const Facts &right);
Facts castFacts(Facts facts, Scalar to);
/// Of a sum of up to `count` such terms, and at least one.
Facts sumFacts(const Facts &term, Scalar type, int64_t count);

} // namespace tilecheck::generate
