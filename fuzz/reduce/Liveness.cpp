#include "fuzz/reduce/Liveness.h"

#include "ir/dialect/GpuTypes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tilecheck::reduce {

bool isEffect(Operation *op) {
  if (isTerminator(op) || isa<tt::FuncOp, ModuleOp>(op) ||
      isa_and_present<scf::SCFDialect>(op->getDialect()))
    return false;
  return op->getNumResults() == 0 || !op->isRegistered() || isa<tt::CallOp>(op) ||
         op->getName().getStringRef().contains("atomic") ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<ttg::AsyncTokenType>);
}

Liveness::Liveness(ModuleOp module, tt::FuncOp kernel, const Set &pinned) {
  mark(kernel);
  auto markIfPinned = [&](Value value) {
    if (pinned.contains(value.getAsOpaquePointer()))
      mark(value);
  };
  module.walk([&](Operation *op) {
    if (pinned.contains(op))
      mark(op);
    llvm::for_each(op->getResults(), markIfPinned);
  });
  module.walk([&](Block *block) { llvm::for_each(block->getArguments(), markIfPinned); });

  while (!pendingOps.empty() || !pendingValues.empty()) {
    for (Operation *op : std::exchange(pendingOps, {}))
      follow(op);
    for (Value value : std::exchange(pendingValues, {}))
      follow(value);
  }
}

void Liveness::mark(Operation *op) {
  if (op && live.insert(op).second)
    pendingOps.push_back(op);
}

void Liveness::mark(ValueRange values) {
  for (Value value : values)
    if (live.insert(value.getAsOpaquePointer()).second)
      pendingValues.push_back(value);
}

void Liveness::follow(Operation *op) {
  if (isa<ModuleOp>(op))
    return;
  mark(op->getParentOp());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return mark(op->getOperands().take_front(loop.getNumControlOperands()));
  mark(op->getOperands());
  if (isa<scf::IfOp>(op))
    return;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!block.empty() && isTerminator(&block.back()))
        mark(&block.back());
  if (auto call = dyn_cast<tt::CallOp>(op))
    mark(SymbolTable::lookupNearestSymbolFrom(op, call.getCalleeAttr()));
  if (isa<tt::FuncOp>(op))
    op->walk([&](Operation *inner) { mark(isEffect(inner) ? inner : nullptr); });
}

void Liveness::follow(Value value) {
  auto result = dyn_cast<OpResult>(value);
  Operation *owner = result ? result.getOwner() : value.getParentBlock()->getParentOp();
  mark(owner);
  if (auto loop = dyn_cast<scf::ForOp>(owner); loop && value != loop.getInductionVar()) {
    unsigned index =
        result ? result.getResultNumber() : cast<BlockArgument>(value).getArgNumber() - 1;
    mark({loop.getResult(index), loop.getInitArgs()[index], loop.getYieldedValues()[index]});
  } else if (isa<scf::IfOp>(owner)) {
    for (Region &region : owner->getRegions())
      mark(region.front().back().getOperand(result.getResultNumber()));
  }
}

void Liveness::sweep(ModuleOp module) const {
  std::vector<Operation *> dead;
  std::vector<std::pair<Operation *, BitVector>> narrowed;
  module.getBodyRegion().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!contains(op) && !isTerminator(op)) {
      dead.push_back(op);
      return WalkResult::skip();
    }
    BitVector unused;
    for (Value result : op->getResults())
      unused.push_back(isa<scf::ForOp, scf::IfOp>(op) && !contains(result));
    if (unused.any())
      narrowed.emplace_back(op, std::move(unused));
    return WalkResult::advance();
  });

  auto shifted = [](const BitVector &bits, unsigned count) {
    BitVector moved = bits;
    moved.resize(bits.size() + count);
    return moved <<= count;
  };
  for (const auto &[op, unused] : narrowed) {
    for (Region &region : op->getRegions())
      region.front().back().eraseOperands(unused);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      op->eraseOperands(shifted(unused, loop.getNumControlOperands()));
  }
  for (Operation *op : dead)
    op->dropAllReferences();
  for (Operation *op : dead)
    op->erase();
  IRRewriter rewriter(module.getContext());
  for (const auto &[op, unused] : narrowed) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      loop.getBody()->eraseArguments(shifted(unused, 1));
    rewriter.eraseOpResults(op, unused);
  }
}

} // namespace tilecheck::reduce
