// Rewrites of branches, loops, calls and combiners.
#include "fuzz/reduce/rewrites/Values.h"
#include "ir/dialect/GpuOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

/// Copies `block` to before `op`, and gives what its terminator takes.
SmallVector<Value> copyBefore(Operation *op, Block &block, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  OpBuilder builder(op);
  for (Operation &inner : block.without_terminator())
    builder.clone(inner, mapping);
  return llvm::map_to_vector(block.back().getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

bool replace(Draft &draft, Operation *op, ValueRange values) {
  if (values.getTypes() != op->getResultTypes())
    return false;
  op->replaceAllUsesWith(values);
  draft.discard(op);
  return true;
}

/// Erases the blocks that nothing leads to, and joins each to the one that alone leads to it.
void tidyBlocks(Draft &draft, Region &region) {
  for (bool isChanged = true; std::exchange(isChanged, false);) {
    SmallPtrSet<Block *, 8> reached(llvm::from_range, llvm::depth_first(&region.front()));
    for (Block &block : llvm::make_early_inc_range(llvm::drop_begin(region))) {
      Block *before = block.getSinglePredecessor();
      auto jump = before && before != &block && reached.contains(&block)
                      ? dyn_cast<cf::BranchOp>(before->back())
                      : nullptr;
      if (jump) {
        for (auto [argument, value] : llvm::zip_equal(block.getArguments(), jump.getOperands()))
          argument.replaceAllUsesWith(value);
        draft.discard(jump);
        before->getOperations().splice(before->end(), block.getOperations());
      } else if (reached.contains(&block)) {
        continue;
      }
      block.dropAllDefinedValueUses();
      while (!block.empty())
        draft.discard(&block.back());
      block.erase();
      isChanged = true;
    }
  }
}

/// `way` is 0 or 1: a loop runs no trip or one, and a branch goes one way or the other.
bool inlineOne(Draft &draft, Operation *op, unsigned way) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    SmallVector<Value> arguments{loop.getLowerBound()};
    llvm::append_range(arguments, loop.getInitArgs());
    return replace(draft, op,
                   way ? copyBefore(op, *loop.getBody(), arguments)
                       : SmallVector<Value>(loop.getInitArgs()));
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    auto test = [&](ValueRange values) {
      SmallVector<Value> passed = copyBefore(op, *loop.getBeforeBody(), values);
      passed.erase(passed.begin());
      return passed;
    };
    SmallVector<Value> values = test(loop.getInits());
    return replace(draft, op, way ? test(copyBefore(op, *loop.getAfterBody(), values)) : values);
  }
  if (isa<scf::IfOp>(op)) {
    Region &region = op->getRegion(way);
    return replace(draft, op,
                   region.empty() ? SmallVector<Value>() : copyBefore(op, region.front(), {}));
  }
  if (auto branch = dyn_cast<cf::CondBranchOp>(op)) {
    Region *region = op->getParentRegion();
    OpBuilder builder(op);
    cf::BranchOp::create(builder, op->getLoc(), op->getSuccessor(way),
                         way ? branch.getFalseOperands() : branch.getTrueOperands());
    draft.discard(op);
    tidyBlocks(draft, *region);
    return true;
  }
  auto callee =
      SymbolTable::lookupNearestSymbolFrom<tt::FuncOp>(op, cast<tt::CallOp>(op).getCalleeAttr());
  return way == 0 && callee && callee.getBody().hasOneBlock() && !callee->isAncestor(op) &&
         replace(draft, op, copyBefore(op, callee.front(), op->getOperands()));
}

bool hasCombiner(Operation *op) {
  return isa<tt::ReduceOp, tt::ScanOp>(op) && op->getRegion(0).hasOneBlock();
}

/// Whether the combiner needs the operand of `result` for its other results.
bool feedsOthers(const Snapshot &base, OpResult result) {
  Operation *op = result.getOwner();
  Block &body = op->getRegion(0).front();
  auto isOwn = [&](Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    return argument && argument.getOwner() == &body &&
           argument.getArgNumber() % op->getNumResults() == result.getResultNumber();
  };
  return llvm::any_of(body.back().getOpOperands(), [&](OpOperand &other) {
    return other.getOperandNumber() != result.getResultNumber() &&
           (isOwn(other.get()) || llvm::any_of(ancestorsOf(base, other.get()), isOwn));
  });
}

/// What the combiner still reads of the operand becomes 1.
void dropOperand(Operation *op, unsigned index) {
  Block &body = op->getRegion(0).front();
  unsigned count = op->getNumResults();
  Rewriting build(&body.front());
  Value one = smallNumber(build, body.getArgument(index).getType(), 1);
  for (unsigned argument : {count + index, index}) {
    body.getArgument(argument).replaceAllUsesWith(one);
    body.eraseArgument(argument);
  }
  body.back().eraseOperand(index);
  op->eraseOperand(index);
  IRRewriter(op->getContext()).eraseOpResults(op, BitVector(count).set(index));
}

} // namespace

void inlineRegions(const Snapshot &base, Edits &edits) {
  edits.push_back({0, [](Draft &draft) {
                     for (tt::FuncOp function : draft.module().getOps<tt::FuncOp>())
                       if (!function.isExternal())
                         tidyBlocks(draft, function.getBody());
                     return true;
                   }});
  for (Operation *op : base.ops)
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, cf::CondBranchOp, tt::CallOp>(op))
      for (unsigned way : {0, 1})
        edits.push_back(
            {base.rankOf(op), [=](Draft &draft) { return inlineOne(draft, draft[op], way); }});
}

void dropBlockArguments(const Snapshot &base, Edits &edits) {
  auto isBranch = [](Block *block) { return isa<BranchOpInterface>(block->back()); };
  // The last come first, so that a run leaves the numbers of the others as they are.
  std::vector<BlockArgument> passed;
  base.module.root().walk([&](Block *block) {
    if (!block->isEntryBlock() && llvm::all_of(block->getPredecessors(), isBranch))
      llvm::copy_if(llvm::reverse(block->getArguments()), std::back_inserter(passed),
                    std::mem_fn(&Value::use_empty));
  });
  addRuns(edits, std::move(passed), [](Draft &draft, BlockArgument argument) {
    Block *block = draft[argument].getParentBlock();
    for (BlockOperand &edge : block->getUses())
      cast<BranchOpInterface>(edge.getOwner())
          .getSuccessorOperands(edge.getOperandNumber())
          .erase(argument.getArgNumber());
    block->eraseArgument(argument.getArgNumber());
  });

  std::vector<std::pair<Operation *, unsigned>> captures;
  for (Operation *op : base.ops)
    if (auto group = dyn_cast<ttg::WarpSpecializeOp>(op))
      for (unsigned index = op->getNumOperands(); index-- > 0;)
        if (llvm::all_of(group.getPartitions(),
                         [&](Region &each) { return each.getArgument(index).use_empty(); }))
          captures.emplace_back(op, index);
  addRuns(edits, std::move(captures), [](Draft &draft, const auto &capture) {
    auto group = cast<ttg::WarpSpecializeOp>(draft[capture.first]);
    group->eraseOperand(capture.second);
    for (Region &partition : group.getPartitions())
      partition.eraseArgument(capture.second);
  });
}

void dropReductionOperands(const Snapshot &base, Edits &edits) {
  for (Operation *op : llvm::make_filter_range(base.ops, hasCombiner))
    for (OpResult result : op->getResults())
      if (op->getNumResults() > 1 && result.use_empty() &&
          tt::elementOf(result.getType()).isIntOrFloat() &&
          (base.constraints.needs == Needs::Kernel || !feedsOthers(base, result)))
        edits.push_back({base.rankOf(op), [=](Draft &draft) {
                           dropOperand(draft[op], result.getResultNumber());
                           return true;
                         }});
}

void simplifyCombiner(const Snapshot &base, Edits &edits) {
  for (Operation *op : llvm::make_filter_range(base.ops, hasCombiner))
    for (auto [onFloats, onIntegers] :
         {std::pair("arith.addf", "arith.addi"), {"arith.maxnumf", "arith.maxsi"}})
      edits.push_back({base.rankOf(op), [=](Draft &draft) {
                         Block &body = draft[op]->getRegion(0).front();
                         Rewriting build(&body.back());
                         for (OpOperand &result : body.back().getOpOperands()) {
                           Value left = body.getArgument(result.getOperandNumber());
                           Value right =
                               body.getArgument(op->getNumResults() + result.getOperandNumber());
                           StringRef name = left.getType().isFloat() ? onFloats : onIntegers;
                           result.set(build.makeValue(name, {left, right}, left.getType()));
                         }
                         return true;
                       }});
}

} // namespace tilecheck::reduce
