// Finds data for a rule: what the program already has, fitted if need be, or else a new load.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

/// A tile of the program's sizes and types.
Type freshType(TextDraft &draft, size_t leastRank = 1, size_t mostRank = 3);
/// What to fill a buffer with, so that its elements need at most `bits`.
Facts drawContents(TextDraft &draft, Scalar type, int bits);

/// Most often the newest value that nothing has used.
Value pick(TextDraft &draft);
Value pickTile(TextDraft &draft, size_t leastRank = 1, size_t mostRank = 3);
/// A value of exactly this type that needs at most `bits`.
Value need(TextDraft &draft, const Type &type, int bits);
/// With a bit to spare.
Value need(TextDraft &draft, const Type &type);
/// A tile of i1 that depends on data, or a scalar.
Value dataMask(TextDraft &draft, const Value &value);

/// `value`, made smaller if it needs more than `bits`, so that what follows stays exact.
Value within(TextDraft &draft, const Value &value, int bits);
/// A cast that loses nothing but a fraction.
Value convertTo(TextDraft &draft, const Value &value, Scalar type);
/// A number that about halves the values of `facts`.
double middleOf(const Facts &facts);

} // namespace tilecheck::generate
