// Integers whose bounds hold in every launch, for addresses, loop bounds and conditions.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

/// A new parameter of the kernel, which each launch draws from `facts`.
Value argument(Draft &draft, Scalar type, Facts facts, int64_t divisor = 1);
/// A constant, or a parameter that always has this value.
Value fixedIndex(Draft &draft, int64_t number, Scalar type = Scalar::I32);
/// An i32 from `low` to `high`, and more often near `high`.
Value indexWithin(Draft &draft, int64_t low, int64_t high);
/// A small i32 that differs between trips or programs, where there are any.
Value varyingIndex(Draft &draft);
/// Some arithmetic on a scalar or tile of i32 that keeps it about as large.
Value twist(Draft &draft, const Value &index);
/// A comparison of `index` with a number within its bounds, or just at one of them.
Value testIndex(Draft &draft, const Value &index);
/// A scalar i1.
Value condition(Draft &draft);
void assume(Draft &draft, const Value &truth);

Order anyOrder(Random &random);
/// `{tt.NAME = ...}` for a scalar or a tile of rank 1.
std::string hint(std::initializer_list<std::pair<const char *, int64_t>> entries);

} // namespace tilecheck::generate
