// The sums of many lanes at once, for the running totals in memory.
#pragma once

#include "interp/range/Sum.h"

#include <tuple>

namespace tilecheck {

/// One array for each of `Sum::Fields`.
using SumPlanes = std::array<double *, std::tuple_size_v<Sum::Fields>>;

/// The ends of lanes of a format of at most 32 bits. A NaN stands for itself alone.
struct FloatEnds {
  const float *lo, *hi;
};

/// Sets each lane to its one term.
void startSums(const SumPlanes &sums, FloatEnds terms, size_t count, Scalar type);
/// Adds a term to each lane, in any order with its others. Gives whether all of them are finite.
bool addToSums(const SumPlanes &sums, FloatEnds terms, size_t count, Scalar type);

/// As `Sum::ofAtomics` for each lane. False if some lane may be NaN.
bool boundAtomicSums(const SumPlanes &sums, float *lo, float *hi, size_t count, Scalar type);

} // namespace tilecheck
