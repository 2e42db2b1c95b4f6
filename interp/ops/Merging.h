// How the compiler may merge a float op with the ops that made its operands: by fusing a product,
// by regrouping sums, by giving a dot an accumulator, or by folding away an op that does nothing.
#pragma once

#include "interp/ops/Elementwise.h"

namespace tilecheck {

/// Sets the ranges and the expressions of `result`, the sum or the difference of the operands.
void boundAddition(const Elementwise &in, Tile &result);
void boundSubtraction(const Elementwise &in, Tile &result);

/// The unrounded product of the first two operands.
std::optional<Product> productOf(const Elementwise &in, size_t lane);

enum class NeutralSide : uint8_t { Right, Either };

/// Where an operand on that `side` is `neutral`, the op may be folded away, and the result has the
/// other operand's expression. -1 is to 1 as a negation is to nothing.
void keepExprOfIdentity(const Elementwise &in, Tile &result, double neutral, NeutralSide side);

/// The minimum or the maximum of a value and itself may be folded away too, also where only the
/// compiler can see that the two are one.
void keepExprOfEqualOperands(const Elementwise &in, Tile &result);

Expr exprOfNegation(const Tile &source, size_t lane);
Expr exprOfConversion(const Tile &source, size_t lane, Scalar to);

} // namespace tilecheck
