// Rewrites that put a value to use that is already there, so that the ops between can go.
#include "fuzz/reduce/Measure.h"
#include "fuzz/reduce/rewrites/Values.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

/// The first of `values`, one in the middle, one halfway from there to the end, and so on: a chain
/// of any length is cut in a few steps.
Value pickByHalves(ArrayRef<Value> values, unsigned index) {
  size_t fromEnd = values.size() >> index;
  return fromEnd ? values[values.size() - fromEnd] : Value();
}

/// Makes `value` the subject of an effect of its own, in the fewest ops that `style` allows.
bool keepAlive(Draft &draft, Value value, unsigned style) {
  if (draft.base.constraints.needs != Needs::Kernel)
    return storeToNewBuffer(draft, value, style == 1 ? Part::PerProgram : Part::Shared);
  if (!isPlain(value.getType()))
    return false;
  Rewriting build = buildAfter(value);
  if (style == 0) {
    // The frontend makes no pointer to a pointer, and Triton 3.9 refuses one.
    if (isa<tt::PointerType>(tt::elementOf(value.getType())))
      return false;
    Value base = draft.addArgument(pointerTo(value.getType()));
    return build.make("tt.store", {build.splat(base, value.getType()), value}, {});
  }
  return build.make("tt.print", value, {},
                    {{"prefix", build.getStringAttr("")},
                     {"hex", build.getBoolAttr(false)},
                     {"isSigned", build.getDenseI32ArrayAttr({0})}});
}

/// What an effect might keep alive in place of its own operands, the earliest first: the results of
/// the ops that passes look for, some values that cut a long chain, and its nearest ones.
std::vector<Value> earlierSubjects(const Snapshot &base, Operation *effect) {
  SetVector<Value> subjects;
  for (Value operand : effect->getOperands()) {
    std::vector<Value> chain = ancestorsOf(base, operand);
    std::erase_if(chain, [](Value each) {
      Operation *op = each.getDefiningOp();
      return !op || op->getNumOperands() == 0 || isa<tt::SplatOp>(op);
    });
    for (Value each : chain)
      if (Operation *op = each.getDefiningOp();
          op->getNumRegions() || op->getName().getStringRef().contains("dot"))
        subjects.insert(each);
    if (tt::isAddress(tt::elementOf(operand.getType())))
      continue;
    for (unsigned index = 1; Value each = pickByHalves(chain, index); ++index)
      subjects.insert(each);
    if (Operation *op = operand.getDefiningOp()) {
      subjects.insert(operand);
      op->walk([&](Operation *inner) {
        if (inner == op || isTerminator(inner))
          subjects.insert_range(inner->getOperands());
      });
    }
  }
  std::vector<Value> ordered(subjects.begin(), subjects.end());
  std::erase_if(ordered, [](Value each) { return !each.getDefiningOp() || isInBody(each); });
  std::ranges::stable_sort(ordered, std::greater(), [&](Value each) { return base.rankOf(each); });
  return ordered;
}

} // namespace

void useOperand(const Snapshot &base, Edits &edits) {
  constexpr unsigned farOnes = 3, operands = 4;
  addReplacements(base, edits, farOnes + operands, [](Draft &draft, Value value, unsigned index) {
    Operation *op = value.getDefiningOp();
    std::vector<Value> alike = ancestorsOf(draft.base, value);
    std::erase_if(alike, [&](Value each) { return each.getType() != value.getType(); });
    auto isOperand = [&](Value each) {
      return llvm::is_contained((op ? op : value.getParentBlock()->getParentOp())->getOperands(),
                                each);
    };
    Value other;
    if (index < farOnes) {
      // A constant is the business of other rewrites, and folds away what is to be kept.
      std::erase_if(alike, [](Value each) { return matchPattern(each, m_Constant()); });
      other = pickByHalves(alike, index);
    } else {
      std::erase_if(alike, std::not_fn(isOperand));
      other = index - farOnes < alike.size() ? alike[index - farOnes] : Value();
    }
    return other ? draft[other] : other;
  });
}

void useConversion(const Snapshot &base, Edits &edits) {
  addReplacements(base, edits, 4, [](Draft &draft, Value value, unsigned index) {
    std::vector<Value> fitting = ancestorsOf(draft.base, value);
    std::erase_if(fitting, [&](Value each) {
      return each.getType() == value.getType() || !canConvert(each.getType(), value.getType()) ||
             matchPattern(each, m_Constant());
    });
    // The nearest are the likeliest to matter.
    size_t fromEnd = size_t{1} << (3 - index);
    if (fitting.empty() || fromEnd >= 2 * fitting.size())
      return Value();
    Rewriting build = buildAt(draft, value);
    return convert(build, draft[fitting[fitting.size() - std::min(fromEnd, fitting.size())]],
                   value.getType());
  });
}

void useEarlierValue(const Snapshot &base, Edits &edits) {
  constexpr unsigned alternatives = 3;
  addReplacements(base, edits, alternatives, [](Draft &draft, Value value, unsigned index) {
    std::vector<Value> alike;
    auto consider = [&](Value each) {
      if (each.getType() == value.getType() && each != value && !each.use_empty() &&
          llvm::all_of(value.getUsers(), [&](Operation *user) {
            return draft.base.dominance.properlyDominates(each, user);
          }))
        alike.push_back(each);
    };
    forEachValue(value.getParentRegion()->getParentOfType<tt::FuncOp>(), consider);
    std::ranges::stable_sort(alike, {}, [&](Value each) { return draft.base.rankOf(each); });
    if (index >= alike.size())
      return Value();
    return draft[index + 1 < alternatives ? alike[index] : alike.back()];
  });
}

void storeEarlier(const Snapshot &base, Edits &edits) {
  for (Operation *effect : base.ops) {
    if (!isEffect(effect) || !effect->use_empty() || effect->getNumRegions() > 0 ||
        effect->getParentOfType<tt::FuncOp>() != base.kernel)
      continue;
    // A print is the smallest effect, but a store is what kernels do, so it comes first.
    for (unsigned style : {0, 1})
      for (Value subject : earlierSubjects(base, effect))
        edits.push_back({base.rankOf(effect), [=](Draft &draft) {
                           draft.discard(draft[effect]);
                           return keepAlive(draft, draft[subject], style);
                         }});
  }
}

} // namespace tilecheck::reduce
