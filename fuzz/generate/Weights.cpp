#include "fuzz/generate/Weights.h"

#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

using enum Feature;

constexpr FeatureWeight features[] = {
    {Arithmetic, "arithmetic", 100, WorksIn::TTIRAndTTGIR},
    {Functions, "functions", 25, WorksIn::TTIRAndTTGIR},
    {Conversions, "conversions", 35, WorksIn::TTIRAndTTGIR},
    {Shapes, "shapes", 40},
    {Indexing, "indexing", 15},
    {Reductions, "reductions", 50, WorksIn::TTIRAndTTGIR},
    {Scans, "scans", 20, WorksIn::TTIRAndTTGIR},
    {Dots, "dots", 35},
    {ScaledDots, "scaled-dots", 7},
    {Loops, "loops", 60, WorksIn::TTIRAndTTGIR},
    {Nests, "nests", 25, WorksIn::TTIR, Loops},
    {Unrolling, "unrolling", 12, WorksIn::TTIR, Loops},
    {Pipelining, "pipelining", 25, WorksIn::TTIR, Loops},
    {Specialization, "specialization", 5, WorksIn::TTIR, Dots},
    {While, "while", 15, WorksIn::TTIRAndTTGIR},
    {Branches, "branches", 35, WorksIn::TTIRAndTTGIR},
    {Returns, "returns", 10},
    {Calls, "calls", 12},
    {Assumptions, "assumptions", 25},
    {Pointers, "pointers", 30},
    {Aliasing, "aliasing", 20},
    {IndexMath, "index-math", 35, WorksIn::TTIRAndTTGIR},
    {Masks, "masks", 50, WorksIn::TTIRAndTTGIR},
    {Hints, "hints", 30},
    {Descriptors, "descriptors", 18},
    {BlockPointers, "block-pointers", 12},
    {Atomics, "atomics", 15, WorksIn::TTIRAndTTGIR},
    {Debugging, "debugging", 5},
    {Clusters, "clusters", 6},
    {Rounding, "rounding", 15, WorksIn::TTIRAndTTGIR},
    {Layouts, "layouts", 10, WorksIn::TTIRAndTTGIR, Reductions},
};
static_assert(std::size(features) == featureCount);

constexpr TargetWeight targets[] = {
    {"cuda:90", 34}, {"hip:gfx942", 26}, {"cuda:100", 18}, {"cuda:80", 12}, {"hip:gfx950", 10},
};

constexpr RuleWeight rules[] = {
    {addArithmetic, Arithmetic, 8, 10},
    {addSelect, Arithmetic, 2, 3},
    {addIndexTest, IndexMath, 4, 5},
    {addIndexData, IndexMath, 3, 3},
    {addSelectedLoad, Masks, 2, 3},
    {addFunction, Functions, 8, 6},
    {addForeignFunction, Functions, 3, 2},
    {addMap, Functions, 2, 2},
    {addConversion, Conversions, 7, 6},
    {addBitcast, Conversions, 2, 2},
    {addTranspose, Shapes, 4, 4},
    {addReshape, Shapes, 4, 4},
    {addBroadcast, Shapes, 4, 4},
    {addJoin, Shapes, 3, 3},
    {addSplit, Shapes, 3, 3},
    {addUnorderedUse, Shapes, 2, 2},
    {addGather, Indexing, 7, 6},
    {addHistogram, Indexing, 4, 3},
    {addReduction, Reductions, 10, 12},
    {addNormalization, Reductions, 3, 4},
    {addContraction, Reductions, 3, 2},
    {addRunningReduction, Reductions, 4, 3},
    {addScan, Scans, 10, 9},
    {addDot, Dots, 10, 16},
    {addDotLoop, Dots, 18, 4},
    {addScaledDot, ScaledDots, 20, 20},
    {addLoop, Loops, 18, 4},
    {addNest, Nests, 20, 1},
    {addWhile, While, 10, 3},
    {addBranch, Branches, 9, 8},
    {addEarlyReturn, Returns, 8, 0},
    {addCall, Calls, 9, 4},
    {addAssumption, Assumptions, 4, 8},
    {addPointerChoice, Pointers, 7, 6},
    {addPointerWalk, Pointers, 4, 2},
    {addPointerCast, Pointers, 2, 2},
    {addUpdate, Aliasing, 8, 12},
    {addStore, Arithmetic, 1, 2},
    {addDescriptorWrite, Descriptors, 5, 5},
    {addDescriptorRows, Descriptors, 2, 2},
    {addAtomic, Atomics, 9, 8},
    {addAssertion, Debugging, 5, 5},
    {addPrint, Debugging, 4, 3},
    {addLayoutChange, Layouts, 14, 10},
};

} // namespace

std::span<const FeatureWeight> featureWeights() { return features; }
std::span<const TargetWeight> targetWeights() { return targets; }
std::span<const RuleWeight> ruleWeights() { return rules; }

} // namespace tilecheck::generate
