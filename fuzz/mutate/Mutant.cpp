#include "fuzz/mutate/Mutant.h"

#include "fuzz/mutate/rules/Rules.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

struct Rule {
  const char *name;
  bool (*apply)(Edit &);
  unsigned weight;
  /// Whether it keeps TTGIR valid.
  bool suitsLayouts = false;
};

constexpr bool anyIr = true;

// A rule that finds no place is drawn again, so those for rare ops have large weights.
constexpr auto rules = std::to_array<Rule>({
    {"sibling", swapSibling, 8, anyIr},
    {"predicate", changePredicate, 4, anyIr},
    {"combiner", changeCombiner, 8, anyIr},
    {"axis", changeAxis, 5},
    {"constant", changeConstant, 6, anyIr},
    {"operand", replaceOperand, 8, anyIr},
    {"swap-operands", swapOperands, 3, anyIr},
    {"shape-round-trip", addShapeRoundTrip, 10},
    {"conversion-round-trip", addConversionRoundTrip, 6},
    {"elementwise-epilogue", addElementwiseEpilogue, 6},
    {"reduction-epilogue", addReductionEpilogue, 10},
    {"dot-epilogue", addDotEpilogue, 6},
    {"wrap-in-loop", wrapInLoop, 12},
    {"wrap-in-if", wrapInIf, 8},
    {"loop-attribute", changeLoopAttribute, 20},
    {"dot-precision", changeDotPrecision, 8},
    {"cache-hint", changeCacheHint, 2},
});

bool hasFloat8(Operation *op) {
  return llvm::any_of(op->getResultTypes(), [](Type type) {
    Type element = tt::elementOf(type);
    return element.isFloat() && element.getIntOrFloatBitWidth() <= 8;
  });
}

bool isHip(StringRef target) { return !targetNamed(target).value().isCuda(); }

/// Whether the frontend emits `op` for `to` if it does so for `from`.
bool carriesOver(Operation *op, StringRef from, StringRef to) {
  if (hasFloat8(op) || isa<tt::InlineAsmOp, tt::DotScaledOp>(op) ||
      isa<tt::DescriptorGatherOp, tt::DescriptorScatterOp, tt::DescriptorReduceOp>(op) ||
      isa<tt::GridWaitOp, tt::GridLaunchOp>(op) || op->hasAttr("tt.warp_specialize"))
    return false;
  if (auto call = dyn_cast<tt::ExternOp>(op))
    return call.getSymbol().starts_with(isHip(to) ? "__ocml" : "__nv");
  if (auto dot = dyn_cast<tt::DotOp>(op))
    // AMD's frontend takes smaller tiles than NVIDIA's.
    return isHip(to)
               ? llvm::is_contained(precisionsOf(targetNamed(to).value()), dot.getInputPrecision())
               : !isHip(from);
  return true;
}

/// A Gluon kernel may keep all its tiles in shared memory, and have no tensor with a layout.
bool isTtgir(const reduce::Snapshot &snapshot) {
  return snapshot.module.root()->hasAttr("ttg.num-warps") || llvm::any_of(snapshot.ops, hasLayouts);
}

} // namespace

Result<Parent> Parent::read(Case source) {
  return Parent(
      TILECHECK_GET(reduce::Snapshot::of(std::move(source), {reduce::Needs::KernelAndLaunch})));
}

bool Parent::suits(const std::string &target) const {
  const Case &source = snapshot->source;
  if (target == source.target)
    return true;
  auto clusters = source.options.find("num_ctas");
  if (isTtgir(*snapshot) ||
      (clusters != source.options.end() && clusters->second.getAsInteger() != 1))
    return false;
  return llvm::all_of(snapshot->ops,
                      [&](Operation *op) { return carriesOver(op, source.target, target); });
}

std::optional<Mutant> Parent::mutate(unsigned count, const std::string &target,
                                     generate::Random &random) const {
  constexpr unsigned drawsPerRule = 20;
  bool isLaidOut = isTtgir(*snapshot);
  reduce::Draft draft(*snapshot);
  draft.launch().target = target;
  Mutant mutant;
  std::optional<Edit> edit(std::in_place, draft, random);
  for (unsigned draws = 0; mutant.rules.size() < count && draws < count * drawsPerRule; ++draws) {
    const Rule &rule = random.pickWeighted(rules);
    if ((isLaidOut && !rule.suitsLayouts) || !rule.apply(*edit))
      continue;
    mutant.rules.emplace_back(rule.name);
    edit.emplace(draft, random);
  }
  if (!isLaidOut && changeOptions(*edit) && !mutant.rules.empty())
    mutant.rules.emplace_back("options");

  ScopedDiagnosticHandler silence(draft.module().getContext(), [](Diagnostic &) {});
  if (mutant.rules.empty() || failed(verify(draft.module())))
    return std::nullopt;
  Result<Case> written = draft.write();
  if (!written)
    return std::nullopt;
  mutant.launch = *written; // Its data may be varied, so it needs a copy.
  return mutant;
}

} // namespace tilecheck::mutate
