#include "fuzz/reduce/Reducible.h"

#include "fuzz/reduce/rewrites/Rewrites.h"

namespace tilecheck::reduce {
namespace {

struct Rewrite {
  std::string_view name;
  Grain grain;
  void (*propose)(const Snapshot &, Edits &);
  /// It serves failures whose needs lie between these.
  Needs least = Needs::Kernel;
  Needs most = Needs::KernelAndLaunch;
};

using enum Grain;
using enum Needs;

constexpr auto rewrites = std::to_array<Rewrite>({
    {"delete-dead-code", Coarse, deleteDeadCode, Kernel, SameValues},
    {"shrink-grid", Coarse, shrinkGrid, KernelAndLaunch, SameValues},
    {"delete-effects", Coarse, deleteEffects, Kernel, SameValues},
    {"drop-layouts", Coarse, dropLayouts},
    {"store-earlier", Coarse, storeEarlier},
    {"inline", Coarse, inlineRegions},
    {"drop-masks", Coarse, dropMasks},
    {"use-argument", Coarse, useArgument, Kernel, Kernel},
    {"use-operand", Coarse, useOperand},
    {"use-seen-values", Coarse, useSeenValues, KernelAndLaunch},
    {"use-load", Coarse, useLoad, Kernel, Kernel},
    {"use-conversion", Coarse, useConversion},
    {"drop-block-arguments", Coarse, dropBlockArguments},
    {"drop-reduction-operands", Coarse, dropReductionOperands},
    {"merge-duplicates", Fine, mergeDuplicates, Kernel, SameValues},
    {"use-earlier-value", Fine, useEarlierValue},
    {"use-varying-value", Fine, useVaryingValue},
    {"use-constant", Fine, useConstant},
    {"simplify-combiner", Fine, simplifyCombiner},
    {"drop-attributes", Fine, dropAttributes},
    {"default-options", Fine, defaultOptions},
    {"halve-dimension", Fine, halveDimension},
    {"drop-unit-dimension", Fine, dropUnitDimension},
    {"simplify-types", Fine, simplifyTypes, Kernel, Kernel},
    {"merge-layouts", Fine, mergeLayouts},
    {"rename-kernel", Fine, renameKernel},
    {"shrink-scalars", Fine, shrinkScalars, KernelAndLaunch},
    {"shrink-buffers", Fine, shrinkBuffers, KernelAndLaunch},
    {"simplify-values", Fine, simplifyValues, KernelAndLaunch},
});

} // namespace

std::vector<std::string_view> rewritesFor(Needs needs, Grain grain) {
  std::vector<std::string_view> names;
  for (const Rewrite &rewrite : rewrites)
    if (rewrite.grain == grain && rewrite.least <= needs && needs <= rewrite.most)
      names.push_back(rewrite.name);
  return names;
}

Result<Reducible> Reducible::open(Case source, Constraints constraints) {
  std::shared_ptr<const Snapshot> snapshot =
      TILECHECK_GET(Snapshot::of(std::move(source), constraints));
  return Reducible(std::move(snapshot));
}

const Case &Reducible::source() const { return snapshot->source; }

Size Reducible::size() const { return snapshot->size; }

Result<Case> Reducible::tidied() const { return Draft(*snapshot).write(); }

std::vector<Proposal> Reducible::propose(std::string_view name) const {
  Edits edits;
  for (const Rewrite &rewrite : rewrites)
    if (rewrite.name == name)
      rewrite.propose(*snapshot, edits);
  std::ranges::stable_sort(edits, {}, &Edit::rank);
  std::vector<Proposal> proposals;
  for (Edit &edit : edits)
    proposals.push_back({edit.rank, [this, apply = std::move(edit.apply)] {
                           Draft draft(*snapshot);
                           return apply(draft) ? draft.finish() : std::nullopt;
                         }});
  return proposals;
}

} // namespace tilecheck::reduce
