// Reductions and scans along the last axis whose body is one common op, each as a single loop.
#pragma once

#include "interp/engine/RowCode.h"
#include "interp/tile/Storage.h"

namespace tilecheck {

/// The results for `rows` rows of `length` lanes, a power of two above 1, in the first order of
/// ops/combine. Missing if `code` is another body.
Storage combineRows(const RowCode &code, Opcode opcode, const Storage &lanes, size_t rows,
                    size_t length);

} // namespace tilecheck
