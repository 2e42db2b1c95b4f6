// The one legal result that the interpreter gives for each elementwise op.
#pragma once

#include "interp/engine/LaneOp.h"
#include "interp/range/IntRules.h"

#include <cmath>

namespace tilecheck {

/// It has no loop if the instruction is not elementwise, changes no lane, or is a library function
/// that does not map one to three lanes to one.
LaneOp laneOpOf(const Plan &plan, const Instruction &instruction);

/// Brings freshly computed lanes into the range of `type`: wraps narrow integers, and rounds narrow
/// floats.
void normalize(void *lanes, size_t count, Scalar type);

/// The orders that two integers may be in.
struct PossibleOrders {
  bool less, equal, greater;
};

/// The orders of two integers for which a comparison holds.
struct IntOrders {
  explicit IntOrders(IntPredicate predicate) {
    using enum IntPredicate;
    auto isOneOf = [&](auto... choices) { return ((predicate == choices) || ...); };
    less = isOneOf(NE, SLT, SLE, ULT, ULE);
    equal = isOneOf(EQ, SLE, SGE, ULE, UGE);
    greater = isOneOf(NE, SGT, SGE, UGT, UGE);
    isUnsigned = isOneOf(ULT, ULE, UGT, UGE);
  }

  bool mayGive(bool answer, PossibleOrders may) const {
    return (may.less && less == answer) || (may.equal && equal == answer) ||
           (may.greater && greater == answer);
  }

  bool less, equal, greater, isUnsigned;
};

/// `value` rounded once to `type`.
double integerToFloat(Int128 value, Scalar type);

/// Whether `value` without its fraction is an integer of `width` bits.
template <typename T>
bool fitsInInteger(T value, unsigned width, bool isUnsigned) {
  T whole = std::trunc(value), half = static_cast<T>(uint64_t{1} << (width - 1));
  return (whole >= (isUnsigned ? 0 : -half)) & (whole < (isUnsigned ? 2 * half : half));
}

} // namespace tilecheck
