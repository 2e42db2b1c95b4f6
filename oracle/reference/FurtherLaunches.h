// What it takes for a verdict to be `agree`: the result is legal for sharp inputs too, and next to
// no element has gone unchecked.
#pragma once

#include "oracle/reference/Reference.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilecheck {

/// The verdict on a launch that can be repeated with other floats. `examine` is asked about the
/// reference's own launch and, if that agrees but leaves room for a fault, about further ones. A
/// verdict that comes from one of those has its inputs. To make room for them, the reference gives
/// up its ranges.
Verdict examineSharply(Reference &reference, llvm::function_ref<Verdict(Reference &)> examine);

/// Makes `verdict` inconclusive if it agrees though it has compared nothing, or has left more than
/// `uncheckedPercent` of what was stored to some buffer unchecked.
void requireChecked(Verdict &verdict);

} // namespace tilecheck
