// The rewrites. Each lists the edits that it could make. An edit need not leave valid IR, nor clean
// up after itself: `Draft::finish` sees to both. Reducible.cpp has their order.
#pragma once

#include "fuzz/reduce/Draft.h"

#include <bit>

namespace tilecheck::reduce {

struct Edit {
  /// As for `Proposal`.
  uint64_t rank = 0;
  /// False if it does not apply after all.
  std::function<bool(Draft &)> apply;
};
using Edits = std::vector<Edit>;

/// Edits that apply `change` to all of `items`, then to each half, and so on down to each one.
template <typename Item, typename Change>
void addRuns(Edits &edits, std::vector<Item> items, Change change) {
  auto shared = std::make_shared<std::vector<Item>>(std::move(items));
  for (size_t length = std::bit_ceil(shared->size()); length > 0; length /= 2)
    for (size_t start = 0; start < shared->size(); start += length)
      edits.push_back({(uint64_t{64} - std::bit_width(length)) << 32 | start, [=](Draft &draft) {
                         for (size_t at = start; at < std::min(start + length, shared->size());
                              ++at)
                           change(draft, (*shared)[at]);
                         return true;
                       }});
}

// Delete.cpp
void deleteDeadCode(const Snapshot &base, Edits &edits);
void deleteEffects(const Snapshot &base, Edits &edits);
void dropMasks(const Snapshot &base, Edits &edits);
void dropAttributes(const Snapshot &base, Edits &edits);
void mergeDuplicates(const Snapshot &base, Edits &edits);
void renameKernel(const Snapshot &base, Edits &edits);

// Reuse.cpp: a value gives way to another that is already there.
void useOperand(const Snapshot &base, Edits &edits);
void useConversion(const Snapshot &base, Edits &edits);
void useEarlierValue(const Snapshot &base, Edits &edits);
void storeEarlier(const Snapshot &base, Edits &edits);

// Leaves.cpp: a value gives way to one that needs nothing before it.
void useArgument(const Snapshot &base, Edits &edits);
void useLoad(const Snapshot &base, Edits &edits);
void useConstant(const Snapshot &base, Edits &edits);
void useVaryingValue(const Snapshot &base, Edits &edits);
void useSeenValues(const Snapshot &base, Edits &edits);

// Regions.cpp
void inlineRegions(const Snapshot &base, Edits &edits);
void dropBlockArguments(const Snapshot &base, Edits &edits);
void dropReductionOperands(const Snapshot &base, Edits &edits);
void simplifyCombiner(const Snapshot &base, Edits &edits);

// Types.cpp
void halveDimension(const Snapshot &base, Edits &edits);
void dropUnitDimension(const Snapshot &base, Edits &edits);
void simplifyTypes(const Snapshot &base, Edits &edits);
void dropLayouts(const Snapshot &base, Edits &edits);
void mergeLayouts(const Snapshot &base, Edits &edits);

// Launch.cpp
void shrinkGrid(const Snapshot &base, Edits &edits);
void shrinkScalars(const Snapshot &base, Edits &edits);
void shrinkBuffers(const Snapshot &base, Edits &edits);
void simplifyValues(const Snapshot &base, Edits &edits);
void defaultOptions(const Snapshot &base, Edits &edits);

} // namespace tilecheck::reduce
