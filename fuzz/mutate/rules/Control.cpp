#include "fuzz/mutate/rules/Rules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

/// Ops that follow each other in a block.
struct Stretch {
  /// Without the constants between them, which stay outside.
  SmallVector<Operation *> ops, constants;
  /// The results that are used after it.
  SmallVector<Value> outputs;

  bool holds(Operation *op) const {
    return llvm::any_of(ops, [&](Operation *each) { return each->isAncestor(op); });
  }

  /// Builds before it.
  Rewriting begin() const {
    for (Operation *constant : constants)
      constant->moveBefore(ops.front());
    return Rewriting(ops.front());
  }

  void moveInto(Block *block) const {
    for (Operation *op : ops)
      op->moveBefore(block, block->end());
  }

  /// Gives the uses after `wrapper` its results in place of the outputs.
  void redirect(Operation *wrapper) const {
    for (auto [output, result] : llvm::zip(outputs, wrapper->getResults()))
      Value(output).replaceUsesWithIf(
          result, [&](OpOperand &use) { return !wrapper->isAncestor(use.getOwner()); });
  }
};

bool isConstant(Operation *op) { return isa<arith::ConstantOp>(op); }

/// A stretch around one op, which is often one that passes look for in loops.
std::optional<Stretch> pickStretch(Edit &edit) {
  auto fits = [](Operation *op) { return op && !reduce::isTerminator(op); };
  bool seeksWork = edit.random.percent(60);
  Operation *first = edit.pickOp([&](Operation *op) {
    return fits(op) && !isConstant(op) &&
           (!seeksWork || op->getNumRegions() > 0 ||
            isa<tt::LoadOp, tt::DescriptorLoadOp, tt::DotOp, tt::CallOp, tt::StoreOp>(op));
  });
  if (!first)
    return std::nullopt;
  Operation *last = first;
  int64_t reach = edit.random.oneOf({2, 8, 32});
  for (int64_t more = edit.random.between(0, reach); more > 0 && first->getPrevNode(); --more)
    first = first->getPrevNode();
  for (int64_t more = edit.random.between(0, reach); more > 0 && fits(last->getNextNode()); --more)
    last = last->getNextNode();

  Stretch stretch;
  for (Operation *op = first; op != last->getNextNode(); op = op->getNextNode())
    (isConstant(op) ? stretch.constants : stretch.ops).push_back(op);
  for (Operation *op : stretch.ops)
    for (Value result : op->getResults())
      if (!llvm::all_of(result.getUsers(), [&](Operation *user) { return stretch.holds(user); }))
        stretch.outputs.push_back(result);
  // The frontend passes a descriptor or a block pointer on together with its sizes.
  if (!llvm::all_of(ValueRange(stretch.outputs).getTypes(), reduce::isPlain))
    return std::nullopt;
  return stretch;
}

/// A use in the stretch of a value from before it, that has the type of `output`.
OpOperand *pickInput(Edit &edit, const Stretch &stretch, Value output) {
  std::vector<OpOperand *> uses;
  for (Operation *op : stretch.ops)
    for (OpOperand &use : op->getOpOperands())
      if (Operation *source = use.get().getDefiningOp();
          use.get().getType() == output.getType() && !(source && stretch.holds(source)))
        uses.push_back(&use);
  return uses.empty() ? nullptr : edit.random.pick(uses);
}

/// Whether each of the outputs can be given a value before the stretch.
bool findPointers(Edit &edit, const Stretch &stretch, SmallVector<Value> &starts) {
  for (Value output : stretch.outputs) {
    Type element = tt::elementOf(output.getType());
    starts.push_back(tt::isAddress(element) ? edit.pickVisible(stretch.ops.front(), element)
                                            : Value());
    if (tt::isAddress(element) && !starts.back())
      return false;
  }
  return true;
}

Value drawCondition(Edit &edit, Rewriting &build) {
  Type i32 = build.getI32Type();
  Value number;
  if (edit.random.percent(50)) {
    number = edit.opaque(build, edit.random.between(0, 1));
  } else {
    number = build.makeValue("tt.get_program_id", {}, i32, {{"axis", build.getI32IntegerAttr(0)}});
    // Inside a loop, the branch changes from trip to trip.
    if (auto loop = dyn_cast<scf::ForOp>(build.getBlock()->getParentOp());
        loop && loop.getInductionVar().getType() == i32)
      number = apply(build, "arith.divsi", {loop.getInductionVar(), loop.getStep()});
    number = apply(build, "arith.andi", {number, build.integer(i32, 1)});
  }
  return isLess(build, number, build.integer(i32, 1));
}

} // namespace

bool wrapInLoop(Edit &edit) {
  std::optional<Stretch> stretch = pickStretch(edit);
  SmallVector<Value> starts;
  if (!stretch || !findPointers(edit, *stretch, starts))
    return false;
  generate::Random &random = edit.random;
  // Each float output is the last trip's, is fed back to an input, or is summed over the trips.
  SmallVector<OpOperand *> fed;
  for (Value output : stretch->outputs) {
    bool isFed = holdsFloats(output.getType()) && random.percent(40);
    OpOperand *input = isFed ? pickInput(edit, *stretch, output) : nullptr;
    fed.push_back(llvm::is_contained(fed, input) ? nullptr : input);
  }
  Rewriting build = stretch->begin();
  for (auto [start, input, output] : llvm::zip(starts, fed, stretch->outputs))
    start = input   ? input->get()
            : start ? build.splat(start, output.getType())
                    : build.zero(output.getType());

  Type i32 = build.getI32Type();
  int64_t trips = random.oneOf({1, 1, 2, 2, 3, 5}), stride = random.oneOf({1, 1, 1, 3});
  Value low = build.integer(i32, 0), step = build.integer(i32, stride);
  Value high =
      random.percent(70) ? edit.opaque(build, trips * stride) : build.integer(i32, trips * stride);
  auto loop = scf::ForOp::create(build, low, high, step, starts,
                                 [](OpBuilder &, Location, Value, ValueRange) {});
  stretch->moveInto(loop.getBody());
  stretch->redirect(loop);
  build.setInsertionPointToEnd(loop.getBody());
  SmallVector<Value> yielded(stretch->outputs);
  for (auto [value, input, carried] : llvm::zip(yielded, fed, loop.getRegionIterArgs())) {
    if (input)
      input->set(carried);
    else if (isArithmetic(value.getType()) && holdsFloats(value.getType()) && random.percent(60))
      value = apply(build, "arith.addf", {carried, value});
  }
  scf::YieldOp::create(build, yielded);
  if (random.percent(60))
    drawLoopAttribute(edit, loop);
  return true;
}

bool wrapInIf(Edit &edit) {
  std::optional<Stretch> stretch = pickStretch(edit);
  if (!stretch)
    return false;
  // The other branch yields older values where there are some, or else does the same work.
  SmallVector<Value> others;
  if (edit.random.percent(50))
    for (Value output : stretch->outputs)
      others.push_back(edit.pickVisible(stretch->ops.front(), output.getType()));
  bool repeats = others.empty() || llvm::is_contained(others, Value());

  Rewriting build = stretch->begin();
  Value condition = drawCondition(edit, build);
  auto branch = scf::IfOp::create(build, ValueRange(stretch->outputs).getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  stretch->moveInto(branch.thenBlock());
  stretch->redirect(branch);
  build.setInsertionPointToEnd(branch.thenBlock());
  Operation *yield = scf::YieldOp::create(build, stretch->outputs);
  build.setInsertionPointToEnd(branch.elseBlock());
  if (!repeats) {
    scf::YieldOp::create(build, others);
    return true;
  }
  IRMapping copies;
  for (Operation *op : stretch->ops)
    build.clone(*op, copies);
  build.clone(*yield, copies);
  return true;
}

} // namespace tilecheck::mutate
