#include "fuzz/reduce/Reducible.h"

#include "fuzz/reduce/rewrites/Rewrites.h"

namespace tilecheck::reduce {
namespace {

struct Rewrite {
  RewriteName name;
  void (*propose)(const Snapshot &, Edits &);
  /// It serves failures whose needs lie between these.
  Needs least = Needs::Kernel;
  Needs most = Needs::KernelAndLaunch;
};

constexpr bool fine = true;
using enum Needs;

constexpr auto rewrites = std::to_array<Rewrite>({
    {{"delete-dead-code"}, deleteDeadCode, Kernel, SameValues},
    {{"shrink-grid"}, shrinkGrid, KernelAndLaunch, SameValues},
    {{"delete-effects"}, deleteEffects, Kernel, SameValues},
    {{"drop-layouts"}, dropLayouts},
    {{"store-earlier"}, storeEarlier},
    {{"inline"}, inlineRegions},
    {{"drop-masks"}, dropMasks},
    {{"use-argument"}, useArgument, Kernel, Kernel},
    {{"use-operand"}, useOperand},
    {{"use-seen-values"}, useSeenValues, KernelAndLaunch},
    {{"use-load"}, useLoad, Kernel, Kernel},
    {{"use-conversion"}, useConversion},
    {{"drop-block-arguments"}, dropBlockArguments},
    {{"drop-reduction-operands"}, dropReductionOperands},
    {{"merge-duplicates", fine}, mergeDuplicates, Kernel, SameValues},
    {{"use-earlier-value", fine}, useEarlierValue},
    {{"use-varying-value", fine}, useVaryingValue},
    {{"use-constant", fine}, useConstant},
    {{"simplify-combiner", fine}, simplifyCombiner},
    {{"drop-attributes", fine}, dropAttributes},
    {{"default-options", fine}, defaultOptions},
    {{"halve-dimension", fine}, halveDimension},
    {{"drop-unit-dimension", fine}, dropUnitDimension},
    {{"simplify-types", fine}, simplifyTypes, Kernel, Kernel},
    {{"merge-layouts", fine}, mergeLayouts},
    {{"rename-kernel", fine}, renameKernel},
    {{"shrink-scalars", fine}, shrinkScalars, KernelAndLaunch},
    {{"shrink-buffers", fine}, shrinkBuffers, KernelAndLaunch},
    {{"simplify-values", fine}, simplifyValues, KernelAndLaunch},
});

} // namespace

std::vector<RewriteName> rewritesFor(Needs needs) {
  std::vector<RewriteName> names;
  for (const Rewrite &rewrite : rewrites)
    if (rewrite.least <= needs && needs <= rewrite.most)
      names.push_back(rewrite.name);
  return names;
}

Result<Reducible> Reducible::open(Case source, Constraints constraints) {
  Result<std::shared_ptr<const Snapshot>> snapshot = Snapshot::of(std::move(source), constraints);
  TILECHECK_TRY(snapshot);
  return Reducible(std::move(*snapshot));
}

const Case &Reducible::source() const { return snapshot->source; }

Size Reducible::size() const { return snapshot->size; }

Result<Case> Reducible::tidied() const { return Draft(*snapshot).write(); }

std::vector<Proposal> Reducible::propose(std::string_view name) const {
  Edits edits;
  for (const Rewrite &rewrite : rewrites)
    if (rewrite.name.name == name)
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
