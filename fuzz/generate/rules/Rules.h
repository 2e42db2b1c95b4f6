// The rules. Each writes a few ops into the current block, and offers their results. Weights.cpp
// says how often each is drawn.
#pragma once

namespace tilecheck::generate {

class TextDraft;
using Rule = void(TextDraft &);

// Arithmetic.cpp
Rule addArithmetic, addSelect, addIndexTest, addIndexData;
// Functions.cpp
Rule addFunction, addForeignFunction, addMap;
// Conversions.cpp
Rule addConversion, addBitcast, addLayoutChange;
// Shapes.cpp
Rule addTranspose, addReshape, addBroadcast, addJoin, addSplit, addGather, addHistogram;
// Reductions.cpp
Rule addReduction, addScan, addUnorderedUse, addNormalization, addContraction, addRunningReduction;
// Dots.cpp
Rule addDot, addDotLoop, addScaledDot;
// Control.cpp
Rule addLoop, addNest, addWhile, addBranch, addEarlyReturn, addCall;
// Checks.cpp
Rule addAssumption, addAssertion, addPrint;
// Pointers.cpp
Rule addSelectedLoad, addPointerChoice, addPointerWalk, addPointerCast;
// Updates.cpp
Rule addStore, addUpdate;
// Atomics.cpp
Rule addAtomic;
// Descriptors.cpp
Rule addDescriptorWrite, addDescriptorRows;

} // namespace tilecheck::generate
