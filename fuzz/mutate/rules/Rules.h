// The rules. Each changes one place and returns true, or finds none and changes nothing. It emits
// only what Triton's frontend can, and leaves it to a trial whether the kernel is still defined.
// Mutant.cpp has their weights.
#pragma once

#include "fuzz/mutate/Edit.h"

namespace tilecheck::mutate {

// Siblings.cpp: an op gives way to one of the same type.
bool swapSibling(Edit &edit);
bool changePredicate(Edit &edit);
bool changeCombiner(Edit &edit);
bool changeAxis(Edit &edit);

// Operands.cpp
bool changeConstant(Edit &edit);
bool replaceOperand(Edit &edit);
bool swapOperands(Edit &edit);

// RoundTrips.cpp
bool addShapeRoundTrip(Edit &edit);
bool addConversionRoundTrip(Edit &edit);

// Epilogues.cpp: a value is worked on further before it is used.
bool addElementwiseEpilogue(Edit &edit);
bool addReductionEpilogue(Edit &edit);
bool addDotEpilogue(Edit &edit);

// Control.cpp
bool wrapInLoop(Edit &edit);
bool wrapInIf(Edit &edit);

// Compilation.cpp: what the compiler is asked to do.
bool changeLoopAttribute(Edit &edit);
bool changeDotPrecision(Edit &edit);
bool changeCacheHint(Edit &edit);
/// It has no weight, since every mutant gets a chance of it.
bool changeOptions(Edit &edit);

/// Sets one of the attributes that `tl.range` can give to `loop`, or takes it away.
void drawLoopAttribute(Edit &edit, mlir::Operation *loop);
/// The input precisions that the frontend allows.
std::vector<tt::Precision> precisionsOf(const Target &target);

} // namespace tilecheck::mutate
