// Whether values lie in the ranges that were stored, a run at a time.
#pragma once

#include "case/Launch.h"
#include "interp/memory/StoredValue.h"

namespace tilecheck {

/// Whether all of `count` values of `inner` plainly lie in `outer`. It may miss those of 8-bit
/// floats.
bool plainlyEncloses(PackedRanges outer, PackedRanges inner, size_t count, Scalar type);

/// Whether `after` has values of `stored` in their places, and is `before` elsewhere. The values of
/// a run that `isFree` may be anything.
bool holdsAll(const StoredValues &stored, const Buffer &before, const Buffer &after,
              llvm::function_ref<bool(const StoredRun &)> isFree);

/// Calls `visit(ofA, ofB)` for the parts of runs that cover the same values, until it gives false.
/// Gives whether it never did.
bool allCommonRuns(const StoredValues &a, const StoredValues &b,
                   llvm::function_ref<bool(const StoredRun &, const StoredRun &)> visit);

/// Whether both have the same places, and each value of `inner` is determined and lies in that of
/// `outer`, unless that is undetermined.
bool isWithin(const StoredValues &inner, const StoredValues &outer);

} // namespace tilecheck
