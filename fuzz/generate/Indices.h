// Integers whose bounds hold in every launch, for addresses, loop bounds and conditions.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

/// A new parameter of the kernel, which each launch draws from `facts`.
Value argument(TextDraft &draft, Scalar type, Facts facts, int64_t divisor = 1);
/// A constant, or a parameter that always has this value.
Value fixedIndex(TextDraft &draft, int64_t number, Scalar type = Scalar::I32);
/// An i32 from `low` to `high`, and more often near `high`.
Value indexWithin(TextDraft &draft, int64_t low, int64_t high);
/// A small i32 that differs between trips or programs, where there are any.
Value varyingIndex(TextDraft &draft);
/// Some arithmetic on a scalar or tile of i32 that keeps it about as large.
Value twist(TextDraft &draft, const Value &index);
/// A comparison of `index` with a number within its bounds, or just at one of them.
Value testIndex(TextDraft &draft, const Value &index);
/// A scalar i1.
Value condition(TextDraft &draft);
void assume(TextDraft &draft, const Value &truth);

Order anyOrder(Random &random);
/// `{tt.NAME = ...}` for a scalar or a tile of rank 1.
std::string hint(std::initializer_list<std::pair<const char *, int64_t>> entries);

} // namespace tilecheck::generate
